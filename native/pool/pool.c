/* The caller's side of a pool: making it, sending jobs and receiving their outcomes. */
#include <stdlib.h>

#include "base/futex.h"
#include "base/limits.h"
#include "base/lock.h"
#include "engine/signals.h"
#include "pool/job.h"
#include "pool/worker.h"

static void *zeroed(size_t count, size_t size) {
    void *memory = aligned_alloc(NW_CACHE_LINE, NW_ROUND_UP(count * size, NW_CACHE_LINE));
    return memory ? memset(memory, 0, count * size) : NULL;
}

static bool allocate_workers(nw_pool *pool, int32_t threads) {
    size_t ring_size = (size_t)pool->ring_mask + 1;
    if (!(pool->queues = zeroed(threads + 1, sizeof *pool->queues)) ||
        !(pool->order = calloc(ring_size, sizeof *pool->order)) ||
        !(pool->workers = zeroed(threads + 1, sizeof *pool->workers)))
        return false;
    pool->thread_count = threads;
    for (int32_t i = 0; i <= threads; i++) {
        pool->workers[i].pool = pool;
        pool->workers[i].queue = &pool->queues[i % threads];
        if (!(pool->queues[i].jobs = calloc(ring_size, sizeof(nw_job))) ||
            (i < threads && !(pool->queues[i].lane = nw_lane_take())))
            return false;
    }
    return true;
}

nw_status nw_pool_new(const nw_pool_settings *settings, nw_pool **made) {
    int32_t count = settings->env_count;
    nw_pool *pool = zeroed(1, sizeof *pool);
    if (!pool)
        return nw_mapping_failure();
    *pool = (nw_pool){.env_count = count,
                      .actions = settings->actions,
                      .action_count = settings->action_count,
                      .ring_mask = (2u << (31 - __builtin_clz(count))) - 1,
                      .has_levels = settings->envs[0]->levels != NULL,
                      .finals = *settings->finals,
                      .takes_commands = settings->envs[0]->task.takes_commands,
                      .judged = settings->judged,
                      .keeps_episodes = settings->keeps_episodes,
                      .process = nw_process_number};
    if (!(pool->envs = zeroed(count, sizeof *pool->envs)) ||
        !(pool->env_states = zeroed(count, sizeof *pool->env_states)) ||
        !(pool->outcomes = zeroed(count, sizeof *pool->outcomes)) ||
        !(pool->extras = calloc(count, sizeof *pool->extras)) ||
        !allocate_workers(pool, settings->thread_count)) {
        nw_status failure = nw_mapping_failure();
        nw_pool_free(pool);
        return failure;
    }
    memcpy(pool->envs, settings->envs, count * sizeof *pool->envs);
    for (int32_t id = 0; id < count; id++) {
        /* Neighbours share a thread, so that threads write far apart. */
        pool->env_states[id].queue = id * pool->thread_count / count;
        pool->begun_count += pool->env_states[id].begun = settings->begun[id];
    }
    *made = pool;
    return NW_OK;
}

static void free_episodes(nw_kept_episode **list) {
    for (nw_kept_episode *first; (first = *list); free(first)) {
        *list = first->next;
        nw_snapshot_free(first->snapshot);
    }
}

/* Threads don't survive a fork. They are started again, unless they took work with them. */
static nw_status check_process(nw_pool *pool) {
    if (pool->process == nw_process_number)
        return NW_OK;
    for (int32_t i = 0; i < pool->thread_count; i++)
        pool->workers[i].started = pool->workers[i].asleep = false;
    if (pool->state.in_flight)
        return NW_FORKED;
    free_episodes(&pool->oldest_episodes); /* the parent saves them */
    for (int32_t id = 0; pool->keeps_episodes && id < pool->env_count; id++)
        free_episodes(&pool->extras[id].kept);
    pool->process = nw_process_number;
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
    for (int32_t i = 0; pool->queues && i <= pool->thread_count; i++) {
        free(pool->queues[i].jobs);
        if (pool->queues[i].lane)
            nw_lane_give_back(pool->queues[i].lane);
    }
    /* In the child of a fork, a thread of the parent may have been half way through these. */
    for (int32_t i = 0; pool->extras && pool->process == nw_process_number && i < pool->env_count;
         i++) {
        nw_snapshot_free(pool->extras[i].faulted_episode);
        free_episodes(&pool->extras[i].kept);
        if (pool->env_states[i].state == NW_ENV_SENT)
            nw_drop_reset(&pool->extras[i].reset);
    }
    free_episodes(&pool->oldest_episodes);
    nw_starts_free(pool->starts);
    void *blocks[] = {pool->envs,   pool->env_states, pool->outcomes, pool->extras,
                      pool->queues, pool->workers,    pool->order,    pool};
    for (size_t i = 0; i < NW_COUNT(blocks); i++)
        free(blocks[i]);
}

