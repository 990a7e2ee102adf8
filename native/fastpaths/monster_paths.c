/* Where a monster can go, for the ordinary case: a walker on dry, open ground.
 *
 * Both questions are pure functions of the level. Whenever anything unusual is involved, these give
 * up and the engine's own routine answers. */
#include "fastpaths/monster_paths.h"

#include "state/hero.h"

static bool is_replaced(const nw_game *game) { return game->fast_paths & NW_FAST_MONSTER_PATHS; }
static bool is_rock(int type) { return type < NH_POOL; }

/* ---- The squares that a monster can step to ----
 *
 * The engine puts each of the eight through some twenty tests. With nothing notable on or under any
 * of them, only rock, other monsters, the rules for diagonals and the hero are left. One pass shows
 * that and a second lists them. A set of squares is nine bits, column by column. */

enum { MIDDLE = 4, CENTRE = 1 << MIDDLE, CORNERS = 1 << 0 | 1 << 2 | 1 << 6 | 1 << 8 };

static int column_of(nh_coord centre, int square) { return centre.x + square / 3 - 1; }
static int row_of(nh_coord centre, int square) { return centre.y + square % 3 - 1; }

static bool is_ordinary_mover(const nw_game *game, const nh_monster *monster, long allowed) {
    const nh_monster_kind *kind = monster->kind;
    return !(allowed & (NH_MAY_PASS_WALLS | NH_MAY_DIG)) &&
           !(monster->manner & NH_MONSTER_CONFUSED) && kind->symbol != NH_EEL_SYMBOL &&
           !(game->level.features & (NH_HAS_TEMPLE | NH_IS_SOKOBAN)) && !nh_has(game, NH_INVISIBLE);
}

static bool is_near(nh_coord a, int x, int y) {
    return (unsigned)(a.x - x + 1) <= 2 && (unsigned)(a.y - y + 1) <= 2;
}

static bool has_deterrent(const nh_object *pile) {
    while (pile && pile->kind != NH_BOULDER && pile->kind != NH_GARLIC &&
           pile->kind != NH_SCARE_MONSTER)
        pile = pile->next_here;
    return pile;
}

/* Whether the occupant is no more than an obstacle. A worm's tail, or a monster that has swallowed
 * the hero, is more. */
static bool only_blocks(const nw_game *game, const nh_monster *monster, long allowed, int x,
                        int y) {
    nh_coord head = game->level.monsters[x][y]->at;
    return !(allowed & (NH_MAY_ATTACK_MONSTERS | NH_MAY_DISPLACE)) &&
           !(monster->kind->flags3 & NH_DISPLACES) &&
           monster->kind != &game->mons[NH_PURPLE_WORM] && head.x == x && head.y == y &&
           (x != game->u.x || y != game->u.y);
}

/* A monster next to the hero learns where they really are, and may fear what they stand on. */
static bool is_hero_notable(nw_game *game, nh_monster *monster) {
    nh_coord guess = monster->thinks_hero_at;
    if (!is_near(monster->at, game->u.x, game->u.y))
        return is_near(monster->at, guess.x, guess.y);
    return guess.x != game->u.x || guess.y != game->u.y ||
           NH(game, onscary)(guess.x, guess.y, monster);
}

/* Returns the set of open neighbours, or -1 if one needs a closer look. */
static int open_neighbours(nw_game *game, nh_monster *monster, long allowed) {
    nh_coord at = monster->at;
    if (at.x < 2 || at.x > NH_COLS - 2 || at.y < 1 || at.y > NH_ROWS - 2 || game->had_regions)
        return -1;
    unsigned open = 0, doors = 0, piles = 0, occupied = 0, unusual = 0;
#pragma GCC unroll 9
    for (int i = 0; i < 9; i++) {
        int x = column_of(at, i), y = row_of(at, i);
        int type = game->level.cells[x][y].type & NH_CELL_TYPE_BITS;
        bool is_plain = NH_PLAIN_GROUND >> type & 1;
        open |= (unsigned)is_plain << i;
        doors |= (unsigned)(type == NH_DOOR) << i;
        unusual |= !is_plain & !is_rock(type);
        if (i != MIDDLE) {
            occupied |= (unsigned)(game->level.monsters[x][y] != NULL) << i;
            piles |= (unsigned)(game->level.objects[x][y] != NULL) << i;
        }
    }
    open &= ~(CENTRE | occupied | (monster->kind == &game->mons[NH_GRID_BUG] ? CORNERS : 0));
    NW_EACH_BIT (i, occupied)
        unusual |= !only_blocks(game, monster, allowed, column_of(at, i), row_of(at, i));
    NW_EACH_BIT (i, piles)
        unusual |= has_deterrent(game->level.objects[column_of(at, i)][row_of(at, i)]);
    NW_EACH_BIT (i, doors) {
        int flags = game->level.cells[column_of(at, i)][row_of(at, i)].flags;
        unusual |=
            flags & NH_DOOR_SHUT || nh_same_level(game->u.where, game->dungeon_topology.rogue);
        if (flags & NH_DOOR_FRAMED) /* no way in or out on a diagonal */
            open &= ~(1u << i == CENTRE ? CORNERS : CORNERS & 1u << i);
    }
    for (const nh_trap *trap = game->ftrap; trap && !unusual; trap = trap->next)
        unusual = is_near(at, trap->at.x, trap->at.y);
    return unusual || is_hero_notable(game, monster) ? -1 : (int)open;
}

