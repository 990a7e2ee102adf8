#include "env/episode.h"

bool nw_episode_add_keys(nw_episode *episode, const uint8_t *keys, size_t size) {
    nw_key_run run = {(uint32_t)nw_episode_position(episode), (uint32_t)size};
    bool added = nw_journal_add(&episode->leading_keys, &run, sizeof run);
    for (size_t at = 0; added && at < size; at += NW_JOURNAL_PAGE)
        added =
            nw_journal_add(&episode->leading_keys, keys + at, NW_MIN(size - at, NW_JOURNAL_PAGE));
    return added;
}

void nw_episode_clear(nw_episode *episode) {
    nw_journal_clear(&episode->steps);
    episode->raw_keys_since_step = 0;
    nw_journal_clear(&episode->leading_keys);
    nw_journal_clear(&episode->changes);
    nw_journal_clear(&episode->payments);
    nw_string_assign(&episode->first.wizkit, NULL);
    nw_string_assign(&episode->first.lineage, NULL);
    nw_level_assign(&episode->first.level, NULL);
    nw_journal_clear(&episode->annotations);
}

void nw_episode_copy(nw_episode *to, const nw_episode *from) {
    double *rule_memory = to->rule_memory;
    *to = *from;
    to->rule_memory = memcpy(rule_memory, from->rule_memory, from->rule_memory_size);
    nw_retain((nw_shared *)to->steps.pages);
    nw_retain((nw_shared *)to->leading_keys.pages);
    nw_retain((nw_shared *)to->changes.pages);
    nw_retain((nw_shared *)to->payments.pages);
    nw_retain((nw_shared *)to->first.wizkit);
    nw_retain((nw_shared *)to->first.lineage);
    nw_retain((nw_shared *)to->first.level);
    nw_retain((nw_shared *)to->annotations.pages);
}
