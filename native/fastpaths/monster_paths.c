/* Where a monster can go, for the ordinary case: a walker on dry, open ground.
 *
 * Both questions are pure functions of the level. Whenever anything unusual is involved, these give
 * up and the engine's own routine answers. */
#include "fastpaths/bindings.h"
#include "state/hero.h"

static bool is_replaced(const nw_game *game) { return game->fast_paths & NW_FAST_MONSTER_PATHS; }
static bool is_rock(int type) { return type < NH_POOL; }

/* ---- The squares that a monster can step to ----
 *
 * The engine puts each of the eight through some twenty tests. With nothing notable on or under any
 * of them, only rock, doors, other monsters, the rules for diagonals and the hero are left. One
 * pass shows that and a second lists them. A set of squares is nine bits, column by column. */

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

/* Whether the door keeps the monster out, unless it can break it or flow under it. */
static bool is_shut_to(int door, long allowed) {
    long needed = (door & NH_DOOR_CLOSED ? NH_MAY_OPEN_DOORS : 0) |
                  (door & NH_DOOR_LOCKED ? NH_MAY_UNLOCK_DOORS : 0);
    return needed & ~allowed;
}

/* The neighbours that have a pointer in one of the level's grids, given from the first square. */
static unsigned filled_neighbours(void *const (*grid)[NH_ROWS]) {
    unsigned filled = 0;
#pragma GCC unroll 9
    for (int i = 8; i >= 0; i--)
        filled = 2 * filled + (i != MIDDLE && grid[i / 3][i % 3]);
    return filled;
}

/* Returns the set of open neighbours, or -1 if one needs a closer look. */
static int open_neighbours(nw_game *game, nh_monster *monster, long allowed) {
    nh_coord at = monster->at;
    if (at.x < 2 || at.x > NH_COLS - 2 || at.y < 1 || at.y > NH_ROWS - 2 || game->had_regions)
        return -1;
    /* Whether a type is open to any walker, is a door, or is strange. Each answer lands in a set
     * of its own within one word. */
    enum { DOOR = 1 << 9, STRANGE = 1 << 18, ALL = 0777 };
    static const uint32_t answers[NH_CELL_TYPE_BITS + 1] = {[NH_POOL... NH_DOOR - 1] = STRANGE,
                                                            [NH_DOOR] = 1 | DOOR,
                                                            [NH_DOOR + 1 ... NH_ALTAR - 1] = 1,
                                                            [NH_ALTAR] = STRANGE,
                                                            [NH_ICE] = 1,
                                                            [NH_ICE + 1 ... NH_CELL_TYPE_BITS] =
                                                                STRANGE};
    const nh_cell(*cells)[NH_ROWS] = (const void *)&game->level.cells[at.x - 1][at.y - 1];
    nh_monster *(*monsters)[NH_ROWS] = (void *)&game->level.monsters[at.x - 1][at.y - 1];
    nh_object *(*objects)[NH_ROWS] = (void *)&game->level.objects[at.x - 1][at.y - 1];
    uint32_t ground = 0;
    uintptr_t any_monster = 0, any_object = 0;
#pragma GCC unroll 9
    for (int i = 8; i >= 0; i--) {
        ground = 2 * ground + answers[cells[i / 3][i % 3].type & NH_CELL_TYPE_BITS];
        any_monster |= i == MIDDLE ? 0 : (uintptr_t)monsters[i / 3][i % 3];
        any_object |= i == MIDDLE ? 0 : (uintptr_t)objects[i / 3][i % 3];
    }
    unsigned open = ground & ALL, doors = ground / DOOR & ALL, unusual = ground / STRANGE;
    unsigned occupied = any_monster ? filled_neighbours((void *)monsters) : 0;
    unsigned piles = any_object ? filled_neighbours((void *)objects) : 0;
    open &= ~(CENTRE | occupied | (monster->kind == &game->mons[NH_GRID_BUG] ? CORNERS : 0));
    NW_EACH_BIT (i, occupied)
        unusual |= !only_blocks(game, monster, allowed, column_of(at, i), row_of(at, i));
    NW_EACH_BIT (i, piles)
        unusual |= has_deterrent(game->level.objects[column_of(at, i)][row_of(at, i)]);
    NW_EACH_BIT (i, doors) {
        int flags = game->level.cells[column_of(at, i)][row_of(at, i)].flags;
        unusual |= nh_same_level(game->u.where, game->dungeon_topology.rogue);
        if (is_shut_to(flags, allowed)) {
            unusual |= allowed & NH_MAY_BREAK_DOORS || monster->kind->flags1 & NH_FLOWS ||
                       NH(game, can_fog)(monster);
            open &= ~(1u << i);
        }
        if (flags & NH_DOOR_FRAMED) /* no way in or out on a diagonal */
            open &= ~(1u << i == CENTRE ? CORNERS : CORNERS & 1u << i);
    }
    for (const nh_trap *trap = game->ftrap; trap && !unusual; trap = trap->next)
        unusual = is_near(at, trap->at.x, trap->at.y);
    return unusual || is_hero_notable(game, monster) ? -1 : (int)open;
}

