/* Questions that the engine asks for every monster at every move, and that nearly always come to
 * nothing. Each function here spots that case at a glance, and leaves any other to the engine. */
#include "fastpaths/bindings.h"
#include "state/hero.h"

static bool is_replaced(const nw_game *game) { return game->fast_paths & NW_FAST_MONSTERS; }

static bool is_dry_floor(const nw_game *game, int x, int y) {
    return (unsigned)(game->level.cells[x][y].type - NH_DOOR) <= NH_STAIRS - NH_DOOR;
}

/* On dry land only an eel suffers. */
static int suffer_from_liquid(nh_monster *monster) {
    nw_game *game = nw_current();
    if (is_replaced(game) && is_dry_floor(game, monster->at.x, monster->at.y) &&
        monster->kind->symbol != NH_EEL_SYMBOL) {
        nw_note_path(game, NW_FAST_MONSTERS);
        return 0;
    }
    return NH(game, minliquid)(monster);
}

/* It takes an altar, a scroll or an engraving to scare a monster from a square. */
static int8_t is_scary(int x, int y, nh_monster *monster) {
    nw_game *game = nw_current();
    if (is_replaced(game) && x && is_dry_floor(game, x, y) && !game->level.objects[x][y] &&
        !NH(game, engr_at)(x, y))
        return false;
    return NH(game, onscary)(x, y, monster);
}

/* A monster that knows where the hero is has nothing to guess. */
static void guess_heros_place(nh_monster *monster) {
    nw_game *game = nw_current();
    if (!is_replaced(game) ||
        !nh_is_hero_at(game, monster->thinks_hero_at.x, monster->thinks_hero_at.y))
        NH(game, set_apparxy)(monster);
}

/* Pushing past can't be the best step unless it is one of the steps. */
static int8_t should_push_past(nh_monster *monster, nh_coord *steps, long *notes, int count,
                               int goal_x, int goal_y) {
    nw_game *game = nw_current();
    long all_notes = is_replaced(game) ? 0 : NH_MAY_DISPLACE;
#pragma GCC unroll 1
    for (int i = 0; i < count; i++)
        all_notes |= notes[i];
    return all_notes & NH_MAY_DISPLACE &&
           NH(game, should_displace)(monster, steps, notes, count, goal_x, goal_y);
}

const nw_binding nw_monster_check_bindings[] = {
    {"minliquid", suffer_from_liquid},
    {"onscary", is_scary},
    {"set_apparxy", guess_heros_place},
    {"should_displace", should_push_past},
    {0},
};
