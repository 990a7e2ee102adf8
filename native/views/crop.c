/* Windows of maps that the caller has, with the hero in the middle. */
#include "observe/windows.h"

#include "nlewrap_views.h"

/* The caller's numbers can be anything, and none this far out reaches the map. */
static int64_t limited(int64_t position) { return NW_MAX(INT32_MIN, NW_MIN(position, INT32_MAX)); }

void nw_crop(const void *maps, const int64_t *blstats, size_t count, size_t cell_size,
             const void *fill, int32_t height, int32_t width, void *crops) {
    for (size_t i = 0; i < count; i++, blstats += NW_STAT_COUNT) {
        nw_grid map = {(const char *)maps + i * NW_MAP_CELLS * cell_size, NH_ROWS, NW_MAP_WIDTH,
                       cell_size};
        nw_copy_window(map, limited(blstats[NW_STAT_X]), limited(blstats[NW_STAT_Y]), fill, height,
                       width, (char *)crops + i * height * width * cell_size);
    }
}
