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
/* Its first half, for a caller that asks the engine about the cell itself, and then undoes that. */
void nw_look_begin(nw_game *game, int cell, nw_undo *undo);
/* For after a fault; nw_look does this itself otherwise. */
void nw_look_undo(nw_game *game, nw_undo *undo);
