#include "env/snapshot.h"

#include <stdlib.h>

#include "observe/publish.h"

static void destroy(nw_shared *shared) {
    nw_snapshot *snapshot = (nw_snapshot *)shared;
    nw_release((nw_shared *)snapshot->image);
    nw_episode_clear(&snapshot->episode);
    free(snapshot);
}

nw_snapshot *nw_snapshot_capture(nw_game *game, const nw_episode *episode) {
    nw_snapshot *snapshot = malloc(sizeof *snapshot + episode->rule_memory_size);
    if (!snapshot)
        return NULL;
    bool faulted = game->status == NW_GAME_FAULTED;
    snapshot->image = faulted ? NULL : nw_image_capture(game);
    if (!snapshot->image && !faulted) {
        free(snapshot);
        return NULL;
    }
    snapshot->shared = (nw_shared){1, destroy};
    snapshot->episode.rule_memory = snapshot->rule_memory;
    nw_episode_copy(&snapshot->episode, episode);
    return snapshot;
}

nw_snapshot *nw_snapshot_share(nw_snapshot *snapshot) {
    nw_retain((nw_shared *)snapshot);
    return snapshot;
}

void nw_snapshot_free(nw_snapshot *snapshot) { nw_release((nw_shared *)snapshot); }

size_t nw_snapshot_size(const nw_snapshot *snapshot, bool with_levels) {
    return sizeof *snapshot + snapshot->episode.rule_memory_size +
           (snapshot->image ? nw_image_size(snapshot->image, with_levels) : 0);
}

const nw_task *nw_snapshot_task(const nw_snapshot *snapshot) { return &snapshot->episode.task; }

nw_history nw_snapshot_history(const nw_snapshot *snapshot) {
    const nw_episode *episode = &snapshot->episode;
    const nw_result *result = &episode->result;
    return (nw_history){
        .task = episode->first.task,
        .wizkit = episode->first.wizkit,
        .lineage = episode->first.lineage,
        .start_index = episode->first.start_drawn,
        .level = episode->first.level,
        .seeds = episode->first.seeds,
        .frozen_steps = episode->first.frozen_steps,
        .verdict = {result->end_status, result->terminated, result->truncated},
        .key_count = nw_episode_position(episode),
        .leading_room = episode->leading_keys.size,
        .change_count = episode->changes.size / sizeof(nw_change),
        .payment_count = episode->payments.size / sizeof(nw_payment),
    };
}

void nw_snapshot_inputs(const nw_snapshot *snapshot, nw_step_input *steps, nw_change *changes,
                        nw_payment *payments) {
    nw_journal_read(&snapshot->episode.steps, steps);
    nw_journal_read(&snapshot->episode.changes, changes);
    nw_journal_read(&snapshot->episode.payments, payments);
}

/* Reads the journal into `keys`, and closes the gaps that its headings leave. */
size_t nw_snapshot_leading_keys(const nw_snapshot *snapshot, uint8_t *keys, uint16_t *sizes) {
    const nw_episode *episode = &snapshot->episode;
    size_t count = 0;
    nw_key_run run;
    nw_journal_read(&episode->leading_keys, keys);
    for (size_t at = 0; at < episode->leading_keys.size; at += sizeof run + run.size) {
        memcpy(&run, keys + at, sizeof run);
        if (run.step == nw_episode_position(episode)) /* memory ran out before it was noted whole */
            break;
        memmove(keys + count, keys + at + sizeof run, run.size);
        count += sizes[run.step] = (uint16_t)run.size;
    }
    return count;
}

void nw_snapshot_frame(const nw_snapshot *snapshot, const nw_arrays *arrays) {
    nw_publish_frame(&nw_image_state(snapshot->image)->frame, arrays, 0);
}
