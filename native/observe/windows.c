#include "observe/windows.h"

#include "observe/descriptions.h"

/* ---- Crops ---- */

static inline void fill_cells(char *cells, size_t size, const void *fill, size_t cell_size) {
    memcpy(cells, fill, cell_size);
    for (size_t done = cell_size; done < size; done *= 2)
        memcpy(cells + done, cells, NW_MIN(done, size - done));
}

/* The rows of the usual crop are too short to be worth a call. */
static inline void copy_row(char *to, const char *from, size_t size) {
    if (size < 8 || size > 32) {
        memcpy(to, from, size);
    } else if (size < 16) {
        memcpy(to, from, 8);
        memcpy(to + size - 8, from + size - 8, 8);
    } else {
        memcpy(to, from, 16);
        memcpy(to + size - 16, from + size - 16, 16);
    }
}

void nw_copy_window(nw_grid grid, int64_t x, int64_t y, const void *fill, int32_t height,
                    int32_t width, void *window) {
    int64_t left = x - width / 2, top = y - height / 2;
    int64_t first_x = NW_MAX(left, 0), end_x = NW_MIN(left + width, grid.width);
    int64_t first_y = NW_MAX(top, 0), end_y = NW_MIN(top + height, grid.height);
    if (end_x - first_x < width || end_y - first_y < height)
        fill_cells(window, (size_t)height * width * grid.cell_size, fill, grid.cell_size);
    for (int64_t row = first_y; row < end_y && first_x < end_x; row++)
        copy_row((char *)window + ((row - top) * width + first_x - left) * grid.cell_size,
                 (const char *)grid.cells + (row * grid.width + first_x) * grid.cell_size,
                 (end_x - first_x) * grid.cell_size);
}

/* What NLE shows outside play. */
static const int16_t stone_glyphs[NW_MAP_CELLS] = {[0 ... NW_MAP_CELLS - 1] = NH_GLYPH_STONE};
static const uint8_t zero_bytes[NW_MAP_CELLS];

typedef struct {
    const nw_arrays *arrays;
    size_t row;
    int64_t x, y;
} place;

static inline char *window_of(place at, int field, size_t cell_size) {
    char *first = at.arrays->field[field];
    const nw_crop_settings *crop = &at.arrays->crop;
    return first ? first + at.row * crop->height * crop->width * cell_size : NULL;
}

/* Both processors are little-endian, so a field of bytes gets the padding's low byte. */
static inline void write_crop(place at, int field, nw_grid grid) {
    const nw_crop_settings *crop = &at.arrays->crop;
    char *window = window_of(at, field, grid.cell_size);
    if (window)
        nw_copy_window(grid, at.x, at.y, &crop->pad, crop->height, crop->width, window);
}

/* The map's cell at a place in the crop, or -1. */
static int cell_under(place at, int32_t crop_x, int32_t crop_y) {
    int64_t x = at.x - at.arrays->crop.width / 2 + crop_x;
    int64_t y = at.y - at.arrays->crop.height / 2 + crop_y;
    return x >= 0 && x < NW_MAP_WIDTH && y >= 0 && y < NH_ROWS ? (int)(y * NW_MAP_WIDTH + x) : -1;
}

static void write_descriptions(const nw_game *game, place at) {
    const nw_crop_settings *crop = &at.arrays->crop;
    char *text = window_of(at, NW_FIELD_screen_descriptions_crop, NW_TEXT_SIZE);
    for (int32_t y = 0; text && y < crop->height; y++)
        for (int32_t x = 0; x < crop->width; x++, text += NW_TEXT_SIZE) {
            int cell = cell_under(at, x, y);
            if (cell >= 0 && nw_cells_have(&game->frame.drawn, cell))
                memcpy(text, nw_description_of(game, cell), NW_TEXT_SIZE);
            else
                memset(text, cell < 0 ? crop->pad : 0, NW_TEXT_SIZE);
        }
}

/* ---- Pictures ---- */

