#include "env/starts.h"

#include <stdlib.h>

#include "env/seeds.h"
#include "game/game.h"

typedef struct {
    nw_shared shared;
    int32_t count;
    bool has_seeds;
    nw_start entries[];
} start_list;

struct nw_starts {
    nw_shared shared;
    start_list *list;
    double totals[]; /* of each one's weight and those before it */
};

static void destroy_list(nw_shared *shared) {
    start_list *list = (start_list *)shared;
    for (int32_t i = 0; i < list->count; i++) {
        nw_snapshot_free(list->entries[i].snapshot);
        nw_string_free(list->entries[i].lineage);
        nw_level_free(list->entries[i].level);
    }
    free(list);
}

static void destroy(nw_shared *shared) {
    nw_release(&((nw_starts *)shared)->list->shared);
    free(shared);
}

static nw_starts *weighted(start_list *list, const double *weights) {
    nw_starts *starts = malloc(sizeof *starts + list->count * sizeof *weights);
    if (!starts)
        return NULL;
    *starts = (nw_starts){{1, destroy}, list};
    nw_retain(&list->shared);
    double total = 0;
    for (int32_t i = 0; i < list->count; i++)
        starts->totals[i] = total += weights[i];
    return starts;
}

nw_starts *nw_starts_new(const nw_start *entries, const double *weights, int32_t count) {
    start_list *list = malloc(sizeof *list + count * sizeof *entries);
    if (!list)
        return NULL;
    *list = (start_list){{1, destroy_list}, count, false};
    for (int32_t i = 0; i < count; i++) {
        list->entries[i] = entries[i];
        list->has_seeds |= entries[i].has_seeds;
        nw_retain((nw_shared *)entries[i].snapshot);
        nw_retain((nw_shared *)entries[i].lineage);
        nw_retain((nw_shared *)entries[i].level);
    }
    nw_starts *starts = weighted(list, weights);
    nw_release(&list->shared);
    return starts;
}

nw_starts *nw_starts_with_weights(nw_starts *starts, const double *weights) {
    return weighted(starts->list, weights);
}

void nw_starts_free(nw_starts *starts) { nw_release((nw_shared *)starts); }

void nw_starts_assign(nw_starts **holder, nw_starts *starts) {
    nw_retain((nw_shared *)starts);
    nw_starts_free(*holder);
    *holder = starts;
}

static bool are_same(const nw_seeds *a, const nw_seeds *b) {
    return a->core == b->core && a->disp == b->disp && a->clock == b->clock &&
           a->reseed == b->reseed && a->has_lgen == b->has_lgen && a->lgen == b->lgen;
}

int32_t nw_starts_draw(const nw_starts *starts, const nw_seeds *seeds, bool keeps_seeds) {
    const start_list *list = starts->list;
    for (int32_t i = 0; keeps_seeds && list->has_seeds && i < list->count; i++)
        if (list->entries[i].has_seeds && are_same(&list->entries[i].seeds, seeds))
            return i;
    double fraction = nw_fraction_for(seeds), total = starts->totals[list->count - 1];
    int32_t low = 0, high = list->count - 1;
    while (low < high) {
        int32_t middle = (low + high) / 2;
        if (fraction < starts->totals[middle] / total)
            high = middle;
        else
            low = middle + 1;
    }
    return keeps_seeds && list->entries[low].has_seeds ? -1 : low;
}

const nw_start *nw_start_at(const nw_starts *starts, int32_t position) {
    return &starts->list->entries[position];
}

bool nw_snapshot_goes_on(const nw_snapshot *snapshot) {
    const nw_game *game = snapshot->image ? nw_image_state(snapshot->image) : NULL;
    return game && game->status == NW_GAME_PLAYING && !game->program_state.game_over;
}

bool nw_snapshot_has_keys_of(const nw_snapshot *snapshot, const nw_config *config) {
    nw_key_layout layout = nw_key_layout_of(nw_image_state(snapshot->image));
    return !memcmp(&layout, &config->key_layout, sizeof layout);
}
