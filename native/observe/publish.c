#include "observe/publish.h"

#include "observe/descriptions.h"
#include "observe/windows.h"

#define PRODUCT(a, b, c, ...) ((a) * (b) * (c))
static const nw_field fields[NW_FIELD_COUNT] = {
#define X(name, dtype, low, high, ...)                  \
    {#name,                                             \
     #dtype,                                            \
     {__VA_ARGS__},                                     \
     low,                                               \
     high,                                              \
     sizeof(dtype##_t) * PRODUCT(__VA_ARGS__, 1, 1, 1), \
     NW_FIELD_##name >= NW_FIELD_tty_chars && NW_FIELD_##name <= NW_FIELD_tty_cursor},
    NW_FIELDS(X)
#undef X
};

const nw_field *nw_fields(void) { return fields; }

const char *const *nw_window_names(void) {
#define X(name) #name,
    static const char *const names[NW_WINDOW_COUNT] = {NW_WINDOWS(X)};
#undef X
    return names;
}

static const size_t place_in_frame[NW_FIELD_COUNT] = {
    [NW_FIELD_glyphs] = offsetof(nw_frame, glyphs),
    [NW_FIELD_chars] = offsetof(nw_frame, chars),
    [NW_FIELD_colors] = offsetof(nw_frame, colors),
    [NW_FIELD_specials] = offsetof(nw_frame, specials),
    [NW_FIELD_blstats] = offsetof(nw_frame, blstats),
    [NW_FIELD_message] = offsetof(nw_frame, message),
    [NW_FIELD_program_state] = offsetof(nw_frame, program_state),
    [NW_FIELD_internal] = offsetof(nw_frame, internal),
    [NW_FIELD_inv_glyphs] = offsetof(nw_frame, inventory.glyphs),
    [NW_FIELD_inv_letters] = offsetof(nw_frame, inventory.letters),
    [NW_FIELD_inv_oclasses] = offsetof(nw_frame, inventory.classes),
    [NW_FIELD_inv_strs] = offsetof(nw_frame, inventory.names),
    [NW_FIELD_tty_chars] = offsetof(nw_frame, terminal.chars),
    [NW_FIELD_tty_colors] = offsetof(nw_frame, terminal.colors),
    [NW_FIELD_tty_cursor] = offsetof(nw_frame, terminal.cursor),
    [NW_FIELD_misc] = offsetof(nw_frame, internal.asking),
};

#define BIT(name) (1u << NW_FIELD_##name)
enum {
    EMPTY_OUTSIDE_PLAY = BIT(glyphs) | BIT(chars) | BIT(colors) | BIT(specials) | BIT(blstats) |
        BIT(message),
    CHANGE_EVERY_STEP = BIT(blstats) | BIT(program_state) | BIT(internal) | BIT(tty_cursor) |
        BIT(misc),
};

static inline void *row_of(const nw_arrays *arrays, int field, size_t row) {
    return arrays->field[field] ? (char *)arrays->field[field] + row * fields[field].size : NULL;
}

static inline void write_field(const nw_frame *frame, const nw_arrays *arrays, int field,
                               size_t row) {
    void *to = row_of(arrays, field, row);
    if (!to)
        return;
    if (frame->in_play || !(EMPTY_OUTSIDE_PLAY >> field & 1))
        memcpy(to, (const char *)frame + place_in_frame[field], fields[field].size);
    else if (field == NW_FIELD_glyphs)
        for (int cell = 0; cell < NW_MAP_CELLS; cell++)
            ((int16_t *)to)[cell] = NH_GLYPH_STONE;
    else
        memset(to, 0, fields[field].size);
}

void nw_publish_frame(const nw_frame *frame, const nw_arrays *arrays, size_t row) {
    for (int field = 0; field < NW_FIELD_COUNT; field++)
        if (field != NW_FIELD_screen_descriptions)
            write_field(frame, arrays, field, row);
}

void nw_publish_whole(const nw_game *game, const nw_arrays *arrays, size_t row) {
    nw_publish_frame(&game->frame, arrays, row);
    if (arrays->crop.height)
        nw_publish_windows(game, arrays, row, false);
    if (arrays->field[NW_FIELD_screen_descriptions])
        nw_descriptions_write_all(game, row_of(arrays, NW_FIELD_screen_descriptions, row));
}

static void write_cells(const nw_frame *frame, const nw_cells *cells, const nw_arrays *arrays,
                        size_t row) {
    int16_t *glyphs = row_of(arrays, NW_FIELD_glyphs, row);
    uint8_t *chars = row_of(arrays, NW_FIELD_chars, row);
    uint8_t *colors = row_of(arrays, NW_FIELD_colors, row);
    uint8_t *specials = row_of(arrays, NW_FIELD_specials, row);
    NW_EACH_CELL (cell, cells) {
        if (glyphs)
            glyphs[cell] = frame->glyphs[cell];
        if (chars)
            chars[cell] = frame->chars[cell];
        if (colors)
            colors[cell] = frame->colors[cell];
        if (specials)
            specials[cell] = frame->specials[cell];
    }
}

static inline void write_lines(char *to, const void *from, uint64_t lines, size_t size) {
    if (to)
        NW_EACH_BIT (line, lines)
            memcpy(to + line * size, (const char *)from + line * size, size);
}

void nw_publish_changes(const nw_game *game, const nw_arrays *arrays, size_t row) {
    const nw_frame *frame = &game->frame;
    const nw_changes *changes = &game->host.changes;
    if (arrays->field[NW_FIELD_screen_descriptions])
        nw_descriptions_write_changes(game, row_of(arrays, NW_FIELD_screen_descriptions, row));
    if (arrays->crop.height)
        nw_publish_windows(game, arrays, row, true);
    if (changes->everything || !frame->in_play) {
        nw_publish_frame(frame, arrays, row);
        return;
    }
    NW_EACH_BIT (field, changes->fields | CHANGE_EVERY_STEP)
        write_field(frame, arrays, field, row);
    if (changes->map.words_in_use)
        write_cells(frame, &changes->map, arrays, row);
    write_lines(row_of(arrays, NW_FIELD_tty_chars, row), frame->terminal.chars,
                changes->terminal_rows, NW_TERMINAL_COLS);
    write_lines(row_of(arrays, NW_FIELD_tty_colors, row), frame->terminal.colors,
                changes->terminal_rows, NW_TERMINAL_COLS);
    write_lines(row_of(arrays, NW_FIELD_inv_strs, row), frame->inventory.names,
                changes->inventory_rows, NW_TEXT_SIZE);
}

void nw_forget_changes(nw_game *game) {
    nw_changes *changes = &game->host.changes;
    changes->everything = false;
    changes->fields = changes->terminal_rows = 0;
    changes->inventory_rows = 0;
    nw_cells_clear(&changes->map);
}
