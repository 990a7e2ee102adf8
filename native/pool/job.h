/* What one job does to its env. */
#pragma once

#include "pool/queue.h"

/* An env has no game in the copy of a pool that was made just after its fault. */
static inline bool nw_needs_reset(const nw_env *env) {
    return env->episode.result.over || env->game->status == NW_GAME_EMPTY;
}

/* Runs the job on `lane`, and writes its frame and its outcome. */
void nw_run_job(nw_pool *pool, nw_job job, nw_lane *lane);

/* Copies a start for a later job, with references to what it points to. */
void nw_keep_start(nw_start *kept, const nw_start *start);
void nw_drop_start(nw_start *kept);
