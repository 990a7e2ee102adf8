/* The `pixel` key: the map in NetHack's tiles. */
#include "observe/canvas.h"

enum { TILE_ROW_SIZE = NW_TILE_SIDE * 3, TILE_SIZE = NW_TILE_SIDE * TILE_ROW_SIZE };

/* Draws the tile of a glyph. A number that is no glyph is black. */
static inline void draw_tile(const nw_canvas *canvas, int glyph, size_t x, size_t y) {
    static const uint8_t black[TILE_SIZE];
    const nw_arrays *arrays = canvas->arrays;
    const uint8_t *tile = glyph >= 0 && glyph < NH_GLYPH_NONE
                              ? arrays->tiles + (size_t)arrays->glyph_tiles[glyph] * TILE_SIZE
                              : black;
    size_t columns = canvas->width;
    char *corner = (char *)canvas->bytes + y * columns * TILE_SIZE + x * TILE_ROW_SIZE;
    for (size_t line = 0; line < NW_TILE_SIDE; line++)
        memcpy(corner + line * columns * TILE_ROW_SIZE, tile + line * TILE_ROW_SIZE, TILE_ROW_SIZE);
}

void nw_write_pixel(nw_game *game, const nw_canvas *canvas) {
    const nw_frame *frame = &game->frame;
    if (canvas->has_last_frame && frame->in_play && !game->host.changes.everything) {
        NW_EACH_CELL (cell, &game->host.changes.map)
            draw_tile(canvas, frame->glyphs[cell], cell % NW_MAP_WIDTH, cell / NW_MAP_WIDTH);
        return;
    }
    for (int32_t y = 0; y < canvas->height; y++)
        for (int32_t x = 0; x < canvas->width; x++) {
            int cell = nw_cell_under(canvas, x, y);
            int glyph = cell < 0         ? canvas->pad
                        : frame->in_play ? frame->glyphs[cell]
                                         : NH_GLYPH_STONE;
            draw_tile(canvas, glyph, x, y);
        }
}
