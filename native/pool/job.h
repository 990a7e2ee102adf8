/* What one job does to its env. */
#pragma once

#include "pool/queue.h"

/* An env has no game in the copy of a pool that was made just after its fault. */
static inline bool nw_needs_reset(const nw_env *env) {
    return env->episode.result.over || env->game->status == NW_GAME_EMPTY;
}

static inline void nw_tally(nw_pool_state *state, const nw_outcome *outcome) {
    state->steps += outcome->stepped;
    state->turns += outcome->stepped ? outcome->result.turns_taken : 0;
    state->ended += outcome->result.over;
    state->began += outcome->began;
}

/* Runs the job on `lane`, and writes its frame and its outcome. */
void nw_run_job(nw_pool *pool, nw_job job, nw_lane *lane);

/* Gives a held step its ruling, on the caller's thread. Returns whether it needs a job of
 * NW_SETTLE. If there is no memory for the payment, it fails the game. */
bool nw_judge_job(nw_pool *pool, nw_job job, double reward, bool terminate);

/* Copies a start for a later job, with references to what it points to. */
void nw_keep_reset(nw_reset *kept, const nw_reset *reset);
void nw_drop_reset(nw_reset *kept);
