#include "commands/obstacles.h"

#include "knowledge/paths.h"
#include "state/hero.h"

/* In turns. */
enum { FOR_GOOD = INT32_MAX, FOR_A_WHILE = 300, FOR_A_MOMENT = 50, TO_SETTLE = 6 };

static bool is_still_there(const nw_game *game, const nw_obstacle *obstacle) {
    return nh_same_level(obstacle->level, game->u.where) && game->moves < obstacle->until &&
           (obstacle->is_monster || obstacle->glyph == nw_remembered_glyph(game, obstacle->cell));
}

static void drop_entry(nw_obstacles *obstacles, int index) {
    nw_obstacle *entry = &obstacles->known[index];
    memmove(entry, entry + 1, (--obstacles->count - index) * sizeof *entry);
}

/* Returns the turn on which it was first met, or the present one. */
static int32_t forget(nw_game *game, int cell, bool is_monster) {
    nw_obstacles *obstacles = &game->obstacles;
    int32_t since = (int32_t)game->moves;
    for (int i = obstacles->count; i--;) {
        const nw_obstacle *entry = &obstacles->known[i];
        if (entry->cell == cell && entry->is_monster == is_monster &&
            nh_same_level(entry->level, game->u.where)) {
            since = is_still_there(game, entry) ? entry->since : since;
            drop_entry(obstacles, i);
        }
    }
    return since;
}

static void remember(nw_game *game, int cell, bool is_monster, int32_t turns) {
    nw_obstacles *obstacles = &game->obstacles;
    int32_t since = forget(game, cell, is_monster);
    if (obstacles->count == NW_COUNT(obstacles->known))
        drop_entry(obstacles, 0);
    obstacles->known[obstacles->count++] =
        (nw_obstacle){game->u.where,
                      cell,
                      nw_remembered_glyph(game, cell),
                      is_monster,
                      !is_monster || game->moves - since >= TO_SETTLE,
                      since,
                      (int32_t)NW_MIN(game->moves + turns, FOR_GOOD)};
}

static int items_carried(const nw_game *game) {
    int count = 0;
    for (const nh_object *item = game->invent; item; item = item->next)
        count++;
    return count;
}

/* The cell that lies that way from the hero, or the hero's own beyond the edge. */
static int cell_beside(const nw_game *game, int east, int south) {
    int x = game->u.x + east, y = game->u.y + south;
    return x > 0 && x < NH_COLS && y >= 0 && y < NH_ROWS ? nw_cell_at(x, y) : nw_heros_cell(game);
}

void nw_obstacles_before_key(nw_game *game, uint8_t key) {
    static const int8_t east[] = {-1, -1, 0, 1, 1, 1, 0, -1}, south[] = {0, -1, -1, -1, 0, 1, 1, 1};
    nw_obstacles *obstacles = &game->obstacles;
    if (game->xwaitingforspace)
        return;
    const uint8_t *steps = game->Cmd.steps, *step = memchr(steps, key, NW_WAYS);
    obstacles->step_from = obstacles->step_to = nw_heros_cell(game);
    if (step && !game->question)
        obstacles->step_to = cell_beside(game, east[step - steps], south[step - steps]);
    obstacles->turn = game->moves;
    obstacles->movement = game->youmonst.movement;
}

static bool looks_solid(const nw_game *game, int cell) {
    int glyph = nw_remembered_glyph(game, cell);
    return (glyph >= NH_GLYPH_STONE && glyph < NH_GLYPH_DOORWAY) || glyph == NH_GLYPH_TREE;
}

static bool looks_like_door(const nw_game *game, int cell) {
    int glyph = nw_remembered_glyph(game, cell);
    return glyph > NH_GLYPH_DOORWAY && glyph < NH_GLYPH_IRON_BARS;
}

