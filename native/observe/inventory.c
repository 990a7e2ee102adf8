/* The inv_* fields.
 *
 * Every item is named at every update, selected or not, because NLE does so and naming is part of
 * its game: it marks items as seen, recycles the engine's name buffers, and draws random numbers
 * when hallucinating. */
#include "observe/inventory.h"

#include "engine/foresight.h"
#include "observe/map.h"
#include "state/hero.h"

/* The engine has this only as a macro, obj_to_glyph in display.h, whose draws we must make in the
 * same order. */
static int item_glyph(nw_game *game, const nh_object *item) {
    if (!nh_is_hallucinating(game))
        return item->kind == NH_STATUE   ? NH_GLYPH_STATUE + item->monster
               : item->kind == NH_CORPSE ? NH_GLYPH_BODY + item->monster
                                         : NH_GLYPH_OBJECT + item->kind;
    nh_rn2_on_display_rng_function *draw = NH(game, rn2_on_display_rng);
    if (item->kind == NH_STATUE)
        return draw(NH_MONSTER_KINDS);
    int imagined = 1 + draw(NH_OBJECT_KINDS - 1);
    return imagined == NH_CORPSE ? NH_GLYPH_BODY + draw(NH_MONSTER_KINDS)
                                 : NH_GLYPH_OBJECT + imagined;
}

void nw_inventory_update(void) {
    nw_game *game = nw_current();
    nw_inventory *inventory = &game->frame.next_inventory;
    int row = 0;
    /* Each starting item brings an update or two. They are all known already, and are named again
     * before the first frame. */
    if (game->fast_paths & NW_FAST_BOOT && !game->u.x && !game->program_state.worth_saving &&
        !*game->host.wizkit) {
        nw_note_path(game, NW_FAST_BOOT);
        return;
    }
    nw_foresee(game, NW_PART_NAMES);
    for (nh_object *item = game->invent; item; item = item->next) {
        int glyph = nw_glyph_as_seen(game, item_glyph(game, item));
        const char *name = NH(game, doname)(item);
        if (row == NW_INVENTORY_SIZE)
            continue;
        inventory->glyphs[row] = glyph;
        inventory->letters[row] = item->letter;
        inventory->classes[row] = item->class;
        inventory->ids[row] = item->id;
        memset(inventory->names[row], 0, NW_TEXT_SIZE);
        memcpy(inventory->names[row++], name, strnlen(name, NW_TEXT_SIZE));
    }
    for (; row < NW_INVENTORY_SIZE && inventory->classes[row] != NH_OBJECT_CLASSES; row++) {
        inventory->glyphs[row] = NH_GLYPH_NONE;
        inventory->letters[row] = 0;
        inventory->classes[row] = NH_OBJECT_CLASSES;
        memset(inventory->names[row], 0, NW_TEXT_SIZE);
    }
    game->frame.inventory_pending = true;
}

/* An update shows only with the next frame of play, so a dead hero's list stays as it was. */
void nw_inventory_settle(nw_game *game) {
    nw_inventory *shown = &game->frame.inventory;
    const nw_inventory *next = &game->frame.next_inventory;
    for (int row = 0; row < NW_INVENTORY_SIZE && (shown->classes[row] != NH_OBJECT_CLASSES ||
                                                  next->classes[row] != NH_OBJECT_CLASSES);
         row++)
        if (memcmp(shown->names[row], next->names[row], NW_TEXT_SIZE)) {
            memcpy(shown->names[row], next->names[row], NW_TEXT_SIZE);
            game->host.changes.inventory_rows |= 1ULL << row;
        }
    memcpy(shown, next, offsetof(nw_inventory, names));
    game->host.changes.fields |=
        1u << NW_FIELD_inv_glyphs | 1u << NW_FIELD_inv_letters | 1u << NW_FIELD_inv_oclasses;
    game->frame.inventory_pending = false;
}
