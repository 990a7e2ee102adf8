#include "env/episode.h"

#include <stdlib.h>

struct nw_wizkit {
    nw_shared shared;
    char wishes[];
};

static void destroy_wizkit(nw_shared *wizkit) { free(wizkit); }

nw_wizkit *nw_wizkit_new(const char *wishes) {
    nw_wizkit *wizkit = malloc(sizeof *wizkit + strlen(wishes) + 1);
    if (wizkit) {
        wizkit->shared = (nw_shared){1, destroy_wizkit};
        strcpy(wizkit->wishes, wishes);
    }
    return wizkit;
}

void nw_wizkit_free(nw_wizkit *wizkit) { nw_release((nw_shared *)wizkit); }

const char *nw_wizkit_text(const nw_wizkit *wizkit) { return wizkit ? wizkit->wishes : ""; }

void nw_wizkit_assign(nw_wizkit **holder, nw_wizkit *wizkit) {
    nw_retain((nw_shared *)wizkit);
    nw_wizkit_free(*holder);
    *holder = wizkit;
}

void nw_episode_clear(nw_episode *episode) {
    nw_journal_clear(&episode->keys);
    nw_journal_clear(&episode->changes);
    nw_journal_clear(&episode->payments);
    nw_wizkit_assign(&episode->first.wizkit, NULL);
    nw_level_assign(&episode->first.level, NULL);
}

void nw_episode_copy(nw_episode *to, const nw_episode *from) {
    double *rule_memory = to->rule_memory;
    *to = *from;
    to->rule_memory = memcpy(rule_memory, from->rule_memory, from->rule_memory_size);
    nw_retain(to->keys.pages);
    nw_retain(to->changes.pages);
    nw_retain(to->payments.pages);
    nw_retain((nw_shared *)to->first.wizkit);
    nw_retain((nw_shared *)to->first.level);
}
