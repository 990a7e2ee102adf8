/* Walking over known ground. See map.h for when these may be called. */
#pragma once

#include "knowledge/map.h"

/* The eight directions: N, E, S, W, NE, SE, SW, NW. */
enum { NW_STRAIGHT_WAYS = 4, NW_WAYS = 8 };
static const int8_t nw_way_east[NW_WAYS] = {0, 1, 0, -1, 1, 1, -1, -1};
static const int8_t nw_way_south[NW_WAYS] = {-1, 0, 1, 0, -1, 1, 1, -1};

/* The cell that lies that way, or -1 beyond the edge. */
static inline int nw_neighbour(int cell, int way) {
    unsigned x = cell % NW_MAP_WIDTH + nw_way_east[way],
             y = cell / NW_MAP_WIDTH + nw_way_south[way];
    return x < NW_MAP_WIDTH && y < NH_ROWS ? (int)(y * NW_MAP_WIDTH + x) : -1;
}

/* The rules of `distances`, for the hero's form and level. They pass closed doors and traps, and
 * boulders outside Sokoban. They let a hero of the usual size squeeze, since the load that forbids
 * it is hidden. Change the result for other rules. */
nw_walking nw_usual_walking(const nw_game *game);

/* Whether the known ground allows a step that way. Monsters are no obstacle. */
bool nw_can_step(const nw_known *known, nw_walking walking, int from, int way);

/* The fewest steps from `start` to each cell, or -1. No step goes into a cell of `avoided`, which
 * may be NULL. */
void nw_measure_distances(const nw_known *known, nw_walking walking, const nw_cells *avoided,
                          int start, int16_t distances[NW_MAP_CELLS]);

/* Lists the ways of a shortest path from that start to `goal`, which must be reachable, and returns
 * how many there are. It prefers straight steps. */
int nw_trace_path(const nw_known *known, nw_walking walking, const int16_t distances[NW_MAP_CELLS],
                  int goal, uint8_t ways[NW_MAP_CELLS]);

/* The distances from the hero by the usual rules. They are kept until something changes. */
const int16_t *nw_know_distances(nw_game *game);
