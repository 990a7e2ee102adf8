/* What the fast paths remember between calls. */
#pragma once

#include "state/frame.h"

/* The status line as the engine last saw it. */
typedef struct {
    bool outdated;
    int8_t female;
    int32_t level;
    nh_level_id where;
    const char *rank;
    uint64_t place_name;
    int64_t shown[NW_STAT_COUNT];
} nw_status_memo;

/* What the dungeon overview was last worked out from. */
typedef struct {
    bool current, may_wait, blind, in_tended_room;
    nh_level_id where;
    char rooms[5];
} nw_overview_memo;

typedef struct {
    bool flushing, held;
    nw_cells pending;
    uint16_t glyphs[NW_MAP_CELLS];
} nw_glyph_buffer;
