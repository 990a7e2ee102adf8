/* The stream from which an env's episodes draw their seeds. */
#pragma once

#include "base/core.h"

/* A stream that nobody chose. */
uint64_t nw_random_stream(void);
uint64_t nw_stream_for(uint64_t seed);
/* For the draw of a start: from 0 to just under 1. */
double nw_fraction_for(const nw_seeds *seeds);
/* Unless `pool_size` is 0, the core seed is one of `pool`. The other seeds follow from it, but with
 * `varies_disp` that of the display is new at each draw, however small the pool. */
nw_seeds nw_draw_seeds(uint64_t *stream, const uint64_t *pool, size_t pool_size, bool varies_disp);
