/* The inputs of an episode, which with its seeds are enough to play it again.
 *
 * All but the latest keys are in immutable pages, which snapshots share, so copying a journal takes
 * the same time however long the episode. */
#pragma once

#include "base/core.h"

enum { NW_JOURNAL_PAGE = 1024 };

typedef struct {
    nw_shared *pages; /* the latest, which leads to the others */
    size_t key_count, reseed_count, recent_count;
    uint8_t recent[NW_JOURNAL_PAGE];
} nw_journal;

/* These two return false if there is no memory, and change nothing then. */
bool nw_journal_add_key(nw_journal *journal, uint8_t key);
bool nw_journal_add_reseed(nw_journal *journal, const nw_seeds *seeds);

void nw_journal_clear(nw_journal *journal);
void nw_journal_read(const nw_journal *journal, uint8_t *keys, nw_reseed *reseeds);
