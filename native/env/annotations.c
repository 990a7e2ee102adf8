/* An agent's notes. They decide nothing, but go wherever the episode's inputs go. */
#include "env/env.h"
#include "env/snapshot.h"

/* Adds any number of bytes. If there is no memory, some of them may have been added. */
static bool append(nw_journal *journal, const void *bytes, size_t size) {
    for (size_t done = 0, piece; done < size; done += piece) {
        piece = size - done < NW_JOURNAL_PAGE ? size - done : NW_JOURNAL_PAGE;
        if (!nw_journal_add(journal, (const char *)bytes + done, piece))
            return false;
    }
    return true;
}

/* Gives the episode `made` if it is whole, and lets go of the journal that is left over. */
static nw_status adopt(nw_episode *episode, nw_journal *made, bool is_whole) {
    nw_journal_clear(is_whole ? &episode->annotations : made);
    if (is_whole)
        episode->annotations = *made;
    return is_whole ? NW_OK : NW_NO_MEMORY;
}

nw_status nw_env_annotate(nw_env *env, const char *text, uint32_t size) {
    nw_episode *episode = &env->episode;
    uint32_t header[] = {(uint32_t)nw_episode_position(episode), size};
    nw_journal longer = episode->annotations;
    nw_retain((nw_shared *)longer.pages);
    return adopt(episode, &longer,
                 append(&longer, header, sizeof header) && append(&longer, text, size));
}

nw_status nw_env_set_annotations(nw_env *env, const char *entries, size_t size) {
    nw_journal made = {0};
    return adopt(&env->episode, &made, append(&made, entries, size));
}

size_t nw_env_annotations_size(const nw_env *env) { return env->episode.annotations.size; }

size_t nw_snapshot_annotations(const nw_snapshot *snapshot, char *entries) {
    if (entries)
        nw_journal_read(&snapshot->episode.annotations, entries);
    return snapshot->episode.annotations.size;
}
