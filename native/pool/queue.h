/* A pool has one queue of jobs and one lane for each thread, and each env belongs to the queue of
 * the thread that ran it last. Some games cost several times what others do, for hundreds of steps,
 * and cores differ too. So an idle thread takes jobs from a busy one, and the queues even out.
 *
 * The caller alone adds to queues and takes from the lists of finished envs, and each list has one
 * writer, so nothing here takes a lock. */
#pragma once

#include "env/env.h"

typedef struct {
    int32_t env;
    uint8_t command, key;
    int64_t row;
} nw_job;

typedef struct {
    nw_job *jobs;
    nw_lane *lane;
    _Alignas(NW_CACHE_LINE) _Atomic uint32_t added;
    _Atomic uint32_t staged; /* written, but not yet announced in `added` */
    _Alignas(NW_CACHE_LINE) _Atomic uint32_t taken;
} nw_queue;

/* A thread that runs jobs. The caller is one too while it joins, and then serves the first queue.
 */
typedef struct {
    nw_pool *pool;
    nw_queue *queue;
    int32_t *finished_envs;
    pthread_t thread;
    bool started;
    _Atomic uint32_t asleep;
    uint32_t received;
    _Alignas(NW_CACHE_LINE) _Atomic uint32_t finished;
    /* The queue that it may take from, and since when that has not moved. */
    _Alignas(NW_CACHE_LINE) nw_queue *watched;
    uint32_t watched_taken;
    double watched_since;
} nw_worker;

typedef struct {
    _Alignas(NW_CACHE_LINE) nw_outcome outcome;
} nw_padded_outcome;

typedef struct {
    nw_snapshot *wreck;
    char cause[NW_MESSAGE_SIZE];
} nw_ending_note;

struct nw_pool {
    nw_env **envs;
    int32_t env_count, thread_count, key_count;
    uint32_t ring_mask;
    nw_queue *queues;
    nw_worker *workers; /* the threads, then the caller */
    nw_padded_outcome *outcomes;
    nw_ending_note *notes;
    atomic_bool stopping;
    atomic_bool
        caller_serves; /* the first queue, whose own thread would only fight it for the lane */
    _Atomic uint32_t caller_asleep,
        caller_wants; /* how many finished jobs, in all, it is waiting for */

    _Alignas(NW_CACHE_LINE) nw_arrays arrays, finals;
    bool whole;
    nw_autoreset autoreset;

    /* The caller's own. */
    _Alignas(NW_CACHE_LINE) uint8_t *keys;
    uint8_t *states, *queue_of; /* for each env */
    int32_t in_flight, next_to_ask;
    uint32_t received;
    pid_t process;
    nw_tally tally;
};

/* An env has no game in the copy of a pool that was made just after its fault. */
static inline bool nw_needs_reset(const nw_env *env) {
    return nw_env_is_over(env) || env->game->status == NW_GAME_EMPTY;
}
