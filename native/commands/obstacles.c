#include "commands/obstacles.h"

#include "knowledge/paths.h"
#include "state/hero.h"

static bool is_still_there(const nw_game *game, const nw_obstacle *obstacle) {
    return nh_same_level(obstacle->level, game->u.where) &&
           obstacle->glyph == nw_remembered_glyph(game, obstacle->cell);
}

static void drop_entry(nw_obstacles *obstacles, int index) {
    nw_obstacle *entry = &obstacles->known[index];
    memmove(entry, entry + 1, (--obstacles->count - index) * sizeof *entry);
}

static void forget(nw_game *game, int cell) {
    nw_obstacles *obstacles = &game->obstacles;
    for (int i = obstacles->count; i--;)
        if (obstacles->known[i].cell == cell &&
            nh_same_level(obstacles->known[i].level, game->u.where))
            drop_entry(obstacles, i);
}

static void remember(nw_game *game, int cell) {
    nw_obstacles *obstacles = &game->obstacles;
    forget(game, cell);
    if (obstacles->count == NW_COUNT(obstacles->known))
        drop_entry(obstacles, 0);
    obstacles->known[obstacles->count++] =
        (nw_obstacle){game->u.where, cell, nw_remembered_glyph(game, cell)};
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

/* A step that the game refuses leaves the hero in place, and takes no time. */
static void learn_from_step(nw_game *game) {
    nw_obstacles *obstacles = &game->obstacles;
    int from = obstacles->step_from, to = obstacles->step_to;
    obstacles->step_to = from;
    if (nw_heros_cell(game) != from || game->moves != obstacles->turn ||
        game->youmonst.movement != obstacles->movement)
        return;
    int east = nw_cell_x(to) - nw_cell_x(from);
    bool is_diagonal = east && nw_cell_y(to) != nw_cell_y(from);
    bool is_boulder = nw_remembered_glyph(game, to) == NH_GLYPH_OBJECT + NH_BOULDER;
    if (is_boulder)
        remember(game, to);
    else if (is_diagonal && !looks_solid(game, to) && looks_solid(game, from + east) &&
             looks_solid(game, to - east) && game->lastseentyp[game->u.x][game->u.y] != NH_DOOR &&
             game->lastseentyp[nw_cell_x(to)][nw_cell_y(to)] != NH_DOOR)
        obstacles->too_wide_with = 1 + items_carried(game);
}

/* Only these words tell a player of a door's lock. They are about the direction last given. */
static void learn_from_message(nw_game *game) {
    static const char success[] = "You succeed in ";
    const char *message = game->port.last_message;
    if (!strcmp(message, "This door is locked."))
        remember(game, cell_beside(game, game->u.dx, game->u.dy));
    else if (!strncmp(message, success, sizeof success - 1))
        forget(game, cell_beside(game, game->u.dx, game->u.dy));
}

void nw_obstacles_after_key(nw_game *game, bool has_spoken) {
    const nw_obstacles *obstacles = &game->obstacles;
    if (NW_UNLIKELY(!nw_is_readable(game) || !(game->level.features & NH_IS_REMEMBERED)))
        return;
    if (has_spoken)
        learn_from_message(game);
    if (obstacles->step_to != obstacles->step_from && !game->question && !game->xwaitingforspace)
        learn_from_step(game);
}

void nw_add_obstacles(const nw_game *game, nw_cells *cells) {
    for (int i = 0; i < game->obstacles.count; i++)
        if (is_still_there(game, &game->obstacles.known[i]))
            nw_cells_add(cells, game->obstacles.known[i].cell);
}

bool nw_is_obstacle(const nw_game *game, int cell) {
    for (int i = 0; i < game->obstacles.count; i++)
        if (game->obstacles.known[i].cell == cell &&
            is_still_there(game, &game->obstacles.known[i]))
            return true;
    return false;
}

bool nw_is_too_wide(const nw_game *game) {
    return game->obstacles.too_wide_with &&
           items_carried(game) >= game->obstacles.too_wide_with - 1;
}
