/* The engine does not export the routines behind these two menus. So the formulas here follow those
 * of NetHack's spell.c and weapon.c, and the tests compare them with the menus. */
#include "knowledge/abilities.h"

#include <math.h>

static int clamp(int value, int lowest, int highest) {
    return NW_MAX(lowest, NW_MIN(value, highest));
}
static bool is_a(const nh_object *worn, int kind) { return worn && worn->kind == kind; }

static bool is_metal(const nw_game *game, const nh_object *worn) {
    int material =
        worn ? game->objects[worn->kind].make >> NH_MATERIAL_SHIFT & NH_MATERIAL_BITS : 0;
    return material >= NH_IRON && material <= NH_MITHRIL;
}

/* What all of the hero's spells have in common. */
typedef struct {
    int talent, handicap;
    bool has_heavy_shield;
} caster;

static caster caster_of(const nw_game *game) {
    enum { DUNCES_MIND = 6, FOR_HELMET = 4, FOR_GLOVES = 6, FOR_BOOTS = 2 };
    const nh_role *role = &game->urole;
    const nh_hero *hero = &game->u;
    int which = role->casting_attribute, suit = role->for_metal_suit;
    int mind = is_a(game->uarmh, NH_DUNCE_CAP)
                   ? DUNCES_MIND
                   : clamp(hero->attributes[which] + hero->attribute_bonuses[which] +
                               hero->attribute_lapses[which],
                           3, 25);
    const int for_suit[2][2] = {{0, -suit}, {suit, suit / 2}}; /* by metal, then by robe */
    return (caster){
        .talent = 11 * mind / 2,
        .handicap =
            role->handicap + for_suit[is_metal(game, game->uarm)][is_a(game->uarmc, NH_ROBE)] +
            role->for_shield * (game->uarms != NULL) +
            FOR_HELMET *
                (is_metal(game, game->uarmh) && !is_a(game->uarmh, NH_HELM_OF_BRILLIANCE)) +
            FOR_GLOVES * is_metal(game, game->uarmg) + FOR_BOOTS * is_metal(game, game->uarmf),
        .has_heavy_shield = game->uarms && game->objects[game->uarms->kind].weight >
                                               game->objects[NH_SMALL_SHIELD].weight,
    };
}

static bool is_for_emergencies(int kind) {
    switch (kind) {
    case NH_SPELL_OF_HEALING:
    case NH_SPELL_OF_EXTRA_HEALING:
    case NH_SPELL_OF_CURE_BLINDNESS:
    case NH_SPELL_OF_CURE_SICKNESS:
    case NH_SPELL_OF_RESTORE_ABILITY:
    case NH_SPELL_OF_REMOVE_CURSE: return true;
    default: return false;
    }
}

/* In percent. `training` counts from 0 for the unskilled. */
static int failure_rate(const nw_game *game, caster hero, const nh_spell *spell, int training) {
    const nh_role *role = &game->urole;
    bool is_own = spell->kind == role->own_spell;
    int handicap = NW_MIN(20, hero.handicap + role->for_own_spell * is_own +
                                  role->for_healing * is_for_emergencies(spell->kind));
    int mastery = 6 * training + game->u.level / 3 + 5 - 4 * spell->level;
    int ease = mastery < 0 ? -(int)sqrt(2000 - 900 * mastery)
                           : NW_MIN(15 * mastery / NW_MAX(spell->level, 1), 20);
    int odds = clamp(hero.talent + ease, 0, 120) >> (hero.has_heavy_shield ? 2 - is_own : 0);
    return 100 - clamp(odds * (20 - handicap) / 15 - handicap, 0, 100);
}

/* The menu shows a range of percentages, which training narrows. This is its top. */
static int retention(const nh_spell *spell, int training) {
    static const int widths[] = {25, 10, 5, 2};
    int width = widths[NW_MIN(training, 3)], turns = NH_SPELL_MEMORY / 100 * width;
    return (clamp(spell->turns_left, 0, NH_SPELL_MEMORY) + turns - 1) / turns * width;
}

int nw_list_spells(const nw_game *game, nw_spell *rows, int room) {
    if (!game->spl_book[0].kind)
        return 0;
    caster hero = caster_of(game);
    int count = 0;
    for (; count < NW_MIN(room, NH_SPELL_SLOTS) && game->spl_book[count].kind; count++) {
        const nh_spell *spell = &game->spl_book[count];
        int school = game->objects[spell->kind].skill;
        int training = NW_MAX(game->u.skills[school].level - NH_UNSKILLED, 0);
        rows[count] = (nw_spell){true,
                                 spell->kind,
                                 spell->level,
                                 school,
                                 failure_rate(game, hero, spell, training),
                                 retention(spell, training)};
    }
    return count;
}

nw_training nw_training_in(const nw_game *game, int skill) {
    const nh_skill *own = &game->u.skills[skill];
    int level = own->level;
    if (level == NH_RESTRICTED || own->practice < 20 * level * level)
        return (nw_training){.level = level};
    bool is_cheap = skill >= NH_FIRST_SCHOOL && skill != NH_TWO_WEAPONS_SKILL;
    bool may_grow = level < own->highest_level && game->u.advances < NH_MOST_ADVANCES;
    bool has_slots = game->u.skill_slots >= (is_cheap ? (level + 1) / 2 : level);
    return (nw_training){level, may_grow && has_slots, may_grow && !has_slots,
                         level >= own->highest_level};
}
