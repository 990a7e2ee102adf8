/* Calling the engine's own routines, for the few answers that its memory does not hold plainly.
 * `question` runs on the game's stack. A fault in it leaves the game as it was. */
#pragma once

#include "state/game.h"

/* For routines that write nothing. */
void nw_ask(nw_game *game, void (*question)(nw_game *, void *), void *argument);
/* For routines that name or price what is in the hero's cell. It takes some microseconds. */
void nw_ask_and_undo(nw_game *game, void (*question)(nw_game *, void *), void *argument);
