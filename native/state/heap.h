/* The bookkeeping of a game's heap. engine/heap.c works it. */
#pragma once

#include "base/core.h"

enum { NW_SIZE_CLASSES = 88 };

typedef struct {
    size_t used;
    uint32_t free_blocks[NW_SIZE_CLASSES]; /* the first of each class, as an offset, or 0 */
} nw_heap;