/* ---- Checking ---- */

/* An idle env also gets the pool's starts here, since they decide which levels it will need. */
static nw_status check_idle(nw_pool *pool, int64_t id) {
    if (id < 0 || id >= pool->env_count)
        return NW_BAD_ENV_ID;
    nw_env_state *env = &pool->env_states[id];
    if (NW_UNLIKELY(env->has_old_starts) && env->state == NW_ENV_IDLE) {
        nw_starts_assign(&pool->envs[id]->starts, pool->starts);
        env->has_old_starts = false;
    }
    switch (env->state) {
    case NW_ENV_IDLE: return NW_OK;
    case NW_ENV_CHECKED: return NW_REPEATED_ENV_ID;
    default: return NW_ENV_IN_FLIGHT;
    }
}

nw_status nw_pool_check_idle(nw_pool *pool, const int64_t *ids, int32_t count,
                             bool must_have_begun) {
    for (int32_t i = 0; i < count; i++) {
        nw_status status = check_idle(pool, ids[i]);
        if (status == NW_OK && must_have_begun && !pool->env_states[ids[i]].begun)
            status = NW_NOT_STARTED;
        if (status != NW_OK) {
            pool->state.culprit = i;
            return status;
        }
    }
    return NW_OK;
}

static int64_t id_at(const nw_batch *batch, int32_t position) {
    return batch->ids ? batch->ids[position] : position;
}

/* Returns false if the action is out of range. */
static bool code_at(const nw_pool *pool, const nw_batch *batch, int32_t position, uint32_t *code) {
    if (pool->takes_commands)
        return nw_command_code(batch->actions + NW_COMMAND_PARTS * position, code);
    *code = (uint32_t)batch->actions[position];
    return (uint64_t)batch->actions[position] < (uint64_t)pool->action_count;
}

static nw_status check_job(nw_pool *pool, const nw_batch *batch, int32_t position) {
    int64_t id = id_at(batch, position);
    nw_status status = check_idle(pool, id);
    if (status != NW_OK || batch->command != NW_STEP)
        return status;
    if (pool->env_states[id].held)
        return NW_ENV_IN_FLIGHT;
    if (!code_at(pool, batch, position, &(uint32_t){0}))
        return NW_BAD_ACTION;
    if (batch->autoreset == NW_AUTORESET_DISABLED && nw_needs_reset(pool->envs[id]))
        return NW_EPISODE_OVER;
    nw_env *env = pool->envs[id];
    if (pool->has_levels && (batch->autoreset == NW_AUTORESET_SAME_STEP || nw_needs_reset(env)) &&
        nw_env_lacks_level(env))
        return NW_NEEDS_LEVELS;
    return NW_OK;
}

/* Marks the batch's envs as checked, or none of them. */
static nw_status check_batch(nw_pool *pool, const nw_batch *batch) {
    if (batch->command == NW_STEP && pool->begun_count < pool->env_count)
        return NW_NOT_STARTED;
    for (int32_t i = 0; i < batch->count; i++) {
        nw_status status = check_job(pool, batch, i);
        if (NW_UNLIKELY(status != NW_OK)) {
            for (pool->state.culprit = i; i--;)
                pool->env_states[id_at(batch, i)].state = NW_ENV_IDLE;
            return status;
        }
        pool->env_states[id_at(batch, i)].state = NW_ENV_CHECKED;
    }
    return NW_OK;
}

/* ---- Sending ---- */

static nw_status start_threads(nw_pool *pool, int32_t first) {
    for (nw_worker *worker = pool->workers + first; worker < pool->workers + pool->thread_count;
         worker++)
        if (!worker->started &&
            !(worker->started = !nw_start_thread(&worker->thread, nw_worker_main, worker)))
            return nw_is_at_address_limit() ? NW_ADDRESS_LIMIT : NW_NO_THREADS;
    return NW_OK;
}

static void stage(nw_pool *pool, nw_job job, int32_t position) {
    nw_env_state *env = &pool->env_states[job.env];
    nw_queue *queue = &pool->queues[env->queue];
    uint32_t staged = atomic_load_explicit(&queue->staged, memory_order_relaxed);
    atomic_store_explicit(&queue->jobs[staged & pool->ring_mask], job, memory_order_relaxed);
    atomic_store_explicit(&queue->staged, staged + 1, memory_order_relaxed);
    if (job.is_joined)
        atomic_store_explicit(
            &pool->order[(pool->next_place + pool->state.in_flight) & pool->ring_mask], job.env + 1,
            memory_order_relaxed);
    env->state = NW_ENV_SENT;
    env->position = position;
    env->job = job;
    pool->state.in_flight++;
}

