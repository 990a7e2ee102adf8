#include "env/levels.h"

#include <stdlib.h>

static void destroy_level(nw_shared *level) { free(level); }

nw_level *nw_level_new(const void *code, size_t size, const char *source) {
    nw_level *level = malloc(sizeof *level + size + strlen(source) + 1);
    if (level) {
        *level = (nw_level){{1, destroy_level}, size};
        memcpy(level->bytes, code, size);
        strcpy(level->bytes + size, source);
    }
    return level;
}

void nw_level_free(nw_level *level) { nw_release((nw_shared *)level); }

const char *nw_level_source(const nw_level *level) { return level->bytes + level->size; }

void nw_level_assign(nw_level **holder, nw_level *level) {
    nw_retain((nw_shared *)level);
    nw_level_free(*holder);
    *holder = level;
}

struct nw_levels {
    nw_shared shared;
    bool by_seed;
    size_t count;
    struct {
        uint64_t core_seed;
        nw_level *level;
    } entries[];
};

static void destroy_levels(nw_shared *shared) {
    nw_levels *levels = (nw_levels *)shared;
    for (size_t i = 0; i < levels->count; i++)
        nw_level_free(levels->entries[i].level);
    free(levels);
}

nw_levels *nw_levels_new(nw_level *const *levels, const uint64_t *core_seeds, size_t count) {
    nw_levels *set = calloc(1, sizeof *set + count * sizeof *set->entries);
    if (!set)
        return NULL;
    *set = (nw_levels){{1, destroy_levels}, core_seeds != NULL, count};
    for (size_t i = 0; i < count; i++) {
        set->entries[i].core_seed = core_seeds ? core_seeds[i] : 0;
        nw_level_assign(&set->entries[i].level, levels[i]);
    }
    return set;
}

void nw_levels_free(nw_levels *levels) { nw_release((nw_shared *)levels); }

void nw_levels_assign(nw_levels **holder, nw_levels *levels) {
    nw_retain((nw_shared *)levels);
    nw_levels_free(*holder);
    *holder = levels;
}

nw_level *nw_level_for(const nw_levels *levels, uint64_t core_seed) {
    for (size_t i = 0; levels && i < levels->count; i++)
        if (!levels->by_seed || levels->entries[i].core_seed == core_seed)
            return levels->entries[i].level;
    return NULL;
}

bool nw_levels_depend_on_seed(const nw_levels *levels) { return levels && levels->by_seed; }
