/* The caller's side of a pool: making it, sending jobs and receiving their outcomes. */
#include <stdlib.h>
#include <unistd.h>

#include "base/futex.h"
#include "base/limits.h"
#include "engine/signals.h"
#include "pool/worker.h"

enum { IDLE, CHECKED, IN_FLIGHT };

static void *zeroed(size_t count, size_t size) {
    void *memory = aligned_alloc(NW_CACHE_LINE, NW_ROUND_UP(count * size, NW_CACHE_LINE));
    return memory ? memset(memory, 0, count * size) : NULL;
}

nw_status nw_pool_new(nw_env **envs, int32_t count, int32_t threads, const uint8_t *keys,
                      int32_t key_count, nw_pool **made) {
    nw_pool *pool = zeroed(1, sizeof *pool);
    if (!pool)
        return nw_mapping_failure();
    uint32_t ring_size = 2u << (31 - __builtin_clz(count));
    *pool = (nw_pool){.env_count = count,
                      .key_count = key_count,
                      .ring_mask = ring_size - 1,
                      .process = getpid()};
    bool allocated = (pool->envs = zeroed(count, sizeof *envs)) &&
                     (pool->keys = zeroed(key_count, 1)) && (pool->states = zeroed(count, 1)) &&
                     (pool->queue_of = zeroed(count, 1)) &&
                     (pool->outcomes = zeroed(count, sizeof *pool->outcomes)) &&
                     (pool->notes = calloc(count, sizeof *pool->notes)) &&
                     (pool->queues = zeroed(threads, sizeof *pool->queues)) &&
                     (pool->workers = zeroed(threads + 1, sizeof *pool->workers));
    pool->thread_count = allocated ? threads : 0;
    for (int32_t i = 0; allocated && i <= threads; i++) {
        nw_worker *worker = &pool->workers[i];
        worker->pool = pool;
        worker->queue = &pool->queues[i % threads];
        allocated = (worker->finished_envs = calloc(ring_size, sizeof(int32_t))) &&
                    (i == threads || ((worker->queue->jobs = calloc(ring_size, sizeof(nw_job))) &&
                                      (worker->queue->lane = nw_lane_take())));
    }
    if (!allocated) {
        nw_status failure = nw_mapping_failure();
        nw_pool_free(pool);
        return failure;
    }
    memcpy(pool->envs, envs, count * sizeof *envs);
    for (int32_t id = 0; id < count;
         id++) /* neighbours share a thread, so that threads write far apart */
        pool->queue_of[id] = id * threads / count;
    memcpy(pool->keys, keys, key_count);
    *made = pool;
    return NW_OK;
}

/* Threads don't survive a fork. They are started again, unless they took work with them. */
static nw_status check_process(nw_pool *pool) {
    if (pool->process == getpid())
        return NW_OK;
    for (int32_t i = 0; i < pool->thread_count; i++)
        pool->workers[i].started = pool->workers[i].asleep = false;
    if (pool->in_flight)
        return NW_FORKED;
    pool->process = getpid();
    return NW_OK;
}

void nw_pool_park(nw_pool *pool) {
    check_process(pool);
    pool->stopping = true;
    for (int32_t i = 0; i < pool->thread_count; i++)
        nw_wake(&pool->workers[i].asleep);
    for (int32_t i = 0; i < pool->thread_count; i++) {
        if (pool->workers[i].started)
            pthread_join(pool->workers[i].thread, NULL);
        pool->workers[i].started = false;
    }
    pool->stopping = false;
}

void nw_pool_free(nw_pool *pool) {
    nw_pool_park(pool);
    for (int32_t i = 0; i < pool->thread_count; i++) {
        free(pool->queues[i].jobs);
        if (pool->queues[i].lane)
            nw_lane_give_back(pool->queues[i].lane);
    }
    for (int32_t i = 0; pool->workers && i <= pool->thread_count; i++)
        free(pool->workers[i].finished_envs);
    for (int32_t i = 0; pool->notes && i < pool->env_count; i++)
        if (pool->notes[i].wreck)
            nw_snapshot_free(pool->notes[i].wreck);
    void *blocks[] = {pool->envs,     pool->keys,     pool->states,
                      pool->queue_of, pool->outcomes, pool->notes,
                      pool->queues,   pool->workers,  pool};
    for (size_t i = 0; i < NW_COUNT(blocks); i++)
        free(blocks[i]);
}

