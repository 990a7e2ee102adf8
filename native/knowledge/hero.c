/* The row has what the status line, ^X and looking down tell, and what the player remembers doing.
 */
#include "knowledge/hero.h"

#include <strings.h>

#include "knowledge/floor.h"
#include "state/hero.h"

/* By the walls around the hero, which are of any monster to one who hallucinates. */
static int engulfer_shown(const nw_game *game) {
    enum { PARTS = 8 };
    int beside = nw_heros_cell(game) + (game->u.x > 1 ? -1 : 1);
    unsigned species = (unsigned)(game->frame.glyphs[beside] - NH_GLYPH_SWALLOW) / PARTS;
    if (species < NH_MONSTER_KINDS)
        return species;
    return game->u.stuck_to && !nh_is_hallucinating(game) ? game->u.stuck_to->kind - game->mons : 0;
}

nw_hero nw_know_hero(nw_game *game) {
    const nh_hero *hero = &game->u;
    const nh_engraving *engraving = nw_engraving_underfoot(game);
    bool is_engulfed = hero->situation & NH_SWALLOWED;
    return (nw_hero){
        .role = game->flags.role,
        .race = game->flags.race,
        .gender = game->flags.female,
        .alignment = 1 - hero->alignment,
        .x = hero->x - 1,
        .y = hero->y,
        .form = hero->form,
        .polymorphed = nh_is_polymorphed(game),
        .in_shop = *hero->shops != 0,
        .engulfed = is_engulfed,
        .engulfer = is_engulfed ? engulfer_shown(game) : 0,
        .held = hero->stuck_to && !is_engulfed,
        .trapped = hero->turns_trapped != 0,
        .underwater = !!(hero->situation & NH_UNDERWATER),
        .riding = hero->steed != NULL,
        .punished = game->uball != NULL,
        .two_weapons = hero->uses_two_weapons,
        .wounded_legs = nh_has(game, NH_WOUNDED_LEGS) && !hero->steed,
        .slippery = nh_has_intrinsic(game, NH_SLIPPERY),
        .on_engraving = engraving != NULL,
        .on_elbereth = engraving && engraving->kind != NH_HEADSTONE &&
                       !strcasecmp(engraving->text, "Elbereth"),
        .prayers = NW_MIN(game->deeds.prayers, UINT8_MAX),
        .last_prayer = game->deeds.last_prayer,
    };
}
