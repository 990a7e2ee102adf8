#include "observe/canvas.h"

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

void nw_paint(const nw_canvas *canvas, nw_grid grid, const void *fill) {
    int64_t left = canvas->left, top = canvas->top, height = canvas->height, width = canvas->width;
    char *window = canvas->bytes;
    int64_t first_x = NW_MAX(left, 0), end_x = NW_MIN(left + width, grid.width);
    int64_t first_y = NW_MAX(top, 0), end_y = NW_MIN(top + height, grid.height);
    if (end_x - first_x < width || end_y - first_y < height)
        fill_cells(window, (size_t)height * width * grid.cell_size, fill, grid.cell_size);
    for (int64_t row = first_y; row < end_y && first_x < end_x; row++)
        copy_row(window + ((row - top) * width + first_x - left) * grid.cell_size,
                 (const char *)grid.cells + (row * grid.width + first_x) * grid.cell_size,
                 (end_x - first_x) * grid.cell_size);
}
