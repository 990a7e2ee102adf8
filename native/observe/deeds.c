#include "observe/deeds.h"

#include <stdlib.h>

#include "engine/fault.h"
#include "state/hero.h"

/* The visits on every level that the hero has left. Snapshots share it, so it is never changed. */
typedef struct {
    nw_shared shared;
    size_t count;
    struct level_visits {
        nh_level_id where;
        uint8_t visits[NW_MAP_CELLS];
    } levels[];
} archive;

static void destroy(nw_shared *shared) { free(shared); }

static size_t place_in(const archive *levels, nh_level_id where) {
    size_t place = 0;
    while (place < levels->count && !nh_same_level(levels->levels[place].where, where))
        place++;
    return place;
}

static void change_level(nw_game *game) {
    static const archive none;
    nw_shared **shared = &game->shared[NW_SHARED_VISITS];
    const archive *old = *shared ? (const archive *)*shared : &none;
    size_t left = place_in(old, game->deeds.where), count = NW_MAX(old->count, left + 1);
    archive *new;
    NW_IN_LIBC(game, new = malloc(sizeof *new + count * sizeof *new->levels));
    if (!new)
        nw_fault("there is no memory to leave the level");
    *new = (archive){{1, destroy}, count};
    for (size_t i = 0; i < old->count; i++)
        new->levels[i] = old->levels[i];
    new->levels[left].where = game->deeds.where;
    for (int cell = 0; cell < NW_MAP_CELLS; cell++)
        new->levels[left].visits[cell] = game->visits[cell];
    NW_IN_LIBC(game, nw_release(*shared); *shared = &new->shared);

    size_t entered = place_in(new, game->u.where);
    for (int cell = 0; cell < NW_MAP_CELLS; cell++)
        game->visits[cell] = entered < count ? new->levels[entered].visits[cell] : 0;
}

void nw_count_new_visit(nw_game *game) {
    nw_deeds *deeds = &game->deeds;
    /* Between levels the hero has the new one's number and the old one's place. */
    if (game->u.x <= 0 || game->shared[NW_SHARED_LEVEL_LEFT] || game->u.situation & NH_SWALLOWED)
        return;
    if (NW_UNLIKELY(!nh_same_level(deeds->where, game->u.where)) && deeds->at.x)
        change_level(game);
    deeds->where = game->u.where;
    deeds->at = (nh_coord){game->u.x, game->u.y};
    unsigned cell = nw_cell_at(game->u.x, game->u.y);
    if (cell < NW_MAP_CELLS)
        game->visits[cell] += game->visits[cell] < UINT8_MAX;
}

/* The engine also asks when nobody prays, for enlightenment. */
static int8_t note_prayer(int8_t is_praying) {
    nw_game *game = nw_current();
    if (is_praying) {
        game->deeds.prayers++;
        game->deeds.last_prayer = (int32_t)NW_MIN(game->moves, INT32_MAX);
    }
    return NH(game, can_pray)(is_praying);
}

static nw_game *discovering(void) {
    nw_current()->deeds.discoveries++;
    return nw_current();
}

static void note_discovery(int kind, int8_t is_known, int8_t is_credited) {
    NH(discovering(), discover_object)(kind, is_known, is_credited);
}

static void note_forgetting(int kind) { NH(discovering(), undiscover_object)(kind); }

const nw_binding nw_deed_bindings[] = {
    {"can_pray", note_prayer},
    {"discover_object", note_discovery},
    {"undiscover_object", note_forgetting},
    {0},
};
