/* The terminal that ttyrecs are drawn on. */
#pragma once

#include "base/core.h"

enum { NW_SEQUENCE_ARGUMENTS = 8 };

/* Where the next character goes, and how it looks. */
typedef struct {
    size_t row, column;
    int8_t color; /* 0 to 7, or negative for the default */
    bool bold, inverse, line_drawing;
} nw_pen;

typedef struct {
    size_t rows, cols;
    bool wraps;
    /* Row by row. `chars` and `colors` are as a frame shows them, and `sent` has the bytes that
     * were printed. */
    uint8_t *chars, *colors, *sent;
    bool *tab_stops;

    nw_pen pen, saved_pen;
    bool line_drawing_is_default;
    struct {
        uint8_t state, count;
        bool ignored;
        uint64_t arguments[NW_SEQUENCE_ARGUMENTS + 1]; /* the last takes whatever is too much */
    } sequence;
} nw_screen;

/* Both sides are at least 2. Returns false if there is no memory. */
bool nw_screen_make(nw_screen *screen, size_t rows, size_t cols, bool wraps);
void nw_screen_free(nw_screen *screen);
/* Makes it as it was when new. */
void nw_screen_renew(nw_screen *screen);
void nw_screen_write(nw_screen *screen, const uint8_t *bytes, size_t size);
