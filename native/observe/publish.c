#include "observe/publish.h"

#include "observe/canvas.h"

/* ---- The table of state/fields.h, as Python reads it and as it is written ---- */

_Static_assert((int)NW_FIELD_COUNT <= NW_MAX_FIELDS, "each field has a bit in a word");
enum {
#define X(...) +1
    NLE_FIELD_COUNT = 0 NW_NLE_FIELDS(X)
#undef X
};

#define SHAPE(...) .shape = {__VA_ARGS__}
#define MAP(blank, ...) SHAPE(__VA_ARGS__), .unseen = blank, .covers = NW_COVERS_MAP
#define KNOWN_MAP(blank) MAP(blank, NH_ROWS, NW_MAP_WIDTH), .ignores_pad = true
#define TABLE(rows, table) SHAPE(rows, NW_COUNT(table)), .columns = table
#define ROW(table) SHAPE(NW_COUNT(table)), .columns = table
#define TERMINAL(blank, ...) SHAPE(__VA_ARGS__), .unseen = blank, .covers = NW_COVERS_TERMINAL
#define KEPT(member) .place = offsetof(nw_frame, member)
#define COMPUTED(name) .write = nw_write_##name

#define X(name, lowest, highest) {#name, lowest, highest},
static const nw_column item_columns[] = {NW_ITEM_COLUMNS(X)};
static const nw_column monster_columns[] = {NW_MONSTER_COLUMNS(X)};
static const nw_column spell_columns[] = {NW_SPELL_COLUMNS(X)};
static const nw_column training_columns[] = {NW_TRAINING_COLUMNS(X)};
static const nw_column hero_columns[] = {NW_HERO_COLUMNS(X)};
#undef X