void nw_pool_aim(nw_pool *pool, const nw_arrays *arrays, bool whole, const nw_arrays *finals,
                 nw_autoreset autoreset) {
    pool->arrays = *arrays;
    pool->finals = *finals;
    pool->whole = whole;
    pool->autoreset = autoreset;
}

/* ---- Sending ---- */

static nw_status check_job(nw_pool *pool, nw_command command, int64_t id, const int64_t *action) {
    if (id < 0 || id >= pool->env_count)
        return NW_BAD_ENV_ID;
    if (pool->states[id] != IDLE)
        return pool->states[id] == CHECKED ? NW_REPEATED_ENV_ID : NW_ENV_IN_FLIGHT;
    if (command == NW_STEP && (*action < 0 || *action >= pool->key_count))
        return NW_BAD_ACTION;
    if (command == NW_STEP && pool->autoreset == NW_AUTORESET_DISABLED &&
        nw_needs_reset(pool->envs[id]))
        return NW_EPISODE_OVER;
    pool->states[id] = CHECKED;
    return NW_OK;
}

static nw_status start_threads(nw_pool *pool, int32_t first) {
    for (nw_worker *worker = pool->workers + first; worker < pool->workers + pool->thread_count;
         worker++)
        if (!worker->started &&
            !(worker->started = !nw_start_thread(&worker->thread, nw_worker_main, worker)))
            return nw_is_at_address_limit() ? NW_ADDRESS_LIMIT : NW_NO_THREADS;
    return NW_OK;
}

nw_status nw_pool_send(nw_pool *pool, nw_command command, const int64_t *ids,
                       const int64_t *actions, const int64_t *rows, int32_t count, bool joining) {
    int32_t first_thread = joining ? 1 : 0;
    nw_status status = check_process(pool);
    if (status == NW_OK)
        status = start_threads(pool, first_thread);
    for (int32_t i = 0; i < count && status == NW_OK; i++)
        if ((status = check_job(pool, command, ids ? ids[i] : i, actions ? actions + i : NULL)) !=
            NW_OK)
            for (pool->tally.culprit = i; i--;)
                pool->states[ids ? ids[i] : i] = IDLE;
    if (status != NW_OK)
        return status;
    if (pool->caller_serves != joining)
        pool->caller_serves = joining;
    for (int32_t i = 0; i < count; i++) {
        int32_t id = ids ? ids[i] : i;
        nw_queue *queue = &pool->queues[pool->queue_of[id]];
        uint32_t staged = atomic_load_explicit(&queue->staged, memory_order_relaxed);
        queue->jobs[staged & pool->ring_mask] = (nw_job){
            id, command, command == NW_STEP ? pool->keys[actions[i]] : 0, rows ? rows[i] : id};
        atomic_store_explicit(&queue->staged, staged + 1, memory_order_relaxed);
        pool->states[id] = IN_FLIGHT;
    }
    pool->in_flight += count;
    for (int32_t i = 0; i < pool->thread_count; i++)
        pool->queues[i].added = pool->queues[i].staged;
    /* Also those with no job of their own, to take some of another's. */
    for (int32_t i = first_thread; i < pool->thread_count; i++)
        nw_wake(&pool->workers[i].asleep);
    return NW_OK;
}

/* ---- Receiving ---- */

static bool are_finished(const nw_pool *pool, int32_t count) {
    return (int32_t)(nw_finished_in_all(pool) - pool->received) >= count;
}

static void sleep_until_finished(nw_pool *pool, int32_t count, double seconds) {
    pool->caller_wants = pool->received + count;
    pool->caller_asleep = 1;
    if (!are_finished(pool, count))
        nw_sleep_on(&pool->caller_asleep, seconds);
    pool->caller_asleep = 0;
}

