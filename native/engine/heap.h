/* The engine's malloc: a heap inside the game's own memory. */
#pragma once

#include "engine/library.h"

/* Zeroed, aligned to a cache line, and never freed. */
void *nw_heap_reserve(nw_game *game, size_t size);
/* Zeroed. Runs on the game's stack, and gives the game up if its heap is full. */
void *nw_malloc(size_t size);

extern const nw_binding nw_heap_bindings[];
