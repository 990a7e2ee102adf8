/* An immutable copy of all of a game's memory, which can be put into any slot on any lane. */
#pragma once

#include "engine/lane.h"

typedef struct nw_image {
    nw_shared shared;
    const nw_game *origin; /* where the game was; only its address is used */
    size_t stack_size, capacity;
    _Alignas(NW_CACHE_LINE) char bytes[]; /* the stack, the state and the heap */
} nw_image;

/* All of these need the lock of the game's lane. */

/* NULL if there is no memory. */
nw_image *nw_image_capture(nw_game *game);
void nw_image_restore(nw_game *game, const nw_image *image);
/* Lets go of what the game shares with its images, and leaves it empty. */
void nw_game_clear(nw_game *game);
uint64_t nw_game_hash(nw_game *game);

/* Moves a game that is not resident to another lane. It needs no lock. */
void nw_game_rebase(nw_game *game, nw_lane *lane);

/* The image's copy of the game, to read plain values from. Its `host` and heap are not there. */
const nw_game *nw_image_state(const nw_image *image);
const char *nw_image_heap(const nw_image *image);
size_t nw_image_size(const nw_image *image, bool with_files);