enum { TILE_ROW_SIZE = NW_TILE_SIDE * 3, TILE_SIZE = NW_TILE_SIDE * TILE_ROW_SIZE };

/* A number that is no glyph is black. */
static inline void draw_tile(const nw_arrays *arrays, int glyph, char *picture, int32_t columns,
                             int32_t x, int32_t y) {
    static const uint8_t black[TILE_SIZE];
    const uint8_t *tile = glyph >= 0 && glyph < NH_GLYPH_NONE
                              ? arrays->tiles + (size_t)arrays->glyph_tiles[glyph] * TILE_SIZE
                              : black;
    char *corner = picture + (size_t)y * columns * TILE_SIZE + (size_t)x * TILE_ROW_SIZE;
    for (size_t line = 0; line < NW_TILE_SIDE; line++)
        memcpy(corner + line * columns * TILE_ROW_SIZE, tile + line * TILE_ROW_SIZE, TILE_ROW_SIZE);
}

static void draw_crop(place at, const int16_t *glyphs) {
    const nw_crop_settings *crop = &at.arrays->crop;
    char *picture = window_of(at, NW_FIELD_pixel_crop, TILE_SIZE);
    for (int32_t y = 0; picture && y < crop->height; y++)
        for (int32_t x = 0; x < crop->width; x++) {
            int cell = cell_under(at, x, y);
            draw_tile(at.arrays, cell < 0 ? crop->pad : glyphs[cell], picture, crop->width, x, y);
        }
}

/* `cells` is NULL for all. */
static void draw_map(place at, const int16_t *glyphs, const nw_cells *cells) {
    char *picture = (char *)at.arrays->field[NW_FIELD_pixel] + at.row * NW_MAP_CELLS * TILE_SIZE;
    for (int cell = 0; cell < NW_MAP_CELLS; cell++)
        if (!cells || nw_cells_have(cells, cell))
            draw_tile(at.arrays, glyphs[cell], picture, NW_MAP_WIDTH, cell % NW_MAP_WIDTH,
                      cell / NW_MAP_WIDTH);
}

void nw_publish_windows(const nw_game *game, const nw_arrays *arrays, size_t row,
                        bool only_changes) {
    const nw_frame *frame = &game->frame;
    const nw_changes *changes = &game->host.changes;
    bool in_play = frame->in_play;
    const int16_t *glyphs = in_play ? frame->glyphs : stone_glyphs;
    place hero = {arrays, row, in_play ? frame->blstats[NW_STAT_X] : 0,
                  in_play ? frame->blstats[NW_STAT_Y] : 0};
    write_crop(hero, NW_FIELD_glyphs_crop,
               (nw_grid){glyphs, NH_ROWS, NW_MAP_WIDTH, sizeof *glyphs});
    const uint8_t *maps[] = {frame->chars, frame->colors, frame->specials};
    for (size_t i = 0; i < NW_COUNT(maps); i++)
        write_crop(hero, NW_FIELD_chars_crop + i,
                   (nw_grid){in_play ? maps[i] : zero_bytes, NH_ROWS, NW_MAP_WIDTH, 1});
    if (game->terminal_on) {
        const nw_terminal *terminal = &frame->terminal;
        place cursor = {arrays, row, terminal->cursor[1], terminal->cursor[0]};
        write_crop(cursor, NW_FIELD_tty_chars_crop,
                   (nw_grid){terminal->chars, NW_TERMINAL_ROWS, NW_TERMINAL_COLS, 1});
        write_crop(cursor, NW_FIELD_tty_colors_crop,
                   (nw_grid){terminal->colors, NW_TERMINAL_ROWS, NW_TERMINAL_COLS, 1});
    }
    write_descriptions(game, hero);
    draw_crop(hero, glyphs);
    if (arrays->field[NW_FIELD_pixel])
        draw_map(hero, glyphs,
                 only_changes && in_play && !changes->everything ? &changes->map : NULL);
}
