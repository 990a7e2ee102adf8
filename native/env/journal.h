/* A log that only grows, for one kind of an episode's inputs, and the strings that it is made of.
 *
 * All but its latest bytes are in an immutable string, which snapshots share, so copying a journal
 * takes the same time however long the episode. */
#pragma once

#include "base/core.h"

/* Those that come after any earlier string's, or "" for NULL. */
const char *nw_string_chars(const nw_string *string);
/* Makes `*holder` a reference to `string`. Either may be NULL. */
void nw_string_assign(nw_string **holder, nw_string *string);

enum { NW_JOURNAL_PAGE = 488 };

typedef struct {
    nw_string *pages;
    size_t size, recent_size;
    uint8_t recent[NW_JOURNAL_PAGE];
} nw_journal;

bool nw_journal_turn_page(nw_journal *journal);

/* `size` is at most a page. Returns false if there is no memory, and changes nothing then. */
static inline bool nw_journal_add(nw_journal *journal, const void *entry, size_t size) {
    if (NW_UNLIKELY(journal->recent_size + size > NW_JOURNAL_PAGE) &&
        !nw_journal_turn_page(journal))
        return false;
    memcpy(journal->recent + journal->recent_size, entry, size);
    journal->recent_size += size;
    journal->size += size;
    return true;
}

void nw_journal_clear(nw_journal *journal);
/* Copies all `size` bytes. */
void nw_journal_read(const nw_journal *journal, void *entries);
