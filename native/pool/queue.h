/* A pool has one queue of jobs and one lane for each thread, and each env belongs to the queue of
 * the thread that ran it last. Some games cost several times what others do, for hundreds of steps,
 * and cores differ too. So an idle thread takes jobs from a busy one, and the queues even out.
 *
 * The caller alone adds to queues and takes finished envs, so nothing here takes a lock. */
#pragma once

#include "env/env.h"

/* Besides the public commands. */
enum {
    NW_PUBLISH = NW_OBSERVE + 1, /* writes the env's frame to its row, and has no outcome */
    NW_SETTLE                    /* the rest of a step that has been judged */
};

/* One word, because a thread reads it before it knows that the job is its own. */
typedef struct {
    uint64_t env : 14, row : 14, command : 3, autoreset : 2, is_joined : 1;
    uint64_t action : 29;    /* its code */
    uint64_t has_string : 1; /* in the env's extras */
} nw_job;

_Static_assert(NW_MAX_GAMES <= 1 << 14, "a job can't name every env");

typedef struct {
    _Atomic nw_job *jobs;
    nw_lane *lane;
    _Alignas(NW_CACHE_LINE) _Atomic uint32_t added;
    _Atomic uint32_t staged; /* written, but not yet announced in `added` */
    _Alignas(NW_CACHE_LINE) _Atomic uint32_t taken;
} nw_queue;

/* A thread that runs jobs. While the caller joins, it is one too, and serves the first queue. */
typedef struct {
    nw_pool *pool;
    nw_queue *queue;
    pthread_t thread;
    bool started;
    _Atomic uint32_t asleep;
    _Alignas(NW_CACHE_LINE) _Atomic uint32_t finished;
    /* The queue that it may take from, and since when that has not moved. */
    _Alignas(NW_CACHE_LINE) nw_queue *watched;
    uint32_t watched_taken;
    double watched_since;
} nw_worker;

typedef struct {
    _Alignas(NW_CACHE_LINE) nw_outcome outcome;
    uint8_t queue; /* of the thread that ran the job */
} nw_padded_outcome;

/* What only some jobs need, in pages that cost nothing until one does. */
typedef struct {
    nw_reset reset; /* it holds references until the job has run */
    nw_snapshot *faulted_episode;
    nw_kept_episode *kept; /* a list, oldest first */
    nw_episode_end end;
    nw_pressed string;
} nw_job_extras;

/* What the caller knows of an env. */
typedef struct {
    enum { NW_ENV_IDLE, NW_ENV_CHECKED, NW_ENV_SENT } state : 8;
    bool begun, held, has_old_starts, was_over;
    uint8_t queue;
    int32_t position; /* in its batch, or -1 if it is only being published */
    nw_job job;       /* its latest */
} nw_env_state;

struct nw_pool {
    nw_env **envs;
    int32_t env_count, thread_count, action_count;
    const nw_action *actions;
    uint32_t ring_mask;
    nw_queue
        *queues; /* one for each thread, then that of NW_SETTLE, which any thread serves first */
    nw_worker *workers; /* the threads, then the caller */
    nw_padded_outcome *outcomes;
    nw_kept_episode *oldest_episodes; /* taken from the envs' lists */
    nw_job_extras *extras;
    nw_arrays finals;
    bool judged, keeps_episodes, takes_commands;
    atomic_bool stopping;
    /* The first queue's own thread then sleeps, since it would only fight for the lane. */
    atomic_bool caller_serves;
    _Atomic uint32_t caller_asleep;
    _Atomic uint32_t caller_wants;       /* how many finished jobs, in all, it is waiting for */
    _Atomic uint64_t caller_wants_place; /* and how far that is in `order` */

    /* The envs in the order of receiving, as one more than each id, or 0 where there is none yet.
     * That is the batch's order if it is joined. Otherwise each takes a place as it finishes. */
    _Atomic uint32_t *order;
    _Alignas(NW_CACHE_LINE) _Atomic uint64_t placed;
    _Atomic uint32_t unsettled;

    /* These are written only while nothing is in flight. */
    _Alignas(NW_CACHE_LINE) nw_arrays arrays, copies;
    bool has_copies;
    const nw_arrays **trays;
    int32_t tray_count, tray_rows;

    /* The caller's own. */
    _Alignas(NW_CACHE_LINE) nw_env_state *env_states;
    int32_t begun_count;
    bool has_levels;
    nw_starts *starts;
    uint32_t received;
    uint64_t next_place; /* in `order`, to be received */
    unsigned process;
    nw_pool_state state;
};
