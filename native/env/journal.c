#include "env/journal.h"

#include <stdlib.h>

typedef struct page {
    nw_shared shared;
    struct page *earlier;
    size_t size;
    uint8_t bytes[];
} page;

/* A loop, since releasing each page from the next could overflow the stack. */
static void destroy(nw_shared *shared) {
    for (page *last = (page *)shared, *earlier; last; last = earlier) {
        earlier = last->earlier;
        free(last);
        if (earlier && atomic_fetch_sub(&earlier->shared.references, 1) != 1)
            break;
    }
}

bool nw_journal_turn_page(nw_journal *journal) {
    page *full = malloc(sizeof *full + journal->recent_size);
    if (!full)
        return false;
    *full = (page){{1, destroy}, (page *)journal->pages, journal->recent_size};
    memcpy(full->bytes, journal->recent, journal->recent_size);
    journal->pages = &full->shared;
    journal->recent_size = 0;
    return true;
}

void nw_journal_clear(nw_journal *journal) {
    nw_release(journal->pages);
    memset(journal, 0, offsetof(nw_journal, recent));
}

void nw_journal_read(const nw_journal *journal, void *entries) {
    if (!journal->size)
        return;
    uint8_t *at = (uint8_t *)entries + journal->size - journal->recent_size;
    memcpy(at, journal->recent, journal->recent_size);
    for (const page *last = (const page *)journal->pages; last; last = last->earlier)
        memcpy(at -= last->size, last->bytes, last->size);
}
