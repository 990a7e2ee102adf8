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

void nw_enter_libc(nw_game *game, size_t stack) {
    uintptr_t height = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)nw_slot_of(game);
    if (height < NW_GUARD_SIZE + stack)
        nw_fault("stack overflow");
    game->host.in_libc = true;
}

void nw_leave_libc(nw_game *game) { game->host.in_libc = false; }
