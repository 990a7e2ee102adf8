/* Crops and pictures: the fields that are worked out from others each time they are written. */
#pragma once

#include "state/game.h"

/* Rows of cells, of any one size. */
typedef struct {
    const void *cells;
    int32_t height, width;
    size_t cell_size;
} nw_grid;

/* Copies the window that has cell `[y, x]` at `[height / 2, width / 2]`. Cells off the grid get the
 * bytes of `fill`. */
void nw_copy_window(nw_grid grid, int64_t x, int64_t y, const void *fill, int32_t height,
                    int32_t width, void *window);

/* Writes to row `row` of those that `arrays` has. With `only_changes`, the row must hold the
 * last frame published. */
void nw_publish_windows(const nw_game *game, const nw_arrays *arrays, size_t row,
                        bool only_changes);
