/* An environment: a game, its task, the stream that seeds its episodes, and the arrays that show
 * it. */
#pragma once

#include "env/journal.h"
#include "tasks/task.h"

/* What a snapshot carries besides the game. */
typedef struct {
    nw_result result;
    uint64_t stream;
    nw_seeds first_seeds, latest_seeds;
    int64_t first_frozen_steps;
    nw_journal journal;
    nw_counters counters;
} nw_episode;

struct nw_env {
    _Alignas(NW_CACHE_LINE) nw_game *game;
    atomic_bool busy;
    bool has_next_seeds;
    nw_task task;
    nw_arrays arrays;
    nw_episode episode;
    nw_seeds next_seeds;
    const uint64_t *seed_pool;
    size_t seed_pool_size;
};

static inline bool nw_env_is_over(const nw_env *env) {
    return env->episode.result.terminated || env->episode.result.truncated;
}

/* Takes the env for this thread and enters its game. False if another thread has it. */
bool nw_env_open(nw_env *env);
void nw_env_close(nw_env *env);

/* These need the game entered, and publish nothing. */

nw_status nw_env_start_episode(nw_env *env);
nw_status nw_env_play(nw_env *env, int key);
/* NULL if there is no memory. */
nw_snapshot *nw_env_capture(nw_env *env);
/* Fills in the result's figures from the frame. */
void nw_env_report(nw_env *env);

/* Writes the frame to row `row` of `arrays`: all of it, or what changed since it was last
 * published. */
void nw_env_publish(nw_env *env, const nw_arrays *arrays, size_t row, bool whole);
