/* Windows of the map with the hero in the middle. */
#include "state/frame.h"

#include "nlewrap_views.h"

static void fill_cells(char *cells, size_t size, const void *fill, size_t cell_size) {
    memcpy(cells, fill, cell_size);
    for (size_t done = cell_size; done < size; done *= 2)
        memcpy(cells + done, cells, NW_MIN(done, size - done));
}

/* The caller's numbers can be anything, and none this far out reaches the map. */
static int64_t limited(int64_t position) { return NW_MAX(INT32_MIN, NW_MIN(position, INT32_MAX)); }

void nw_crop(const void *maps, const int64_t *blstats, size_t count, size_t cell_size,
             const void *fill, int32_t height, int32_t width, void *crops) {
    size_t crop_size = (size_t)height * width * cell_size;
    for (size_t i = 0; i < count; i++) {
        const char *map = (const char *)maps + i * NW_MAP_CELLS * cell_size;
        char *crop = (char *)crops + i * crop_size;
        int64_t left = limited(blstats[i * NW_STAT_COUNT + NW_STAT_X]) - width / 2;
        int64_t top = limited(blstats[i * NW_STAT_COUNT + NW_STAT_Y]) - height / 2;
        int64_t first_x = NW_MAX(left, 0), end_x = NW_MIN(left + width, NW_MAP_WIDTH);
        int64_t first_y = NW_MAX(top, 0), end_y = NW_MIN(top + height, NH_ROWS);
        if (end_x - first_x < width || end_y - first_y < height)
            fill_cells(crop, crop_size, fill, cell_size);
        for (int64_t y = first_y; y < end_y && first_x < end_x; y++)
            memcpy(crop + ((y - top) * width + first_x - left) * cell_size,
                   map + (y * NW_MAP_WIDTH + first_x) * cell_size, (end_x - first_x) * cell_size);
    }
}
