#include "host/injection.h"

#include "engine/fault.h"
#include "engine/heap.h"
#include "host/repairs.h"
#include "host/system.h"

static volatile bool always = true;

static int recurse(const volatile char *caller) {
    volatile char frame[512] = {*caller};
    return always ? recurse(frame) + frame[1] : 0;
}

/* What the engine would reach by that name. */
static const void *import(const char *name) {
    const nw_binding *binding = nw_system_bindings;
    while (strcmp(binding->name, name))
        binding++;
    return binding->address;
}

static void call_import(const char *name) { ((void (*)(int))import(name))(1); }

/* Its frames are smaller than libc's, so the stack would run out in there. */
static int recurse_through_calendar(struct tm *(*calendar)(const time_t *)) {
    volatile int year = calendar(&(time_t){0})->tm_year;
    return always ? recurse_through_calendar(calendar) + year : 0;
}

/* Gives the first shopkeeper a bill, and puts the hero's first item on the second's. Returns that
 * line. */
static const nh_bill_line *open_two_bills(nw_game *game) {
    int count = 0;
    for (nh_monster *keeper = game->level.all_monsters; keeper; keeper = keeper->next)
        if (keeper->manner & NH_MONSTER_SHOPKEEPER) {
            nh_shop *shop = keeper->extra->shop;
            shop->bill = shop->own_bill;
            shop->bill_length = 1;
            shop->bill->object_id = count ? game->invent->id : 0;
            if (count++)
                return shop->bill;
        }
    nw_fault("there are not two shopkeepers here");
}

static nh_room *abandoned_shop(void) {
    nh_room *shop = nw_malloc(sizeof *shop);
    shop->resident = nw_malloc(sizeof *shop->resident);
    return shop;
}

static void try_shop_repairs(nw_game *game) {
    enum { NEW_PRICE = 77 };
    const nh_bill_line *line = open_two_bills(game);
    nw_reprice(game->invent, NEW_PRICE);
    if (line->price != NEW_PRICE || nw_is_shop_tended(abandoned_shop()))
        nw_fault("a repair gave the wrong answer");
}

void nw_inject(nw_game *game) {
    nw_injection injection = game->host.injection;
    game->host.injection = 0;
    switch (injection) {
    case NW_INJECT_SEGFAULT: NH(game, doname)(NULL); break;
    case NW_INJECT_ABORT: call_import("abort"); break;
    case NW_INJECT_EXIT: call_import("exit"); break;
    case NW_INJECT_STACK_OVERFLOW: recurse(""); break;
    case NW_INJECT_FULL_HEAP:
        while (always)
            nw_malloc(4096);
        break;
    case NW_INJECT_ENDLESS_LOOP:
        while (always)
            NH(game, rn2)(2);
        break;
    case NW_INJECT_SECOND_BILL:
        open_two_bills(game);
        NH(game, alter_cost)(game->invent, 1);
        break;
    case NW_INJECT_LOST_SHOPKEEPER: NH(game, tended_shop)(abandoned_shop()); break;
    case NW_INJECT_REPAIRED_SHOPS: try_shop_repairs(game); break;
    case NW_INJECT_OVERFLOW_NEAR_LIBC: recurse_through_calendar(import("localtime")); break;
    case NW_INJECT_FAULT_IN_LIBC: NW_IN_LIBC(game, NH(game, doname)(NULL)); break;
    }
}