/* The corners that lie between two squares that are not open. */
static unsigned hemmed_in(unsigned open) {
    enum { WEST = 1 << 1, NORTH = 1 << 3, SOUTH = 1 << 5, EAST = 1 << 7 };
    unsigned along_columns = open & (WEST | EAST), along_rows = open & (NORTH | SOUTH);
    return open & CORNERS &
           ~(along_columns << 1 | along_columns >> 1 | along_rows << 3 | along_rows >> 3);
}

/* The squares on the hero's row, column or diagonals, for a hero who is that far from the centre.
 */
static unsigned in_line_with(int dx, int dy) {
    /* For each direction, its five parallels through the squares. */
    static const uint16_t parallels[4][5] = {{0, 0007, 0070, 0700, 0},
                                             {0, 0111, 0222, 0444, 0},
                                             {0004, 0042, 0421, 0210, 0100},
                                             {0001, 0012, 0124, 0240, 0400}};
    unsigned which[] = {dx + 2, dy + 2, dx - dy + 2, dx + dy + 2}, squares = 0;
    for (int i = 0; i < 4; i++)
        squares |= parallels[i][which[i] < 5 ? which[i] : 0] & -(which[i] < 5);
    return squares;
}

static int list_steps(nh_monster *monster, nh_coord *steps, long *notes, long allowed) {
    static const nh_coord offsets[] = {{-1, -1}, {-1, 0}, {-1, 1}, {0, -1}, {0, 0},
                                       {0, 1},   {1, -1}, {1, 0},  {1, 1}};
    nw_game *game = nw_current();
    int open = is_replaced(game) && is_ordinary_mover(game, monster, allowed)
                   ? open_neighbours(game, monster, allowed)
                   : -1;
    if (open < 0)
        return NH(game, mfndpos)(monster, steps, notes, allowed);
    nw_note_path(game, NW_FAST_MONSTER_PATHS);
    nh_coord from = monster->at;
    NW_EACH_BIT (i, hemmed_in(open))
        if (NH(game, bad_rock)(monster->kind, from.x, row_of(from, i)) &&
            NH(game, bad_rock)(monster->kind, column_of(from, i), from.y) &&
            NH(game, cant_squeeze_thru)(monster))
            open &= ~(1u << i);
    int dx = game->u.x - from.x, dy = game->u.y - from.y, count = 0;
    unsigned in_line = monster->looks & NH_MONSTER_CAN_SEE ? in_line_with(dx, dy) : 0;
    unsigned hero = is_near(from, game->u.x, game->u.y) ? 1u << (MIDDLE + 3 * dx + dy) : 0;
    open &= ~(allowed & NH_AVOIDS_HEROS_LINE ? in_line : 0);
    open &= ~(allowed & NH_MAY_ATTACK_HERO ? 0 : hero);
    NW_EACH_BIT (i, open) {
        steps[count] = (nh_coord){from.x + offsets[i].x, from.y + offsets[i].y};
        notes[count++] = (in_line >> i & 1) * NH_AVOIDS_HEROS_LINE;
    }
    if (open & hero)
        notes[__builtin_popcount(open & (hero - 1))] |= NH_MAY_ATTACK_HERO;
    return count;
}

/* The engine does not export its list of gas clouds, so we note that this game has had one. */
static void *make_region(void *rectangles, int count) {
    nw_current()->had_regions = true;
    return NH(nw_current(), create_region)(rectangles, count);
}

/* ---- Whether a pet can reach an object, by steps that each bring it nearer ----
 *
 * The answer must be that of can_reach_location in NetHack's dogmove.c, so the search follows its
 * steps and their order. The engine tries every such path, and there can be thousands. A square
 * that led nowhere once leads nowhere again, so this tries each square once. */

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

/* In a room, the most direct path is nearly always clear. */
static bool is_direct_path_clear(const nw_game *game, int x, int y, nh_coord goal) {
    while (x != goal.x || y != goal.y) {
        x += (goal.x > x) - (goal.x < x);
        y += (goal.y > y) - (goal.y < y);
        if (is_passable(game, x, y) != YES)
            return false;
    }
    return true;
}

static int can_reach(nh_monster *pet, int8_t x, int8_t y, int8_t goal_x, int8_t goal_y) {
    nw_game *game = nw_current();
    int dx = x - goal_x, dy = y - goal_y, answer = UNSURE;
    if (is_replaced(game) && x > 0 && dx * dx + dy * dy <= REACH * REACH + 1 &&
        !(pet->kind->flags1 & (NH_WALKS_THROUGH_WALLS | NH_TUNNELS)))
        answer = goal_x > 0 && is_direct_path_clear(game, x, y, (nh_coord){goal_x, goal_y})
                     ? YES
                     : leads_to_goal(game, &(search){.goal = {goal_x, goal_y}}, dx, dy);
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
