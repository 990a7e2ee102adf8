/* Snapshots of an environment, and playing an episode again from its inputs. */
#include <stdlib.h>

#include "env/env.h"
#include "observe/publish.h"

struct nw_snapshot {
    nw_image *image; /* NULL after a fault */
    nw_episode episode;
};

nw_snapshot *nw_env_capture(nw_env *env) {
    nw_snapshot *snapshot = malloc(sizeof *snapshot);
    bool faulted = env->game->status == NW_GAME_FAULTED;
    if (!snapshot ||
        (!(snapshot->image = faulted ? NULL : nw_image_capture(env->game)) && !faulted)) {
        free(snapshot);
        return NULL;
    }
    snapshot->episode = env->episode;
    nw_retain(snapshot->episode.journal.pages);
    return snapshot;
}

nw_status nw_env_snapshot(nw_env *env, nw_snapshot **snapshot) {
    if (!nw_env_open(env))
        return NW_BUSY;
    nw_status status = env->game->status == NW_GAME_EMPTY  ? NW_NOT_STARTED
                       : (*snapshot = nw_env_capture(env)) ? NW_OK
                                                           : NW_NO_MEMORY;
    nw_env_close(env);
    return status;
}

static nw_status reseed(nw_env *env, const nw_seeds *seeds) {
    if (env->game->status == NW_GAME_EMPTY)
        return NW_NOT_STARTED;
    if (env->game->status == NW_GAME_FAULTED)
        return NW_EPISODE_OVER;
    if (!nw_journal_add_reseed(&env->episode.journal, seeds))
        return NW_NO_MEMORY;
    nw_game_reseed(env->game, seeds);
    env->episode.latest_seeds = *seeds;
    env->episode.latest_seeds.clock = env->game->clock;
    return NW_OK;
}

nw_status nw_env_reseed(nw_env *env, const nw_seeds *seeds) {
    if (!nw_env_open(env))
        return NW_BUSY;
    nw_status status = reseed(env, seeds);
    nw_env_close(env);
    return status;
}

nw_status nw_env_restore(nw_env *env, const nw_snapshot *snapshot, const nw_seeds *seeds,
                         const nw_arrays *arrays) {
    if (!snapshot->image)
        return NW_FAULT;
    if (!nw_env_open(env))
        return NW_BUSY;
    nw_image_restore(env->game, snapshot->image);
    nw_retain(snapshot->episode.journal.pages);
    nw_journal_clear(&env->episode.journal);
    env->episode = snapshot->episode;
    /* The limits are this env's, and may not be those under which the snapshot was taken. */
    nw_task_judge(&env->task, env->game, &env->episode.counters, &env->episode.result);
    nw_status status = seeds ? reseed(env, seeds) : NW_OK;
    if (arrays)
        env->arrays = *arrays;
    env->game->host.changes.everything = true;
    nw_env_publish(env, &env->arrays, 0, arrays);
    nw_env_close(env);
    return status;
}

void nw_snapshot_free(nw_snapshot *snapshot) {
    if (snapshot->image)
        nw_release(&snapshot->image->shared);
    nw_journal_clear(&snapshot->episode.journal);
    free(snapshot);
}

size_t nw_snapshot_size(const nw_snapshot *snapshot, bool with_levels) {
    return sizeof *snapshot + (snapshot->image ? nw_image_size(snapshot->image, with_levels) : 0);
}

nw_history nw_snapshot_history(const nw_snapshot *snapshot) {
    const nw_episode *episode = &snapshot->episode;
    return (nw_history){episode->first_seeds, episode->first_frozen_steps, episode->stream,
                        episode->journal.key_count, episode->journal.reseed_count};
}

void nw_snapshot_inputs(const nw_snapshot *snapshot, uint8_t *keys, nw_reseed *reseeds) {
    nw_journal_read(&snapshot->episode.journal, keys, reseeds);
}

void nw_snapshot_frame(const nw_snapshot *snapshot, const nw_arrays *arrays) {
    nw_publish_frame(&nw_image_state(snapshot->image)->frame, arrays, 0);
}

nw_status nw_env_replay_keys(nw_env *env, const uint8_t *keys, size_t count, double seconds,
                             size_t *played) {
    enum { KEYS_BETWEEN_CLOCK_READS = 16 };
    if (!nw_env_open(env))
        return NW_BUSY;
    double deadline = nw_seconds(CLOCK_MONOTONIC) + seconds;
    nw_status status = NW_OK;
    for (*played = 0; *played < count && status == NW_OK;) {
        status = nw_env_play(env, keys[(*played)++]);
        if (*played % KEYS_BETWEEN_CLOCK_READS == 0 && nw_seconds(CLOCK_MONOTONIC) > deadline)
            break;
    }
    nw_env_publish(env, &env->arrays, 0, false);
    nw_env_close(env);
    return status;
}
