/* What the player knows of the map.
 *
 * Everything in this folder runs on the host's stack, between keys, with the lock of the game's
 * lane. It needs nw_is_readable, and it leaves the game as it was. It reads the level that the
 * engine holds: at a --More-- on the stairs that is not the one on show (observe/level_on_show.h).
 *
 * Cells are numbered as by nw_cell_at. In the rows of tables, x counts from 0 as in blstats. */
#pragma once

#include "engine/lane.h"

/* Whether there is a hero on a map. */
static inline bool nw_is_readable(const nw_game *game) {
    return game->status != NW_GAME_FAULTED && game->frame.in_play && game->u.x > 0 &&
           game->viz_array;
}

static inline int nw_heros_cell(const nw_game *game) { return nw_cell_at(game->u.x, game->u.y); }

/* The game's cache, as it stands. */
static inline nw_known *nw_known_of(nw_game *game) {
    if (NW_UNLIKELY(!game->host.known))
        game->host.known = (nw_known *)(nw_slot_of(game) + NW_KNOWN_OFFSET);
    return game->host.known;
}

/* Brings `terrain` up to date, with the sets of cells that show `monsters` and that are remembered
 * to have `objects` and `boulders`. It works only on what has changed since the last call. */
nw_known *nw_know_map(nw_game *game);

/* Makes the engine's record of what is in sight readable. nw_know_map does this too. */
static inline void nw_know_sight(nw_game *game) {
    if (!NW_STATICS_IN_GAME)
        nw_lane_admit(game);
}

/* Whether a cell is in sight. Call nw_know_sight first. */
static inline bool nw_is_visible(const nw_game *game, int cell) {
    return game->viz_array[nw_cell_y(cell)][nw_cell_x(cell)] & NH_IN_SIGHT;
}

/* The glyph that the player remembers for a cell: never a monster's, but it can be an `I`. */
int nw_remembered_glyph(const nw_game *game, int cell);

/* The moves from one cell to another, if nothing were in the way. */
static inline int nw_moves_between(int from, int to) {
    return NW_MAX(__builtin_abs(nw_cell_x(to) - nw_cell_x(from)),
                  __builtin_abs(nw_cell_y(to) - nw_cell_y(from)));
}

/* Lists the `room` of the cells that are nearest to `centre`, nearest first, and returns how many.
 * Ties in moves go to the shorter straight line, and then to the lower number. */
int nw_nearest_cells(const nw_cells *cells, int centre, int *nearest, int room);
