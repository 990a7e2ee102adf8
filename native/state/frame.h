/* The frame: every observation that depends on history, kept in the game in the layout that callers
 * see. */
#pragma once

#include "base/core.h"
#include "state/abi.h"
#include "state/fields.h"

enum {
    NW_MAP_WIDTH = NH_COLS - 1,
    NW_MAP_CELLS = NH_ROWS * NW_MAP_WIDTH,
    NW_TERMINAL_ROWS = 24,
    NW_TERMINAL_COLS = 80,
    NW_TERMINAL_CELLS = NW_TERMINAL_ROWS * NW_TERMINAL_COLS,
    NW_INVENTORY_SIZE = 55,
    NW_TEXT_SIZE = 80,
};

/* The entries of blstats. */
enum {
    NW_STAT_X,
    NW_STAT_Y,
    NW_STAT_STRENGTH_25,
    NW_STAT_STRENGTH,
    NW_STAT_DEXTERITY,
    NW_STAT_CONSTITUTION,
    NW_STAT_INTELLIGENCE,
    NW_STAT_WISDOM,
    NW_STAT_CHARISMA,
    NW_STAT_SCORE,
    NW_STAT_HP,
    NW_STAT_MAX_HP,
    NW_STAT_DEPTH,
    NW_STAT_GOLD,
    NW_STAT_ENERGY,
    NW_STAT_MAX_ENERGY,
    NW_STAT_ARMOR_CLASS,
    NW_STAT_HIT_DICE,
    NW_STAT_LEVEL,
    NW_STAT_EXPERIENCE,
    NW_STAT_TIME,
    NW_STAT_HUNGER,
    NW_STAT_BURDEN,
    NW_STAT_DUNGEON,
    NW_STAT_DUNGEON_LEVEL,
    NW_STAT_CONDITION,
    NW_STAT_ALIGNMENT,
    NW_STAT_COUNT
};

/* A set of cells of the map, numbered row by row. */
typedef struct {
    uint64_t words_in_use;
    uint64_t words[(NW_MAP_CELLS + 63) / 64];
} nw_cells;

#define NW_EACH_CELL(cell, cells)                                                               \
    NW_EACH_BIT (cell##_word, (cells)->words_in_use)                                            \
        NW_EACH_BIT (cell##_bit, (cells)->words[cell##_word])                                   \
            for (int cell = (int)(64 * cell##_word + cell##_bit), cell##_once = 1; cell##_once; \
                 cell##_once = 0)

static inline void nw_cells_add(nw_cells *cells, unsigned cell) {
    cells->words_in_use |= 1ULL << cell / 64;
    cells->words[cell / 64] |= 1ULL << cell % 64;
}

static inline void nw_cells_remove(nw_cells *cells, unsigned cell) {
    cells->words[cell / 64] &= ~(1ULL << cell % 64);
}
static inline bool nw_cells_have(const nw_cells *cells, unsigned cell) {
    return cells->words[cell / 64] >> cell % 64 & 1;
}

static inline void nw_cells_add_all(nw_cells *cells, const nw_cells *more) {
    cells->words_in_use |= more->words_in_use;
    NW_EACH_BIT (word, more->words_in_use)
        cells->words[word] |= more->words[word];
}

static inline void nw_cells_clear(nw_cells *cells) {
    NW_EACH_BIT (word, cells->words_in_use)
        cells->words[word] = 0;
    cells->words_in_use = 0;
}

static inline int nw_cell_at(int x, int y) { return y * NW_MAP_WIDTH + x - 1; }
static inline int nw_cell_x(int cell) { return cell % NW_MAP_WIDTH + 1; }
static inline int nw_cell_y(int cell) { return cell / NW_MAP_WIDTH; }

typedef struct {
    int16_t glyphs[NW_INVENTORY_SIZE];
    uint8_t letters[NW_INVENTORY_SIZE], classes[NW_INVENTORY_SIZE];
    uint32_t ids[NW_INVENTORY_SIZE]; /* of the engine's objects */
    char names[NW_INVENTORY_SIZE][NW_TEXT_SIZE];
} nw_inventory;

typedef struct {
    uint8_t cursor[2]; /* row, column */
    uint8_t state, foreground, argument_count;
    bool bold, inverse, ignoring;
    uint32_t arguments[8];
    uint8_t chars[NW_TERMINAL_CELLS];
    int8_t colors[NW_TERMINAL_CELLS];
} nw_terminal;

/* `drawn_as` has the engine's own glyph, and these facts about the moment of drawing. */
enum { NW_DRAWN_GLYPH = 0x1fff, NW_DRAWN_NEAR = 0x2000, NW_DRAWN_IN_SHOP = 0x4000 };

typedef struct {
    /* Before play begins and once the windows are gone, NLE shows an empty map, message and status.
     */
    bool in_play;
    bool inventory_pending;
    int32_t program_state[6];
    struct {
        int32_t deepest, asking, reading_line, at_more, on_stairs_down, unused[2], nutrition,
            points;
    } internal;
    int64_t blstats[NW_STAT_COUNT];
    char message[NH_LINE_SIZE + 1];

    int16_t known_cells; /* how many of the glyphs are not solid rock */
    nw_cells drawn;
    int16_t glyphs[NW_MAP_CELLS];
    uint16_t drawn_as[NW_MAP_CELLS];
    uint8_t chars[NW_MAP_CELLS], colors[NW_MAP_CELLS], specials[NW_MAP_CELLS];
    char (*nle_descriptions)[NW_TEXT_SIZE]; /* in the heap, if the configuration has them */

    nw_inventory inventory, next_inventory;
    nw_terminal terminal;
} nw_frame;

/* What the registered arrays have yet to be told. */
typedef struct {
    bool everything;
    bool play_went_on; /* as it doesn't if the keys only go into an open line, menu or --More-- */
    uint32_t fields;   /* bits for the small ones, which are written whole */
    uint32_t terminal_rows;
    uint64_t inventory_rows;
    nw_cells map;
} nw_changes;
