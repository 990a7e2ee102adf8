/* The one table of observation keys. Python gets its arrays and spaces from it.
 *
 * A row is (name, dtype, lowest, highest, shape, source). The shape is one of:
 *
 *     SHAPE(sides...)             any array
 *     MAP(unseen, sides...)       one that covers the map. It also has a `_crop` key, which is
 *                                 padded with `unseen`: what it holds for a cell never seen
 *     TERMINAL(unseen, sides...)  the same for the terminal, which is cropped around its cursor
 *
 * The source is one of:
 *
 *     KEPT(member)                the frame has it in that member, whether or not it is selected
 *     COMPUTED(name)              nw_write_<name> works it out when it is selected or observed, so
 *                                 it costs a game no time or memory otherwise. See canvas.h */
#pragma once

/* NLE's keys, in its order. They are the default of a Game. */
#define NW_NLE_FIELDS(X)                                                                         \
    X(glyphs, int16, 0, NH_GLYPH_NONE, MAP(NH_GLYPH_STONE, NH_ROWS, NW_MAP_WIDTH), KEPT(glyphs)) \
    X(chars, uint8, 0, 255, MAP(' ', NH_ROWS, NW_MAP_WIDTH), KEPT(chars))                        \
    X(colors, uint8, 0, 15, MAP(0, NH_ROWS, NW_MAP_WIDTH), KEPT(colors))                         \
    X(specials, uint8, 0, 255, MAP(0, NH_ROWS, NW_MAP_WIDTH), KEPT(specials))                    \
    X(blstats, int64, INT32_MIN, INT32_MAX, SHAPE(NW_STAT_COUNT), KEPT(blstats))                 \
    X(message, uint8, 0, 255, SHAPE(NH_LINE_SIZE), KEPT(message))                                \
    X(program_state, int32, INT32_MIN, INT32_MAX, SHAPE(6), KEPT(program_state))                 \
    X(internal, int32, INT32_MIN, INT32_MAX, SHAPE(9), KEPT(internal))                           \
    X(inv_glyphs, int16, 0, NH_GLYPH_NONE, SHAPE(NW_INVENTORY_SIZE), KEPT(inventory.glyphs))     \
    X(inv_letters, uint8, 0, 127, SHAPE(NW_INVENTORY_SIZE), KEPT(inventory.letters))             \
    X(inv_oclasses, uint8, 0, NH_OBJECT_CLASSES, SHAPE(NW_INVENTORY_SIZE),                       \
      KEPT(inventory.classes))                                                                   \
    X(inv_strs, uint8, 0, 255, SHAPE(NW_INVENTORY_SIZE, NW_TEXT_SIZE), KEPT(inventory.names))    \
    X(screen_descriptions, uint8, 0, 255, MAP(0, NH_ROWS, NW_MAP_WIDTH, NW_TEXT_SIZE),           \
      COMPUTED(screen_descriptions))                                                             \
    X(tty_chars, uint8, 0, 255, TERMINAL(' ', NW_TERMINAL_ROWS, NW_TERMINAL_COLS),               \
      KEPT(terminal.chars))                                                                      \
    X(tty_colors, int8, 0, 31, TERMINAL(0, NW_TERMINAL_ROWS, NW_TERMINAL_COLS),                  \
      KEPT(terminal.colors))                                                                     \
    X(tty_cursor, uint8, 0, 255, SHAPE(2), KEPT(terminal.cursor))                                \
    X(misc, int32, INT32_MIN, INT32_MAX, SHAPE(3), KEPT(internal.asking))

/* Every key. Add new ones at the end. */
#define NW_FIELDS(X)                                                                   \
    NW_NLE_FIELDS(X)                                                                   \
    X(pixel, uint8, 0, 255,                                                            \
      MAP(NH_GLYPH_STONE, (NH_ROWS * NW_TILE_SIDE), (NW_MAP_WIDTH * NW_TILE_SIDE), 3), \
      COMPUTED(pixel))

enum {
#define X(name, ...) NW_FIELD_##name,
    NW_FIELDS(X)
#undef X
        NW_FIELD_COUNT
};
