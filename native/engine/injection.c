#include "engine/injection.h"

#include "engine/system.h"
#include "state.h"

static volatile bool always = true;

static int recurse(const volatile char *caller) {
    volatile char frame[512] = {*caller};
    return always ? recurse(frame) + frame[1] : 0;
}

/* Calls what the engine would reach by that name. */
static void call_import(const char *name) {
    for (const nw_binding *binding = nw_system_bindings; binding->name; binding++)
        if (!strcmp(binding->name, name))
            ((void (*)(int))binding->address)(1);
}

void nw_inject(nw_game *game) {
    nw_injection injection = game->host.injection;
    game->host.injection = 0;
    switch (injection) {
    case NW_INJECT_SEGFAULT: NH(game, doname)(NULL); break;
    case NW_INJECT_ABORT: call_import("abort"); break;
    case NW_INJECT_EXIT: call_import("exit"); break;
    case NW_INJECT_STACK_OVERFLOW: recurse(""); break;
    case NW_INJECT_FULL_HEAP: while (always) nw_malloc(4096); break;
    case NW_INJECT_ENDLESS_LOOP: while (always) NH(game, rn2)(2); break;
    }
}
