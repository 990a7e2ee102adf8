/* What the fast paths remember between calls. */
#pragma once

#include "state/frame.h"

/* All that the status line shows. It is compared whole, so it has no padding. */
typedef struct {
    int64_t stats[NW_STAT_COUNT]; /* as blstats, with 0 for each that is not shown */
    const char *rank;             /* NULL while polymorphed */
    int32_t form;
    int32_t glyph_salt, graphics; /* these two decide how the sign for gold is written */
    int32_t unused;
    char place[NH_PLACE_NAME_SIZE];
} nw_status_line;

typedef struct {
    bool outdated;
    /* The rank and the place's name, with what each was worked out from. */
    int8_t female;
    nh_level_id where;
    int32_t level;
    const char *rank;
    char place[NH_PLACE_NAME_SIZE];
    nw_status_line shown; /* as the engine last saw it */
} nw_status_memo;

/* What the dungeon overview was last worked out from. */
typedef struct {
    bool current, may_wait, redrawing, blind;
    nh_level_id where;
    uint64_t plain_rooms; /* those that it has recorded, but for shops and temples */
} nw_overview_memo;

/* Places this far apart share an entry in the index of views. */
enum { NW_VIEW_ROWS = 8, NW_VIEW_COLUMNS = 32 };
enum { NW_ROOM_FOR_VIEWS = (25 << 10) + 64 }; /* so the heap, which follows, begins a page */

/* What was in sight from places where the hero has stood. */
typedef struct {
    size_t used;
    uint16_t index[NW_VIEW_ROWS][NW_VIEW_COLUMNS]; /* one more than a view's offset, or 0 */
    _Alignas(4) char views[NW_ROOM_FOR_VIEWS];     /* one after another */
} nw_vision_memo;

static inline void nw_forget_views(nw_vision_memo *memo) {
    if (memo->used)
        memset(memo->index, 0, sizeof memo->index);
    memo->used = 0;
}

enum { NW_PLURAL_SIZE = 32, NW_PLURAL_COUNT = 32 };

typedef struct {
    char singular[NW_PLURAL_SIZE], plural[NW_PLURAL_SIZE];
} nw_plural;

/* The glyphs that the engine wants shown, and which of them are yet to be drawn. */
typedef struct {
    bool drawing, held;
    nw_cells pending;
    uint16_t glyphs[NW_MAP_CELLS];
} nw_glyph_buffer;
