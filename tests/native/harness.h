/* What a C test needs: checks, repeatable random numbers, and an empty game to run on. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "base/address.h"
#include "base/context.h"
#include "engine/fault.h"
#include "engine/library.h"

#define CHECK(condition)                                                            \
    do {                                                                            \
        if (!(condition)) {                                                         \
            fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition); \
            exit(1);                                                                \
        }                                                                           \
    } while (0)

/* No engine is loaded. */
nw_library_facts nw_library;

static inline uint64_t draw(void) {
    static uint64_t count;
    return nw_hash(nw_hash(1, ++count), 2);
}

static inline size_t below(size_t limit) { return draw() % limit; }

static inline const void *bound(const nw_binding *bindings, const char *name) {
    for (; bindings->name; bindings++)
        if (!strcmp(bindings->name, name))
            return bindings->address;
    CHECK(!"the name is bound");
}

typedef void test(nw_game *game);

static inline void run_and_leave(void *body) {
    ((test *)body)(nw_current());
    nw_leave_stack(nw_current());
}

/* Runs `body` on the stack of a new game. It must end with a fault that mentions `fault`, or with
 * none if that is NULL. */
static inline void run(test *body, const char *fault) {
    char *slot = nw_region_map(NW_GUARD_SIZE, NW_REGION_SIZE);
    CHECK(slot);
    nw_game *game = (nw_game *)(slot + NW_STACK_TOP);
    nw_switch(&game->host.stack_pointer, nw_context_new(game, run_and_leave, body));
    CHECK(fault ? strstr(game->fault, fault) != NULL : !*game->fault);
    nw_region_unmap(slot, NW_GUARD_SIZE, NW_REGION_SIZE);
    puts("ok");
}
