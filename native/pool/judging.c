/* Steps that are held between their key and their autoreset, while the caller judges them. */
#include "base/futex.h"
#include "base/lock.h"
#include "pool/job.h"
#include "pool/worker.h"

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

/* The caller joins in if it did for the steps, or if a fork has left it no threads. */
static void settle_all(nw_pool *pool) {
    nw_queue *queue = &pool->queues[pool->thread_count];
    bool caller_works = pool->caller_serves || pool->process != nw_process_number;
    pool->unsettled = queue->staged - queue->added;
    queue->added = queue->staged;
    for (int32_t i = caller_works; pool->unsettled > caller_works && i < pool->thread_count; i++)
        nw_wake(&pool->workers[i].asleep);
    while (caller_works && nw_settle_one(&pool->workers[pool->thread_count]))
        continue;
    while (pool->unsettled) {
        pool->caller_asleep = 1;
        if (pool->unsettled)
            nw_sleep_on(&pool->caller_asleep, NW_RECHECK_SECONDS);
        pool->caller_asleep = 0;
    }
}

nw_status nw_pool_judge(nw_pool *pool, const int64_t *ids, int32_t count, const double *rewards,
                        const bool *terminate, nw_outcome *outcomes) {
    nw_pool_state *state = &pool->state;
    for (int32_t i = 0; i < count; i++)
        if (!pool->env_states[ids[i]].held)
            return NW_BUSY;
    state->steps = state->turns = state->ended = state->began = 0;
    for (int32_t i = 0; i < count; i++) {
        nw_queue *queue = &pool->queues[pool->thread_count];
        nw_job job = pool->env_states[ids[i]].job;
        if (nw_judge_job(pool, job, rewards[i], terminate[i])) {
            job.command = NW_SETTLE;
            queue->jobs[queue->staged++ & pool->ring_mask] = job;
        }
    }
    settle_all(pool);
    for (int32_t i = 0; i < count; i++) {
        pool->env_states[ids[i]].queue = pool->outcomes[ids[i]].queue;
        outcomes[i] = pool->outcomes[ids[i]].outcome;
        nw_tally(state, &outcomes[i]);
        nw_pool_release(pool, ids[i]);
    }
    return NW_OK;
}
