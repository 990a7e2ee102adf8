/* One game of NetHack: keys in, frames out. */
#pragma once

#include "engine/image.h"

nw_status nw_game_new(const nw_config *config, nw_game **game);
void nw_game_free(nw_game *game);

/* Locks `lane` and brings the game to it. Pass the game's own lane to leave it where it is. */
void nw_game_enter(nw_game *game, nw_lane *lane);
/* The same for a game that is about to be replaced, whose state need not be moved. */
void nw_game_enter_to_replace(nw_game *game, nw_lane *lane);
/* Enters on the game's own lane, unless another thread is using that one. */
void nw_game_enter_any(nw_game *game);
void nw_game_leave(nw_game *game);

nw_key_layout nw_key_layout_of(const nw_game *game);

/* The rest are for between entering and leaving. The game's status says what came of each. */

/* Drops whatever was there and plays up to the first wait for a key. */
void nw_game_start(nw_game *game, const nw_seeds *seeds);
/* Drops whatever was there and goes on from a game of another configuration, with new seeds. That
 * keeps its hero, options and calendar, and takes the rest from this one's. */
void nw_game_take_over(nw_game *game, const nw_image *image, const nw_seeds *seeds);
void nw_game_press(nw_game *game, int key);
void nw_game_reseed(nw_game *game, const nw_seeds *seeds);
void nw_game_fail(nw_game *game, const char *reason);
/* Takes a game that has ended back to its last frame of play. It stays ended. */
void nw_game_conclude(nw_game *game);
/* Where such a game had got to, after its tombstone. NULL for any other. */
const nw_image *nw_game_ending(const nw_game *game);
