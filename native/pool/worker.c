#include "pool/worker.h"

#include "base/futex.h"
#include "engine/foresight.h"
#include "observe/publish.h"
#include "pool/job.h"

/* Taking another queue's job moves a game to this lane, which costs about two steps. That pays when
 * the queue is longer, or has been stuck for several times as long. A command is that long by
 * itself. */
enum { LONG_QUEUE = 4 };
enum { GAMES_IN_CACHE = 16 }; /* about so many fit in a core's own */
#define STUCK_SECONDS 60e-6
#define IDLE_SECONDS 3600.0

uint32_t nw_finished_in_all(const nw_pool *pool) {
    uint32_t finished = 0;
    for (int32_t i = 0; i <= pool->thread_count; i++)
        finished += pool->workers[i].finished;
    return finished;
}

bool nw_has_queued_jobs(const nw_pool *pool) {
    for (const nw_queue *queue = pool->queues; queue <= pool->queues + pool->thread_count; queue++)
        if (queue->taken != queue->added)
            return true;
    return false;
}

static nw_job job_at(const nw_pool *pool, const nw_queue *queue, uint32_t position) {
    return atomic_load_explicit(&queue->jobs[position & pool->ring_mask], memory_order_relaxed);
}

/* ---- Finding work ---- */

static bool take(const nw_pool *pool, nw_queue *queue, nw_job *job) {
    for (uint32_t taken = queue->taken; taken != queue->added;) {
        *job = job_at(pool, queue, taken);
        if (atomic_compare_exchange_weak(&queue->taken, &taken, taken + 1))
            return true;
    }
    return false;
}

static bool is_long(const nw_pool *pool, const nw_queue *queue) {
    return (int32_t)(queue->added - queue->taken) >= (pool->takes_commands ? 1 : LONG_QUEUE);
}

static bool steal(nw_worker *worker, nw_job *job) {
    const nw_pool *pool = worker->pool;
    nw_queue *watched = worker->watched;
    /* Queues are announced one by one, so jobs of its own may be a moment away. */
    if (watched && is_long(pool, watched))
        return worker->queue->staged == worker->queue->taken && take(pool, watched, job);
    if (watched && watched->taken == worker->watched_taken && watched->taken != watched->added) {
        if (nw_seconds(CLOCK_MONOTONIC) - worker->watched_since < STUCK_SECONDS ||
            !take(pool, watched, job))
            return false;
        worker->watched_taken++;
        return true;
    }
    size_t first = watched ? watched - pool->queues : worker->queue - pool->queues;
    for (int32_t i = 1; i <= pool->thread_count; i++) {
        nw_queue *queue = &pool->queues[(first + i) % pool->thread_count];
        if (queue != worker->queue && queue->taken != queue->added) {
            worker->watched = queue;
            worker->watched_taken = queue->taken;
            worker->watched_since = nw_seconds(CLOCK_MONOTONIC);
            break;
        }
    }
    return false;
}

/* A step is mostly waits for memory that the other games have pushed out of the cache. Asking early
 * for the next games' overlaps them. If those jobs go to another thread instead, no harm is done.
 */
static void prefetch_next(const nw_pool *pool, const nw_queue *queue) {
    uint32_t next = atomic_load_explicit(&queue->taken, memory_order_relaxed);
    uint32_t waiting = atomic_load_explicit(&queue->added, memory_order_acquire) - next;
    if (waiting > 0)
        nw_foresee_pointers(pool->envs[job_at(pool, queue, next).env]->game);
    if (waiting > 1)
        nw_foresee_game(pool->envs[job_at(pool, queue, next + 1).env]->game);
    for (size_t at = 0; waiting > 2 && at < offsetof(nw_env, episode.steps.recent);
         at += NW_CACHE_LINE)
        __builtin_prefetch((const char *)pool->envs[job_at(pool, queue, next + 2).env] + at, 1, 2);
}

static void take_place(nw_pool *pool, nw_job job) {
    uint64_t place = pool->placed++;
    if (pool->tray_count)
        nw_copy_row(pool->trays[place / pool->tray_rows % pool->tray_count],
                    place % pool->tray_rows, &pool->arrays, job.row);
    atomic_store_explicit(&pool->order[place & pool->ring_mask], job.env + 1, memory_order_release);
}

bool nw_settle_one(nw_worker *worker) {
    nw_pool *pool = worker->pool;
    nw_job job;
    if (!take(pool, &pool->queues[pool->thread_count], &job))
        return false;
    nw_run_job(pool, job, worker->queue->lane);
    pool->outcomes[job.env].queue = worker->queue - pool->queues;
    if (!--pool->unsettled)
        nw_wake(&pool->caller_asleep);
    return true;
}

bool nw_work(nw_worker *worker) {
    nw_pool *pool = worker->pool;
    nw_job job;
    if (NW_UNLIKELY(pool->judged) && nw_settle_one(worker))
        return true;
    if (!take(pool, worker->queue, &job) && !steal(worker, &job))
        return false;
    prefetch_next(pool, worker->queue);
    if (pool->env_count > GAMES_IN_CACHE * pool->thread_count)
        pool->envs[job.env]->game->host.foresight.cold_parts = UINT8_MAX;
    nw_run_job(pool, job, worker->queue->lane);
    pool->outcomes[job.env].queue = worker->queue - pool->queues;
    if (!job.is_joined)
        take_place(pool, job);
    worker->finished = atomic_load_explicit(&worker->finished, memory_order_relaxed) + 1;
    /* The last test reads a line of every thread's, so the one before it spares most jobs that. */
    if (pool->caller_asleep && (job.is_joined || pool->placed >= pool->caller_wants_place) &&
        (int32_t)(nw_finished_in_all(pool) - pool->caller_wants) >= 0)
        nw_wake(&pool->caller_asleep);
    return true;
}

void *nw_worker_main(void *untyped) {
    nw_worker *worker = untyped;
    nw_pool *pool = worker->pool;
    double idle_since = 0;
    while (!pool->stopping) {
        if (worker == pool->workers && pool->caller_serves) {
            worker->asleep = 1;
            if (!pool->stopping && pool->caller_serves)
                nw_sleep_on(&worker->asleep, IDLE_SECONDS);
            worker->asleep = 0;
        } else if (nw_work(worker)) {
            idle_since = 0;
        } else if (!idle_since) {
            idle_since = nw_seconds(CLOCK_MONOTONIC);
        } else if (nw_seconds(CLOCK_MONOTONIC) - idle_since < NW_SPIN_SECONDS) {
            nw_spin();
        } else {
            /* The flag goes up before the last look, so that a job added after the look finds it
             * up. */
            worker->asleep = 1;
            if (!pool->stopping && !pool->unsettled && worker->queue->taken == worker->queue->added)
                nw_sleep_on(&worker->asleep,
                            nw_has_queued_jobs(pool) ? NW_RECHECK_SECONDS : IDLE_SECONDS);
            worker->asleep = 0;
        }
    }
    return NULL;
}