/* A step that the game refuses leaves the hero in place, and takes no time. */
static void learn_from_step(nw_game *game) {
    nw_obstacles *obstacles = &game->obstacles;
    int from = obstacles->step_from, to = obstacles->step_to;
    obstacles->step_to = from;
    if (nw_heros_cell(game) != from || game->moves != obstacles->turn ||
        game->youmonst.movement != obstacles->movement)
        return;
    int east = nw_cell_x(to) - nw_cell_x(from), south = nw_cell_y(to) - nw_cell_y(from);
    int beyond = cell_beside(game, 2 * east, 2 * south);
    if (nw_remembered_glyph(game, to) == NH_GLYPH_OBJECT + NH_BOULDER) {
        bool is_held = game->level.monsters[nw_cell_x(beyond)][nw_cell_y(beyond)]; /* it says so */
        remember(game, to, false, is_held && beyond != from ? FOR_A_MOMENT : FOR_GOOD);
    } else if (east && south && !looks_solid(game, to) && looks_solid(game, from + east) &&
               looks_solid(game, to - east) && !looks_like_door(game, from) &&
               !looks_like_door(game, to)) {
        obstacles->too_wide_with = 1 + items_carried(game);
    }
}

static bool shows_stranger(const nw_game *game, int cell) {
    return game->frame.glyphs[cell] < NH_GLYPH_PET && cell != nw_heros_cell(game);
}

static void learn_from_sight(nw_game *game) {
    nw_obstacles *obstacles = &game->obstacles;
    nw_know_sight(game);
    for (int i = obstacles->count; i--;) {
        const nw_obstacle *entry = &obstacles->known[i];
        if (entry->is_monster &&
            (!nh_same_level(entry->level, game->u.where) ||
             (nw_is_visible(game, entry->cell) && !shows_stranger(game, entry->cell))))
            drop_entry(obstacles, i);
    }
    for (int way = 0; way < NW_WAYS; way++) {
        int cell = cell_beside(game, nw_way_east[way], nw_way_south[way]);
        if (shows_stranger(game, cell))
            remember(game, cell, true, FOR_A_WHILE);
    }
}

/* Only these words tell a player of a door's lock. They are about the direction last given. */
static void learn_from_message(nw_game *game) {
    static const char success[] = "You succeed in ";
    const char *message = game->port.last_message;
    if (!strcmp(message, "This door is locked."))
        remember(game, cell_beside(game, game->u.dx, game->u.dy), false, FOR_GOOD);
    else if (!strncmp(message, success, sizeof success - 1))
        forget(game, cell_beside(game, game->u.dx, game->u.dy), false);
}

void nw_obstacles_after_key(nw_game *game, bool has_spoken) {
    const nw_obstacles *obstacles = &game->obstacles;
    if (NW_UNLIKELY(!nw_is_readable(game) || !(game->level.features & NH_IS_REMEMBERED)))
        return;
    if (has_spoken)
        learn_from_message(game);
    if (game->question || game->xwaitingforspace)
        return;
    if (obstacles->step_to != obstacles->step_from)
        learn_from_step(game);
    learn_from_sight(game);
}

void nw_add_obstacles(const nw_game *game, nw_cells *fixed, nw_cells *occupied) {
    for (int i = 0; i < game->obstacles.count; i++)
        if (is_still_there(game, &game->obstacles.known[i]))
            nw_cells_add(game->obstacles.known[i].is_fixed ? fixed : occupied,
                         game->obstacles.known[i].cell);
}

bool nw_is_obstacle(const nw_game *game, int cell) {
    for (int i = 0; i < game->obstacles.count; i++)
        if (game->obstacles.known[i].cell == cell && game->obstacles.known[i].is_fixed &&
            is_still_there(game, &game->obstacles.known[i]))
            return true;
    return false;
}

bool nw_is_too_wide(const nw_game *game) {
    return game->obstacles.too_wide_with &&
           items_carried(game) >= game->obstacles.too_wide_with - 1;
}
