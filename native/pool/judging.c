/* Steps that are held between their key and their autoreset, while the caller judges them. */
#include "pool/job.h"

void nw_pool_held(const nw_pool *pool, int64_t *ids, nw_outcome *outcomes) {
    for (int32_t id = 0; id < pool->env_count; id++)
        if (pool->env_states[id].held) {
            *ids++ = id;
            *outcomes++ = pool->outcomes[id].outcome;
        }
}

void nw_pool_release(nw_pool *pool, int32_t id) {
    pool->state.held -= pool->env_states[id].held;
    pool->env_states[id].held = false;
}

nw_status nw_pool_judge(nw_pool *pool, const int64_t *ids, int32_t count, const double *rewards,
                        const bool *terminate, nw_outcome *outcomes) {
    nw_pool_state *state = &pool->state;
    for (int32_t i = 0; i < count; i++)
        if (!pool->env_states[ids[i]].held)
            return NW_BUSY;
    state->steps = state->turns = state->ended = state->began = 0;
    for (int32_t i = 0; i < count; i++) {
        nw_judge_job(pool, pool->env_states[ids[i]].job, rewards[i], terminate[i]);
        outcomes[i] = pool->outcomes[ids[i]].outcome;
        nw_tally(state, &outcomes[i]);
        nw_pool_release(pool, ids[i]);
    }
    return NW_OK;
}
