#include "env/episode.h"

#include <stdlib.h>

struct nw_string {
    nw_shared shared;
    char chars[];
};

static void destroy_string(nw_shared *string) { free(string); }

nw_string *nw_string_new(const char *chars) {
    nw_string *string = malloc(sizeof *string + strlen(chars) + 1);
    if (string) {
        string->shared = (nw_shared){1, destroy_string};
        strcpy(string->chars, chars);
    }
    return string;
}

void nw_string_free(nw_string *string) { nw_release((nw_shared *)string); }

const char *nw_string_chars(const nw_string *string) { return string ? string->chars : ""; }

void nw_string_assign(nw_string **holder, nw_string *string) {
    nw_retain((nw_shared *)string);
    nw_string_free(*holder);
    *holder = string;
}

void nw_episode_clear(nw_episode *episode) {
    nw_journal_clear(&episode->keys);
    episode->raw_keys_since_step = 0;
    nw_journal_clear(&episode->leading_keys);
    nw_journal_clear(&episode->changes);
    nw_journal_clear(&episode->payments);
    nw_string_assign(&episode->first.wizkit, NULL);
    nw_string_assign(&episode->first.lineage, NULL);
    nw_level_assign(&episode->first.level, NULL);
}

void nw_episode_copy(nw_episode *to, const nw_episode *from) {
    double *rule_memory = to->rule_memory;
    *to = *from;
    to->rule_memory = memcpy(rule_memory, from->rule_memory, from->rule_memory_size);
    nw_retain(to->keys.pages);
    nw_retain(to->leading_keys.pages);
    nw_retain(to->changes.pages);
    nw_retain(to->payments.pages);
    nw_retain((nw_shared *)to->first.wizkit);
    nw_retain((nw_shared *)to->first.lineage);
    nw_retain((nw_shared *)to->first.level);
}
