/* Fetching a game's memory before the engine asks for it.
 *
 * Among many games, most of a step is waiting for lines that the others have pushed out of the
 * cache, one after another. Asked for together, they come about ten times as fast. What every key
 * touches is asked for a game ahead. The rest depends on the key, so each part is asked for when
 * the engine turns to it. These are only hints, and change nothing that a game can see. */
#pragma once

#include "engine/library.h"

/* For a game that is soon to have a key: the lines at fixed places, and once those have come, what
 * they point to. They follow no pointer further, so they need no lock. */
void nw_foresee_game(const nw_game *game);
void nw_foresee_pointers(const nw_game *game);

/* For cells that are about to be redrawn. */
void nw_foresee_cells(const nw_game *game, const nh_coord *first, const nh_coord *end);
void nw_fetch_part(nw_game *game, nw_game_part part);

/* Fetches a part, unless that has been done since the game went cold. */
static inline void nw_foresee(nw_game *game, nw_game_part part) {
    if (game->host.foresight.cold_parts & part)
        nw_fetch_part(game, part);
}

extern const nw_binding nw_foresight_bindings[];