static void stage_job(nw_pool *pool, const nw_batch *batch, int32_t position) {
    int64_t id = id_at(batch, position);
    nw_job job = {.env = id,
                  .row = batch->packed ? position : id,
                  .command = batch->command,
                  .is_joined = batch->joining};
    if (batch->command == NW_STEP) {
        uint32_t code;
        if (code_at(pool, batch, position, &code)) /* unless another thread has changed it */
            job.action = code;
        if (NW_UNLIKELY(batch->strings) && batch->strings[position].size) {
            nw_pressed *string = &pool->extras[id].string;
            string->size = batch->strings[position].size;
            memcpy(string->keys, batch->strings[position].keys, string->size);
            job.has_string = true;
        }
        job.autoreset = batch->autoreset;
    } else if (batch->command == NW_RESET) {
        nw_pool_release(pool, id);
        nw_keep_reset(&pool->extras[id].reset, &batch->resets[position]);
        pool->begun_count += !pool->env_states[id].begun;
        pool->env_states[id].begun = true;
    }
    stage(pool, job, position);
}

/* A reset takes as long as twenty steps, and a walk can take hundreds. */
static bool may_be_long(const nw_pool *pool, const nw_batch *batch, int32_t position) {
    if (pool->env_states[id_at(batch, position)].was_over)
        return true;
    if (!pool->takes_commands || batch->command != NW_STEP)
        return false;
    int64_t verb = batch->actions[NW_COMMAND_PARTS * position];
    return verb >= NW_VERB_GO_TO && verb <= NW_VERB_REST;
}

static void stage_batch(nw_pool *pool, const nw_batch *batch) {
    /* Doing the long jobs first leaves short ones for the threads to even out with. */
    for (int32_t i = 0; batch->joining && i < batch->count; i++)
        if (may_be_long(pool, batch, i))
            stage_job(pool, batch, i);
    for (int32_t i = 0; i < batch->count; i++)
        if (pool->env_states[id_at(batch, i)].state == NW_ENV_CHECKED)
            stage_job(pool, batch, i);
    uint64_t serial = batch->arrays->serial;
    for (int32_t id = 0; batch->show_others && id < pool->env_count; id++)
        if (pool->env_states[id].state == NW_ENV_IDLE &&
            (!serial || pool->envs[id]->shown_serial != serial))
            stage(pool, (nw_job){.env = id, .row = id, .command = NW_PUBLISH, .is_joined = true},
                  -1);
}

static nw_pool_phase phase_after(const nw_pool *pool, const nw_batch *batch) {
    if (!pool->state.in_flight)
        return NW_POOL_IDLE;
    if (batch->joining)
        return NW_POOL_JOINING;
    bool resets_all = batch->command == NW_RESET && batch->count == pool->env_count;
    return resets_all ? NW_POOL_SENT_RESET : NW_POOL_SENT;
}

nw_status nw_pool_send(nw_pool *pool, const nw_batch *batch) {
    int32_t first_thread = batch->joining ? 1 : 0;
    nw_status status = check_process(pool);
    if (status != NW_OK || (status = start_threads(pool, first_thread)) != NW_OK)
        return status;
    if (pool->state.in_flight && (batch->joining || pool->state.phase == NW_POOL_JOINING))
        return NW_BUSY;
    if ((status = check_batch(pool, batch)) != NW_OK)
        return status;
    if (!pool->state.in_flight) {
        pool->arrays = *batch->arrays;
        if ((pool->has_copies = batch->copies))
            pool->copies = *batch->copies;
        pool->placed = pool->next_place = 0;
    }
    if (batch->command == NW_STEP || !batch->joining)
        pool->state.held_joined = batch->joining;
    if (pool->caller_serves != batch->joining)
        pool->caller_serves = batch->joining;
    stage_batch(pool, batch);
    pool->state.phase = phase_after(pool, batch);
    pool->state.revision += batch->command != NW_OBSERVE;
    for (int32_t i = 0; i < pool->thread_count; i++)
        pool->queues[i].added = pool->queues[i].staged;
    /* Also those with no job of their own, to take some of another's. */
    for (int32_t i = first_thread; i < pool->thread_count; i++)
        nw_wake(&pool->workers[i].asleep);
    return NW_OK;
}

/* ---- Receiving ---- */

void nw_pool_set_trays(nw_pool *pool, const nw_arrays **trays, int32_t count, int32_t rows) {
    pool->trays = trays;
    pool->tray_count = count;
    pool->tray_rows = rows;
}

static bool are_finished(const nw_pool *pool, int32_t count) {
    if ((int32_t)(nw_finished_in_all(pool) - pool->received) < count)
        return false;
    /* A thread may still be copying to an earlier place than those that have finished. */
    for (uint64_t place = pool->next_place + count; place > pool->next_place; place--)
        if (!pool->order[(place - 1) & pool->ring_mask])
            return false;
    return true;
}

