/* Learning what is in the way, as a player does: by trying. It follows the keys alone, so a replay
 * learns the same. */
#pragma once

#include "state/game.h"

void nw_obstacles_before_key(nw_game *game, uint8_t key);
void nw_obstacles_after_key(nw_game *game, bool has_spoken);

/* Adds this level's locked doors, stuck boulders and settled monsters to `fixed`, and the other
 * monsters that were met to `occupied`. Without those, a route round one would turn back as soon as
 * it was out of sight. */
void nw_add_obstacles(const nw_game *game, nw_cells *fixed, nw_cells *occupied);
/* Whether the cell is among the first of those. */
bool nw_is_obstacle(const nw_game *game, int cell);
/* Whether a diagonal squeeze has failed, and nothing has been dropped since. */
bool nw_is_too_wide(const nw_game *game);
