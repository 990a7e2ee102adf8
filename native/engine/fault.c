#include "engine/fault.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/context.h"

void nw_yield(nw_game *game) { nw_switch(&game->stack_pointer, game->host.stack_pointer); }

void nw_leave_stack(nw_game *game) {
    void *never_resumed;
    nw_switch(&never_resumed, game->host.stack_pointer);
    __builtin_unreachable();
}

void nw_fault(const char *format, ...) {
    nw_game *game = nw_current();
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(game->fault, sizeof game->fault, format, arguments);
    va_end(arguments);
    game->status = NW_GAME_FAULTED;
    nw_leave_stack(game);
}
