/* Leaving a game's stack, for a while or for good. All of these run on that stack. */
#pragma once

#include "state/game.h"

/* Returns to the host until the next nw_resume. */
void nw_yield(nw_game *game);
/* Returns to the host for good. */
_Noreturn void nw_leave_stack(nw_game *game);
/* Gives the game up. */
_Noreturn void nw_fault(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Wraps a statement that may take one of libc's locks. */
#define NW_IN_LIBC(game, statement) \
    do {                            \
        (game)->host.in_libc++;     \
        statement;                  \
        (game)->host.in_libc--;     \
    } while (0)
