/* What the writer of a computed key is given: one array to fill, which is whole or a crop. */
#pragma once

#include "state/game.h"

typedef struct {
    void *bytes;
    const nw_arrays *arrays; /* that it is among */
    bool is_crop;
    bool has_last_frame; /* it is whole and holds the last frame published, so changes are enough */
    /* For a map: the cells that it covers, and the value of those that are beyond the edge. */
    int64_t left, top;
    int32_t height, width;
    int16_t pad;
} nw_canvas;

/* A writer runs on the host's stack with the lock of the game's lane, and must leave the game as it
 * was. It is also called outside play and after a fault. To read the level, see level_on_show.h. */
#define X(name, ...) void nw_write_##name(nw_game *game, const nw_canvas *canvas);
NW_FIELDS(X)
#undef X

/* Rows of cells, of any one size. */
typedef struct {
    const void *cells;
    int32_t height, width;
    size_t cell_size;
} nw_grid;

/* Copies the part of the grid that the canvas covers. Cells off the grid get the bytes of `fill`.
 * Both processors are little-endian, so `&canvas->pad` serves for cells of one byte or two. */
void nw_paint(const nw_canvas *canvas, nw_grid grid, const void *fill);

/* The map's cell at a place on the canvas, or -1. */
static inline int nw_cell_under(const nw_canvas *canvas, int32_t column, int32_t row) {
    int64_t x = canvas->left + column, y = canvas->top + row;
    return x >= 0 && x < NW_MAP_WIDTH && y >= 0 && y < NH_ROWS ? (int)(y * NW_MAP_WIDTH + x) : -1;
}
