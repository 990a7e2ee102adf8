/* What commands keep between steps. */
#pragma once

#include "state/frame.h"
#include "state/verbs.h"

/* A door that was locked or a boulder that would not move, for as long as it looks the same. Or a
 * monster that stood beside the hero, until its cell is seen to be free. */
typedef struct {
    nh_level_id level;
    int16_t cell, glyph;
    bool is_monster;
    bool is_fixed;        /* as a monster is, once it has stood there for some turns */
    int32_t since, until; /* turns */
} nw_obstacle;

/* What the player has learnt by trying, and the map does not show. It is part of the game. */
typedef struct {
    int16_t step_from, step_to; /* of the step being tried. They are equal if there is none */
    int16_t movement;           /* with `turn`, the moment of trying it */
    uint8_t too_wide_with;      /* one more than the items carried when a squeeze failed, or 0 */
    uint8_t count;
    int64_t turn;
    nw_obstacle known[32]; /* oldest first */
} nw_obstacles;

/* The arguments that a verb allows, with a bit for each. */
typedef struct {
    uint64_t choices;
    uint16_t directions;
    bool is_allowed;
} nw_leave;

/* Where the moves of many turns can get to. */
typedef struct {
    uint64_t key; /* a hash of what it was worked out from */
    bool any, unexplored, way_down, way_up;
    bool cells[NW_MAP_CELLS];
} nw_reach;

/* A cache, like the rest of nw_known. */
typedef struct {
    uint64_t key;
    nw_leave verbs[NW_VERB_COUNT];
    nw_reach reach;
} nw_masks;