/* Takes the oldest of each worker in turn, so that no env is passed over for long. */
static void collect(nw_pool *pool, int32_t count, int64_t *ids) {
    nw_tally tally = {0};
    for (int32_t got = 0; got < count;) {
        nw_worker *worker = &pool->workers[pool->next_to_ask];
        pool->next_to_ask = pool->next_to_ask == pool->thread_count ? 0 : pool->next_to_ask + 1;
        if (worker->received == worker->finished)
            continue;
        int32_t id = worker->finished_envs[worker->received++ & pool->ring_mask];
        const nw_outcome *outcome = &pool->outcomes[id].outcome;
        tally.steps += outcome->stepped;
        tally.turns += outcome->stepped ? outcome->result.turns_taken : 0;
        tally.ended += outcome->result.terminated || outcome->result.truncated;
        tally.restarted += outcome->restarted || outcome->restored;
        pool->states[id] = IDLE;
        pool->queue_of[id] = worker->queue - pool->queues;
        if (ids)
            ids[got] = id;
        got++;
    }
    pool->received += count;
    pool->in_flight -= count;
    pool->tally = tally;
}

nw_status nw_pool_join(nw_pool *pool, double seconds) {
    enum { JOBS_BETWEEN_CLOCK_READS = 16 };
    nw_status status = check_process(pool);
    if (status != NW_OK)
        return status;
    nw_worker *caller = &pool->workers[pool->thread_count];
    double deadline = nw_seconds(CLOCK_MONOTONIC) + seconds, idle_since = 0;
    for (unsigned jobs = 0;;) {
        bool worked = nw_work(caller);
        if (worked)
            idle_since = 0;
        if (worked && ++jobs % JOBS_BETWEEN_CLOCK_READS)
            continue;
        if (!worked && are_finished(pool, pool->in_flight))
            break;
        double now = nw_seconds(CLOCK_MONOTONIC);
        if (now > deadline)
            return NW_TIMED_OUT;
        if (worked)
            continue;
        if (!idle_since)
            idle_since = now;
        if (now - idle_since < NW_SPIN_SECONDS)
            nw_spin();
        else
            sleep_until_finished(pool, pool->in_flight, NW_PATROL_SECONDS);
    }
    collect(pool, pool->in_flight, NULL);
    return NW_OK;
}

nw_status nw_pool_step(nw_pool *pool, const int64_t *actions, double seconds) {
    nw_status status = nw_pool_send(pool, NW_STEP, NULL, actions, NULL, pool->env_count, true);
    return status == NW_OK ? nw_pool_join(pool, seconds) : status;
}

nw_status nw_pool_receive(nw_pool *pool, int32_t count, int64_t *ids, double seconds) {
    nw_status status = check_process(pool);
    if (status != NW_OK || (status = start_threads(pool, 0)) != NW_OK)
        return status;
    if (pool->caller_serves) { /* a join was interrupted */
        pool->caller_serves = false;
        nw_wake(&pool->workers[0].asleep);
    }
    for (double deadline = nw_seconds(CLOCK_MONOTONIC) + seconds; !are_finished(pool, count);) {
        double left = deadline - nw_seconds(CLOCK_MONOTONIC);
        if (left <= 0)
            return NW_TIMED_OUT;
        sleep_until_finished(pool, count, left);
    }
    collect(pool, count, ids);
    return NW_OK;
}

int32_t nw_pool_in_flight(const nw_pool *pool) { return pool->in_flight; }
bool nw_pool_is_in_flight(const nw_pool *pool, int32_t id) { return pool->states[id] == IN_FLIGHT; }
const nw_tally *nw_pool_tally(const nw_pool *pool) { return &pool->tally; }
const nw_outcome *nw_pool_outcomes(const nw_pool *pool) { return &pool->outcomes->outcome; }
size_t nw_outcome_stride(void) { return sizeof(nw_padded_outcome); }
const char *nw_pool_cause(const nw_pool *pool, int32_t id) { return pool->notes[id].cause; }

nw_snapshot *nw_pool_take_wreck(nw_pool *pool, int32_t id) {
    nw_snapshot *wreck = pool->notes[id].wreck;
    pool->notes[id].wreck = NULL;
    return wreck;
}
