#include "env/journal.h"

#include <stdlib.h>

struct nw_string {
    nw_shared shared;
    nw_string *earlier;
    size_t size; /* with the earlier ones */
    char chars[];
};

/* A loop, since releasing each from the next could overflow the stack. */
static void destroy(nw_shared *shared) {
    for (nw_string *last = (nw_string *)shared, *earlier; last; last = earlier) {
        earlier = last->earlier;
        free(last);
        if (earlier && atomic_fetch_sub(&earlier->shared.references, 1) != 1)
            break;
    }
}

/* Unless it fails, it takes over the reference to `earlier`. */
static nw_string *extend(nw_string *earlier, const void *bytes, size_t size) {
    nw_string *string = malloc(sizeof *string + size + 1);
    if (string) {
        *string = (nw_string){{1, destroy}, earlier, nw_string_size(earlier) + size};
        memcpy(string->chars, bytes, size);
        string->chars[size] = 0;
    }
    return string;
}

nw_string *nw_string_new(nw_string *earlier, const char *chars) {
    nw_string *string = extend(earlier, chars, strlen(chars));
    if (string)
        nw_retain((nw_shared *)earlier);
    return string;
}

void nw_string_free(nw_string *string) { nw_release((nw_shared *)string); }
size_t nw_string_size(const nw_string *string) { return string ? string->size : 0; }
const char *nw_string_chars(const nw_string *string) { return string ? string->chars : ""; }

void nw_string_read(const nw_string *string, char *chars) {
    for (; string; string = string->earlier) {
        size_t start = nw_string_size(string->earlier);
        memcpy(chars + start, string->chars, string->size - start);
    }
}

void nw_string_assign(nw_string **holder, nw_string *string) {
    nw_retain((nw_shared *)string);
    nw_string_free(*holder);
    *holder = string;
}

bool nw_journal_turn_page(nw_journal *journal) {
    nw_string *pages = extend(journal->pages, journal->recent, journal->recent_size);
    if (!pages)
        return false;
    journal->pages = pages;
    journal->recent_size = 0;
    return true;
}

void nw_journal_clear(nw_journal *journal) {
    nw_string_free(journal->pages);
    memset(journal, 0, offsetof(nw_journal, recent));
}

void nw_journal_read(const nw_journal *journal, void *entries) {
    nw_string_read(journal->pages, entries);
    if (journal->recent_size)
        memcpy((char *)entries + nw_string_size(journal->pages), journal->recent,
               journal->recent_size);
}