static const nw_field fields[NW_FIELD_COUNT + 1] = {
#define X(key, type, lowest, highest, shape, source) \
    {#key,          #type,                           \
     .low = lowest, .high = highest,                 \
     shape,         .is_nles = (int)NW_FIELD_##key < NLE_FIELD_COUNT},
    NW_FIELDS(X)
#undef X
};

static const struct {
    size_t item_size, place;
    void (*write)(nw_game *, const nw_canvas *);
} sources[NW_FIELD_COUNT] = {
#define X(key, type, lowest, highest, shape, source) {sizeof(type##_t), source},
    NW_FIELDS(X)
#undef X
};

const nw_field *nw_fields(void) { return fields; }

static inline size_t size_of(int field) {
    const int32_t *shape = fields[field].shape;
    return sources[field].item_size * shape[0] * NW_MAX(shape[1], 1) * NW_MAX(shape[2], 1);
}

/* ---- The fields that the frame keeps ---- */

#define BIT(name) (1u << NW_FIELD_##name)
enum {
    EMPTY_OUTSIDE_PLAY = BIT(glyphs) | BIT(chars) | BIT(colors) | BIT(specials) | BIT(blstats) |
        BIT(message),
    CHANGE_EVERY_STEP = BIT(blstats) | BIT(program_state) | BIT(internal) | BIT(tty_cursor) |
        BIT(misc),
};

static inline void *row_of(const nw_arrays *arrays, int field, size_t row) {
    char *first = arrays->whole[field];
    return first ? first + (int64_t)row * ((int64_t)size_of(field) + arrays->whole_gaps[field])
                 : NULL;
}

static inline size_t cell_size_of(int field) {
    return size_of(field) /
           (fields[field].covers == NW_COVERS_MAP ? NW_MAP_CELLS : NW_TERMINAL_CELLS);
}

static inline int64_t crop_size_of(const nw_arrays *arrays, int field) {
    return (int64_t)cell_size_of(field) * arrays->crop.height * arrays->crop.width;
}

static inline void *crop_row_of(const nw_arrays *arrays, int field, size_t row) {
    return (char *)arrays->cropped[field] +
           (int64_t)row * (crop_size_of(arrays, field) + arrays->crop_gaps[field]);
}

void nw_copy_row(const nw_arrays *to, size_t to_row, const nw_arrays *from, size_t row) {
    NW_EACH_BIT (field, to->wholes)
        memcpy(row_of(to, field, to_row), row_of(from, field, row), size_of(field));
    NW_EACH_BIT (field, to->crops)
        memcpy(crop_row_of(to, field, to_row), crop_row_of(from, field, row),
               crop_size_of(to, field));
}

/* A field's bytes. Outside play, NLE shows an empty map, message and status. */
static inline const void *kept(const nw_frame *frame, int field) {
    static const int16_t stone[NW_MAP_CELLS] = {[0 ... NW_MAP_CELLS - 1] = NH_GLYPH_STONE};
    static const int64_t zeros[NW_MAP_CELLS / 8 + 1];
    if (frame->in_play || !((uint64_t)EMPTY_OUTSIDE_PLAY >> field & 1))
        return (const char *)frame + sources[field].place;
    return field == NW_FIELD_glyphs ? (const void *)stone : zeros;
}

/* `which` has a bit for each field. */
static inline void write_kept(const nw_frame *frame, const nw_arrays *arrays, uint64_t which,
                              size_t row) {
    NW_EACH_BIT (field, arrays->wholes & which)
        memcpy(row_of(arrays, field, row), kept(frame, field), size_of(field));
}

static inline uint64_t computed_fields(void) {
#define X(key, ...) (uint64_t)(sources[NW_FIELD_##key].write != NULL) << NW_FIELD_##key |
    return NW_FIELDS(X) 0;
#undef X
}

void nw_publish_frame(const nw_frame *frame, const nw_arrays *arrays, size_t row) {
    write_kept(frame, arrays, ~computed_fields(), row);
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

/* ---- Computed fields and crops ---- */

static void write_crop(nw_game *game, const nw_arrays *arrays, int field, size_t row) {
    const nw_frame *frame = &game->frame;
    const nw_crop_settings *crop = &arrays->crop;
    const int64_t *stats = kept(frame, NW_FIELD_blstats);
    bool is_map = fields[field].covers == NW_COVERS_MAP;
    nw_canvas canvas = {
        .bytes = crop_row_of(arrays, field, row),
        .arrays = arrays,
        .is_crop = true,
        .left = (is_map ? stats[NW_STAT_X] : frame->terminal.cursor[1]) - crop->width / 2,
        .top = (is_map ? stats[NW_STAT_Y] : frame->terminal.cursor[0]) - crop->height / 2,
        .height = crop->height,
        .width = crop->width,
        .pad = crop->has_pad && !fields[field].ignores_pad ? crop->pad : fields[field].unseen,
    };
    const int32_t *shape = fields[field].shape;
    if (sources[field].write)
        sources[field].write(game, &canvas);
    else
        nw_paint(&canvas, (nw_grid){kept(frame, field), shape[0], shape[1], cell_size_of(field)},
                 &canvas.pad);
}

static inline void write_computed(nw_game *game, const nw_arrays *arrays, size_t row,
                                  bool has_last_frame) {
    NW_EACH_BIT (field, arrays->wholes & computed_fields())
        sources[field].write(game, &(nw_canvas){row_of(arrays, field, row), arrays,
                                                .has_last_frame = has_last_frame, .height = NH_ROWS,
                                                .width = NW_MAP_WIDTH});
    NW_EACH_BIT (field, arrays->crops)
        write_crop(game, arrays, field, row);
}

/* ---- Every field ---- */

void nw_publish_whole(nw_game *game, const nw_arrays *arrays, size_t row) {
    nw_publish_frame(&game->frame, arrays, row);
    write_computed(game, arrays, row, false);
}

void nw_publish_changes(nw_game *game, const nw_arrays *arrays, size_t row) {
    const nw_frame *frame = &game->frame;
    const nw_changes *changes = &game->host.changes;
    write_computed(game, arrays, row, true);
    if (changes->everything || !frame->in_play) {
        nw_publish_frame(frame, arrays, row);
        return;
    }
    write_kept(frame, arrays, changes->fields | CHANGE_EVERY_STEP, row);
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
    if (game->host.known)
        nw_cells_add_all(&game->host.known->redrawn, &changes->map);
    changes->everything = changes->play_went_on = false;
    changes->fields = changes->terminal_rows = 0;
    changes->inventory_rows = 0;
    nw_cells_clear(&changes->map);
}
