/* Windows of maps that the caller has, with the hero in the middle. */
#include "observe/canvas.h"

#include "nlewrap_views.h"

/* The caller's numbers can be anything, and none this far out reaches the map. */
static int64_t limited(int64_t position) { return NW_MAX(INT32_MIN, NW_MIN(position, INT32_MAX)); }

void nw_crop(const void *maps, const int64_t *centres, size_t count, size_t cell_size,
             const void *fill, int32_t height, int32_t width, void *crops) {
    for (size_t i = 0; i < count; i++) {
        nw_grid map = {(const char *)maps + i * NW_MAP_CELLS * cell_size, NH_ROWS, NW_MAP_WIDTH,
                       cell_size};
        nw_canvas crop = {.bytes = (char *)crops + i * height * width * cell_size,
                          .left = limited(centres[2 * i]) - width / 2,
                          .top = limited(centres[2 * i + 1]) - height / 2,
                          .height = height,
                          .width = width};
        nw_paint(&crop, map, fill);
    }
}
