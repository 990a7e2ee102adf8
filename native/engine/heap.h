/* The engine's malloc: a heap inside the game's own memory. */
#pragma once

#include "engine/library.h"

enum { NW_SIZE_CLASSES = 88 };

typedef struct {
    size_t used;
    uint32_t free_blocks[NW_SIZE_CLASSES]; /* the first of each class, as an offset, or 0 */
} nw_heap;

/* Zeroed, aligned to a cache line, and never freed. */
void *nw_heap_reserve(nw_game *game, size_t size);
/* Zeroed. Runs on the game's stack, and gives the game up if its heap is full. */
void *nw_malloc(size_t size);

extern const nw_binding nw_heap_bindings[];