/* Whether a step is to a corner, between two squares that are not open. */
static bool is_hemmed_in(unsigned open, int square) {
    unsigned in_its_row = 1u << (3 + square % 3), in_its_column = 1u << (square / 3 * 3 + 1);
    return CORNERS & 1u << square && !(open & (in_its_row | in_its_column));
}

static int list_steps(nh_monster *monster, nh_coord *steps, long *notes, long allowed) {
    nw_game *game = nw_current();
    int open = is_replaced(game) && is_ordinary_mover(game, monster, allowed)
                   ? open_neighbours(game, monster, allowed)
                   : -1;
    if (open < 0)
        return NH(game, mfndpos)(monster, steps, notes, allowed);
    nh_coord from = monster->at;
    int count = 0;
    bool sees = monster->looks & NH_MONSTER_CAN_SEE;
    long forbidden = (allowed & NH_AVOIDS_HEROS_LINE) | (~allowed & NH_MAY_ATTACK_HERO);
    NW_EACH_BIT (i, open) {
        int x = column_of(from, i), y = row_of(from, i), dx = x - game->u.x, dy = y - game->u.y;
        bool in_line = sees & (!dx | !dy | (dx == dy) | (dx == -dy));
        if (is_hemmed_in(open, i) && NH(game, bad_rock)(monster->kind, from.x, y) &&
            NH(game, bad_rock)(monster->kind, x, from.y) && NH(game, cant_squeeze_thru)(monster))
            continue;
        steps[count] = (nh_coord){x, y};
        notes[count] = (in_line ? NH_AVOIDS_HEROS_LINE : 0) | (!dx && !dy ? NH_MAY_ATTACK_HERO : 0);
        count += !(notes[count] & forbidden);
    }
    return count;
}

/* The engine does not export its list of gas clouds, so we note that this game has had one. */
static void *make_region(void *rectangles, int count) {
    nw_current()->had_regions = true;
    return NH(nw_current(), create_region)(rectangles, count);
}

/* ---- Whether a pet can reach an object, by steps that each bring it nearer ----
 *
 * The engine tries every such path, and there can be thousands. A square that led nowhere once
 * leads nowhere again, so this tries each square once. */

enum { NO, YES, UNSURE, REACH = 7 };

typedef struct {
    nh_coord goal;
    uint16_t tried[2 * REACH + 1]; /* a bit for each square around the goal */
} search;

/* Returns whether the square, given from the goal, had not been tried before. */
static bool mark_tried(search *state, int dx, int dy) {
    uint16_t *column = &state->tried[dx + REACH], bit = 1 << (dy + REACH);
    bool is_new = !(*column & bit);
    *column |= bit;
    return is_new;
}

static int is_passable(const nw_game *game, int x, int y) {
    const nh_cell *cell = &game->level.cells[x][y];
    if (is_rock(cell->type) || (cell->type == NH_DOOR && cell->flags & NH_DOOR_SHUT))
        return NO;
    for (const nh_object *object = game->level.objects[x][y]; object; object = object->next_here)
        if (object->kind == NH_BOULDER)
            return UNSURE;
    return cell->type < NH_IRON_BARS ? UNSURE : YES; /* water or lava */
}

static int leads_to_goal(const nw_game *game, search *state, int dx, int dy) {
    if (!dx && !dy)
        return YES;
    for (int i = 0; i < 9; i++) {
        int next_dx = dx + i / 3 - 1, next_dy = dy + i % 3 - 1;
        int x = state->goal.x + next_dx, y = state->goal.y + next_dy;
        bool is_nearer = next_dx * next_dx + next_dy * next_dy < dx * dx + dy * dy;
        if (!is_nearer || x < 1 || x >= NH_COLS || y < 0 || y >= NH_ROWS ||
            !mark_tried(state, next_dx, next_dy))
            continue;
        int answer = is_passable(game, x, y);
        if (answer == YES)
            answer = leads_to_goal(game, state, next_dx, next_dy);
        if (answer != NO)
            return answer;
    }
    return NO;
}

static int can_reach(nh_monster *pet, int8_t x, int8_t y, int8_t goal_x, int8_t goal_y) {
    nw_game *game = nw_current();
    int dx = x - goal_x, dy = y - goal_y, answer = UNSURE;
    if (is_replaced(game) && x > 0 && dx * dx + dy * dy <= REACH * REACH + 1 &&
        !(pet->kind->flags1 & (NH_WALKS_THROUGH_WALLS | NH_TUNNELS)))
        answer = leads_to_goal(game, &(search){.goal = {goal_x, goal_y}}, dx, dy);
    return answer != UNSURE ? answer
                            : ((nh_can_reach_function *)(game->code + NH_CAN_REACH_ADDRESS))(
                                  pet, x, y, goal_x, goal_y);
}

const nw_binding nw_monster_path_bindings[] = {
    {"mfndpos", list_steps},
    {"create_region", make_region},
    {NH_CAN_REACH_ALIAS, can_reach},
    {0},
};
