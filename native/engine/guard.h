/* Running the engine so that whatever goes wrong in it ends one game and nothing else. */
#pragma once

#include "state.h"

/* Once for the process. */
void nw_guard_start(void);
/* Puts our signal handlers back on top, if others were installed since. */
void nw_guard_renew(void);
/* The same, but checks every signal and not only the likeliest. */
void nw_guard_renew_all(void);

/* The calling thread's own lane, or NULL if there can be none. */
struct nw_lane *nw_thread_lane(void);

/* These two need the lock of the game's lane. Afterwards the game's status says if it faulted. */

/* Runs the game until it waits for a key, ends or fails. */
void nw_resume(nw_game *game);
/* Calls `function` on the game's stack, below whatever waits there. It must not wait for a key. */
void nw_call(nw_game *game, void (*function)(nw_game *, void *), void *argument);

/* These run on a game's stack. */

/* Returns to the host until the next nw_resume. */
void nw_yield(nw_game *game);
/* Gives the game up. */
_Noreturn void nw_fault(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Wraps a statement that may take one of libc's locks. */
#define NW_IN_LIBC(game, statement) do { (game)->host.in_libc++; statement; (game)->host.in_libc--; } while (0)
