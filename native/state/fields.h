/* The one table of observation keys. Python gets its arrays and spaces from it.
 *
 * A row is (name, dtype, lowest, highest, shape, source). The shape is one of:
 *
 *     SHAPE(sides...)             any array
 *     MAP(unseen, sides...)       one that covers the map. It also has a `_crop` key, which is
 *                                 padded with `unseen`: what it holds for a cell never seen
 *     KNOWN_MAP(unseen)           one with a number for each cell, which `obs_crop_pad` leaves
 * alone TABLE(rows, columns)        rows whose columns have names and bounds of their own, in
 * columns.h ROW(columns)                one such row TERMINAL(unseen, sides...)  as MAP, for the
 * terminal, which is cropped around its cursor
 *
 * The source is one of:
 *
 *     KEPT(member)                the frame has it in that member, whether or not it is selected
 *     COMPUTED(name)              nw_write_<name> works it out when it is selected or observed, so
 *                                 it costs a game no time or memory otherwise. See canvas.h */
#pragma once

typedef bool bool_t; /* a dtype names its type without the suffix */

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
#define NW_FIELDS(X)                                                                            \
    NW_NLE_FIELDS(X)                                                                            \
    X(pixel, uint8, 0, 255,                                                                     \
      MAP(NH_GLYPH_STONE, (NH_ROWS * NW_TILE_SIDE), (NW_MAP_WIDTH * NW_TILE_SIDE), 3),          \
      COMPUTED(pixel))                                                                          \
    X(terrain, uint8, 0, NW_TERRAIN_COUNT - 1, KNOWN_MAP(NW_TERRAIN_UNSEEN), COMPUTED(terrain)) \
    X(visible, uint8, 0, 1, KNOWN_MAP(0), COMPUTED(visible))                                    \
    X(visits, int16, 0, 255, KNOWN_MAP(0), COMPUTED(visits))                                    \
    X(distances, int16, -1, NW_MAP_CELLS - 1, KNOWN_MAP(-1), COMPUTED(distances))               \
    X(monsters, int16, 0, 0, TABLE(NW_MONSTER_ROWS, monster_columns), COMPUTED(monsters))       \
    X(objects, int16, 0, 0, TABLE(NW_OBJECT_ROWS, item_columns), COMPUTED(objects))             \
    X(underfoot, int16, 0, 0, TABLE(NW_UNDERFOOT_ROWS, item_columns), COMPUTED(underfoot))      \
    X(inventory, int16, 0, 0, TABLE(NW_INVENTORY_SIZE, item_columns), COMPUTED(inventory))      \
    X(spells, int16, 0, 0, TABLE(NW_SPELL_ROWS, spell_columns), COMPUTED(spells))               \
    X(skills, uint8, 0, 0, TABLE(NH_SKILLS, training_columns), COMPUTED(skills))                \
    X(discoveries, uint8, 0, 1, SHAPE(NH_OBJECT_KINDS), COMPUTED(discoveries))                  \
    X(hero, int32, 0, 0, ROW(hero_columns), COMPUTED(hero))                                     \
    X(message_tokens, int16, 0, NW_TOKEN_IDS - 1, SHAPE(NW_MESSAGE_TOKENS),                     \
      COMPUTED(message_tokens))                                                                 \
    X(verb_mask, bool, 0, 1, SHAPE(NW_VERB_COUNT), COMPUTED(verb_mask))                         \
    X(choice_mask, bool, 0, 1, SHAPE(NW_VERB_COUNT, NW_MAX_CHOICES), COMPUTED(choice_mask))     \
    X(direction_mask, bool, 0, 1, SHAPE(NW_VERB_COUNT, NW_DIRECTION_COUNT),                     \
      COMPUTED(direction_mask))                                                                 \
    X(cell_mask, bool, 0, 1, KNOWN_MAP(0), COMPUTED(cell_mask))                                 \
    X(question, int16, 0, NW_TOKEN_IDS - 1, SHAPE(NW_MESSAGE_TOKENS), COMPUTED(question))       \
    X(options, int16, 0, 0, TABLE(NW_MAX_CHOICES, item_columns), COMPUTED(options))

enum {
#define X(name, ...) NW_FIELD_##name,
    NW_FIELDS(X)
#undef X
        NW_FIELD_COUNT
};
