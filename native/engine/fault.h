/* Leaving a game's stack, for a while or for good. All of these run on that stack. */
#pragma once

#include "state/game.h"

/* Returns to the host until the next nw_resume. */
void nw_yield(nw_game *game);
/* Returns to the host for good. */
_Noreturn void nw_leave_stack(nw_game *game);
/* Gives the game up. */
_Noreturn void nw_fault(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Stack that is ample for malloc, stdio and the calendar. */
enum { NW_LIBC_STACK = 64 << 10 };

/* These two go around a call that may take one of libc's locks. A game can't be given up in there,
 * since every other thread would then wait for that lock. So the watchdog waits, and a fault is the
 * whole process's. To keep the engine from causing one, read what it points to beforehand.
 *
 * Entering gives the game up unless `stack` bytes are left. It may be called on the host's stack.
 */
void nw_enter_libc(nw_game *game, size_t stack);
void nw_leave_libc(nw_game *game);

#define NW_IN_LIBC(game, statement)         \
    do {                                    \
        nw_enter_libc(game, NW_LIBC_STACK); \
        statement;                          \
        nw_leave_libc(game);                \
    } while (0)
