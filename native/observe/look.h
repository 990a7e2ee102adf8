/* Asking the engine to describe a cell, and then undoing all that it did. */
#pragma once

#include "state/game.h"

/* What a look may overwrite. It lives on the host's stack, so that it outlasts a fault. */
typedef struct {
    bool saved, in_progress;
    char *records; /* of what it may change in the heap */
    size_t records_size;
    char variables[offsetof(nw_game, after_look) - offsetof(nw_game, before_look)];
} nw_undo;

/* Runs on the game's stack. The game must not have run since `undo` was first used. */
void nw_look(nw_game *game, int cell, nw_undo *undo, char text[NW_TEXT_SIZE]);
/* For after a fault; nw_look does this itself otherwise. */
void nw_look_undo(nw_game *game, nw_undo *undo);

/* Everything that the description of a drawn cell depends on, hashed. Equal keys mean equal texts.
 */
typedef struct {
    uint64_t hash;
    bool steady;      /* it can change only when the cell is drawn, or the context changes */
    bool uncacheable; /* it depends on more than the hash covers */
} nw_look_key;

/* The part of every key that is the same for all cells. */
uint64_t nw_look_context(const nw_game *game);
nw_look_key nw_look_key_of(nw_game *game, uint64_t context, int cell);
