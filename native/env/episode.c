#include "env/episode.h"

#include <stdlib.h>

struct nw_string {
    nw_shared shared;
    nw_string *earlier;
    size_t size; /* with the earlier ones */
    char chars[];
};

/* A loop, since releasing each from the next could overflow the stack. */
static void destroy_string(nw_shared *shared) {
    for (nw_string *last = (nw_string *)shared, *earlier; last; last = earlier) {
        earlier = last->earlier;
        free(last);
        if (earlier && atomic_fetch_sub(&earlier->shared.references, 1) != 1)
            break;
    }
}

nw_string *nw_string_new(nw_string *earlier, const char *chars) {
    nw_string *string = malloc(sizeof *string + strlen(chars) + 1);
    if (string) {
        *string =
            (nw_string){{1, destroy_string}, earlier, nw_string_size(earlier) + strlen(chars)};
        nw_retain((nw_shared *)earlier);
        strcpy(string->chars, chars);
    }
    return string;
}

size_t nw_string_size(const nw_string *string) { return string ? string->size : 0; }

void nw_string_read(const nw_string *string, char *chars) {
    for (; string; string = string->earlier)
        memcpy(chars + nw_string_size(string->earlier), string->chars, strlen(string->chars));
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
