#include "env/starts.h"

#include <stdlib.h>

#include "env/seeds.h"
#include "game/game.h"

struct nw_starts {
    nw_shared shared;
    int32_t count;
    nw_start entries[];
};

static void destroy(nw_shared *shared) {
    nw_starts *starts = (nw_starts *)shared;
    for (int32_t i = 0; i < starts->count; i++) {
        nw_snapshot_free(starts->entries[i].snapshot);
        nw_string_free(starts->entries[i].lineage);
    }
    free(starts);
}

nw_starts *nw_starts_new(const nw_start *entries, int32_t count) {
    nw_starts *starts = malloc(sizeof *starts + count * sizeof *entries);
    if (!starts)
        return NULL;
    *starts = (nw_starts){{1, destroy}, count};
    for (int32_t i = 0; i < count; i++) {
        starts->entries[i] = entries[i];
        nw_retain((nw_shared *)entries[i].snapshot);
        nw_retain((nw_shared *)entries[i].lineage);
    }
    return starts;
}

void nw_starts_free(nw_starts *starts) { nw_release((nw_shared *)starts); }

void nw_starts_assign(nw_starts **holder, nw_starts *starts) {
    nw_retain((nw_shared *)starts);
    nw_starts_free(*holder);
    *holder = starts;
}

int32_t nw_starts_draw(const nw_starts *starts, const nw_seeds *seeds) {
    double fraction = nw_fraction_for(seeds);
    int32_t low = 0, high = starts->count - 1;
    while (low < high) {
        int32_t middle = (low + high) / 2;
        if (fraction < starts->entries[middle].bound)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

const nw_start *nw_start_at(const nw_starts *starts, int32_t position) {
    return &starts->entries[position];
}

bool nw_snapshot_goes_on(const nw_snapshot *snapshot) {
    const nw_game *game = snapshot->image ? nw_image_state(snapshot->image) : NULL;
    return game && game->status == NW_GAME_PLAYING && !game->program_state.game_over;
}

bool nw_snapshot_has_keys_of(const nw_snapshot *snapshot, const nw_config *config) {
    nw_key_layout layout = nw_key_layout_of(nw_image_state(snapshot->image));
    return !memcmp(&layout, &config->key_layout, sizeof layout);
}
