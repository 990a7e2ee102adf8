/* Running the engine so that whatever goes wrong in it ends one game and nothing else. */
#pragma once

#include "state/game.h"

/* Once for the process. */
void nw_prepare_process(void);
/* The calling thread's own lane, or NULL if there can be none. */
struct nw_lane *nw_thread_lane(void);

/* These two need the lock of the game's lane. Afterwards the game's status says if it faulted. */

/* Runs the game until it waits for a key, ends or fails. */
void nw_resume(nw_game *game);
/* Calls `function` on the game's stack, below whatever waits there. It must not wait for a key. */
void nw_call(nw_game *game, void (*function)(nw_game *, void *), void *argument);
