#include "env/origins.h"

#include <stdlib.h>

#include "env/seeds.h"
#include "game/game.h"

struct nw_origins {
    nw_shared shared;
    int32_t count;
    nw_origin entries[];
};

static void destroy(nw_shared *shared) {
    nw_origins *origins = (nw_origins *)shared;
    for (int32_t i = 0; i < origins->count; i++) {
        nw_snapshot_free(origins->entries[i].snapshot);
        nw_string_free(origins->entries[i].lineage);
    }
    free(origins);
}

nw_origins *nw_origins_new(const nw_origin *entries, int32_t count) {
    nw_origins *origins = malloc(sizeof *origins + count * sizeof *entries);
    if (!origins)
        return NULL;
    *origins = (nw_origins){{1, destroy}, count};
    for (int32_t i = 0; i < count; i++) {
        origins->entries[i] = entries[i];
        nw_retain((nw_shared *)entries[i].snapshot);
        nw_retain((nw_shared *)entries[i].lineage);
    }
    return origins;
}

void nw_origins_free(nw_origins *origins) { nw_release((nw_shared *)origins); }

void nw_origins_assign(nw_origins **holder, nw_origins *origins) {
    nw_retain((nw_shared *)origins);
    nw_origins_free(*holder);
    *holder = origins;
}

int32_t nw_origins_draw(const nw_origins *origins, uint64_t core_seed) {
    double fraction = nw_fraction_for(core_seed);
    int32_t low = 0, high = origins->count - 1;
    while (low < high) {
        int32_t middle = (low + high) / 2;
        if (fraction < origins->entries[middle].bound)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

const nw_origin *nw_origin_at(const nw_origins *origins, int32_t position) {
    return &origins->entries[position];
}

bool nw_snapshot_goes_on(const nw_snapshot *snapshot) {
    const nw_game *game = snapshot->image ? nw_image_state(snapshot->image) : NULL;
    return game && game->status == NW_GAME_PLAYING && !game->program_state.game_over;
}

bool nw_snapshot_has_keys_of(const nw_snapshot *snapshot, const nw_config *config) {
    nw_key_layout layout = nw_key_layout_of(nw_image_state(snapshot->image));
    return !memcmp(&layout, &config->key_layout, sizeof layout);
}
