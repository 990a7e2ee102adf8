#include "env/journal.h"

#include <stdlib.h>

typedef struct page {
    nw_shared shared;
    struct page *earlier;
    bool ends_in_reseed;
    nw_seeds seeds;
    size_t key_count;
    uint8_t keys[];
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

static bool turn_page(nw_journal *journal, const nw_seeds *reseed) {
    page *full = malloc(sizeof *full + journal->recent_count);
    if (!full)
        return false;
    *full = (page){{1, destroy},
                   (page *)journal->pages,
                   reseed,
                   reseed ? *reseed : (nw_seeds){0},
                   journal->recent_count};
    memcpy(full->keys, journal->recent, journal->recent_count);
    journal->pages = &full->shared;
    journal->recent_count = 0;
    journal->reseed_count += full->ends_in_reseed;
    return true;
}

bool nw_journal_add_key(nw_journal *journal, uint8_t key) {
    if (journal->recent_count == NW_JOURNAL_PAGE && !turn_page(journal, NULL))
        return false;
    journal->recent[journal->recent_count++] = key;
    journal->key_count++;
    return true;
}

bool nw_journal_add_reseed(nw_journal *journal, const nw_seeds *seeds) {
    return turn_page(journal, seeds);
}

void nw_journal_clear(nw_journal *journal) {
    nw_release(journal->pages);
    memset(journal, 0, offsetof(nw_journal, recent));
}

void nw_journal_read(const nw_journal *journal, uint8_t *keys, nw_reseed *reseeds) {
    size_t position = journal->key_count - journal->recent_count, reseed = journal->reseed_count;
    memcpy(keys + position, journal->recent, journal->recent_count);
    for (const page *last = (const page *)journal->pages; last; last = last->earlier) {
        if (last->ends_in_reseed)
            reseeds[--reseed] = (nw_reseed){position, last->seeds};
        position -= last->key_count;
        memcpy(keys + position, last->keys, last->key_count);
    }
}