static void sleep_until_finished(nw_pool *pool, int32_t count, double seconds) {
    pool->caller_wants = pool->received + count;
    pool->caller_wants_place = pool->next_place + count;
    pool->caller_asleep = 1;
    if (!are_finished(pool, count))
        nw_sleep_on(&pool->caller_asleep, seconds);
    pool->caller_asleep = 0;
}

static int32_t env_at(const nw_pool *pool, int32_t ahead) {
    return atomic_load_explicit(&pool->order[(pool->next_place + ahead) & pool->ring_mask],
                                memory_order_relaxed) -
           1;
}

/* With `ids`, the outcomes are in that order, and otherwise in the order of their batch. */
static void collect(nw_pool *pool, int32_t count, int64_t *ids, nw_outcome *outcomes) {
    enum { AHEAD = 8 }; /* each outcome comes from another core's cache */
    nw_pool_state *state = &pool->state;
    state->steps = state->turns = state->ended = state->began = 0;
    bool fills_tray = count && count == pool->tray_rows && pool->next_place % count == 0;
    state->tray = fills_tray ? (int32_t)(pool->next_place / count % pool->tray_count) : -1;
    for (int32_t got = 0; got < count; got++) {
        if (got + AHEAD < count)
            __builtin_prefetch(&pool->outcomes[env_at(pool, got + AHEAD)]);
        int32_t id = env_at(pool, got);
        atomic_store_explicit(&pool->order[(pool->next_place + got) & pool->ring_mask], 0,
                              memory_order_relaxed);
        nw_env_state *env = &pool->env_states[id];
        const nw_outcome *outcome = &pool->outcomes[id].outcome;
        nw_tally(state, outcome);
        state->held += env->held = pool->judged && (ids || env->job.command == NW_STEP);
        env->state = NW_ENV_IDLE;
        env->was_over = outcome->result.over && !outcome->has_final;
        env->queue = pool->outcomes[id].queue;
        if (ids)
            ids[got] = id;
        if (outcomes && env->position >= 0)
            outcomes[ids ? got : env->position] = *outcome;
    }
    pool->next_place += count;
    pool->received += count;
    state->in_flight -= count;
    state->phase = state->in_flight ? NW_POOL_SENT : NW_POOL_IDLE;
}

nw_status nw_pool_join(nw_pool *pool, nw_outcome *outcomes, double seconds) {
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
        if (!worked && are_finished(pool, pool->state.in_flight))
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
            sleep_until_finished(pool, pool->state.in_flight, NW_RECHECK_SECONDS);
    }
    collect(pool, pool->state.in_flight, NULL, outcomes);
    return NW_OK;
}

nw_status nw_pool_receive(nw_pool *pool, int32_t count, int64_t *ids, nw_outcome *outcomes,
                          double seconds) {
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
    collect(pool, count, ids, outcomes);
    return NW_OK;
}

void nw_pool_set_starts(nw_pool *pool, nw_starts *starts) {
    nw_starts_assign(&pool->starts, starts);
    for (int32_t id = 0; id < pool->env_count; id++)
        pool->env_states[id].has_old_starts = true;
}

const nw_pool_state *nw_pool_state_of(const nw_pool *pool) { return &pool->state; }
bool nw_pool_has_begun(const nw_pool *pool, int32_t id) { return pool->env_states[id].begun; }

const nw_episode_end *nw_pool_episode_end(const nw_pool *pool, int32_t id) {
    return &pool->extras[id].end;
}

nw_snapshot *nw_pool_take_episode(nw_pool *pool, int32_t id) {
    nw_snapshot *episode = pool->extras[id].faulted_episode;
    pool->extras[id].faulted_episode = NULL;
    return episode;
}

bool nw_pool_gather_episodes(nw_pool *pool) {
    if (check_process(pool) != NW_OK)
        return false;
    bool is_parked = true;
    for (int32_t i = 0; i < pool->thread_count; i++)
        is_parked &= !pool->workers[i].started;
    nw_kept_episode **last = &pool->oldest_episodes;
    while (*last)
        last = &(*last)->next;
    for (int32_t id = 0; id < pool->env_count; id++) {
        if (pool->env_states[id].state == NW_ENV_SENT && !is_parked)
            continue;
        for (*last = pool->extras[id].kept; *last; last = &(*last)->next)
            pool->extras[id].kept = NULL;
    }
    return true;
}

const nw_kept_episode *nw_pool_oldest_episode(const nw_pool *pool) { return pool->oldest_episodes; }

void nw_pool_drop_episode(nw_pool *pool, const nw_snapshot *snapshot) {
    nw_kept_episode *oldest = pool->oldest_episodes;
    if (oldest && oldest->snapshot == snapshot) {
        pool->oldest_episodes = oldest->next;
        oldest->next = NULL;
        free_episodes(&oldest);
    }
}
