/* Where the moves of many turns go.
 *
 * A route never leads through a hostile neighbour, a known obstacle, or a trap that carries the
 * hero off or changes them. It leads through other traps, boulders and monsters
 * that were met only if there is no
 * other. So one that exists always has a first step that can be tried. */
#pragma once

#include "knowledge/paths.h"

/* Besides these, any cell is a goal. */
enum { NW_TO_UNEXPLORED = -1, NW_TO_WAY_DOWN = -2, NW_TO_WAY_UP = -3 };

typedef struct {
    int end, length;
    uint8_t ways[NW_MAP_CELLS];
} nw_route;

/* Finds a shortest route to the nearest cell that is the goal. It has no steps if that is the
 * hero's own. */
bool nw_find_route(nw_game *game, int goal, nw_route *route);
bool nw_is_goal(const nw_game *game, const nw_known *known, int goal, int cell);
/* The goals that have a route. They are kept until something changes. */
const nw_reach *nw_know_reach(nw_game *game);

nw_walking nw_walking_now(const nw_game *game);
