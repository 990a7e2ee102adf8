/* Pools: many environments on many threads.
 *
 * One thread at a time may call a pool. An env is in flight from being sent until it is received,
 * and until then nothing else may touch it. */

typedef struct nw_pool nw_pool;

enum { NW_MAX_ACTIONS = 65535 };

typedef struct {
    nw_env **envs; /* which must outlive the pool */
    const bool
        *begun; /* whether each has been started. One that has, and has no game, autoresets */
    int32_t env_count, thread_count;
    const nw_action *actions; /* the table that steps choose from, which must outlive the pool */
    int32_t action_count;
    const nw_arrays *finals; /* a same-step reset first writes the last frame to its env's row */
    bool judged;             /* a step that is received is held, until nw_pool_judge */
    bool keeps_episodes;     /* every one that a step ends, for nw_pool_oldest_episode */
} nw_pool_settings;

nw_status nw_pool_new(const nw_pool_settings *settings, nw_pool **pool);
/* Waits for the jobs that have begun, and drops the rest. */
void nw_pool_free(nw_pool *pool);
/* Waits for the jobs that have begun, and ends the threads. A later call starts them again. */
void nw_pool_park(nw_pool *pool);

typedef enum {
    NW_POOL_IDLE,
    NW_POOL_JOINING,   /* a batch is in flight, and its sender meant to wait for all of it */
    NW_POOL_SENT,      /* envs are in flight, to be received as they finish */
    NW_POOL_SENT_RESET /* the same, straight after a start of every env */
} nw_pool_phase;

typedef struct {
    /* Counts over the envs that were last received. Starts are no steps. */
    int64_t steps, turns;
    int32_t ended, began;
    int32_t tray; /* the one that has exactly their rows, or -1 */

    nw_pool_phase phase;
    int32_t in_flight;
    int32_t held;      /* envs whose steps have been received, and wait to be judged */
    bool held_joined;  /* whether their batch was sent to be joined */
    int32_t culprit;   /* after an error, the position in the batch that caused it */
    uint64_t revision; /* counts the batches of steps and starts */
} nw_pool_state;

/* It stays at the same address for the pool's life. */
const nw_pool_state *nw_pool_state_of(const nw_pool *pool);

/* ---- Sending and receiving ---- */

typedef enum { NW_AUTORESET_NEXT_STEP, NW_AUTORESET_SAME_STEP, NW_AUTORESET_DISABLED } nw_autoreset;
typedef enum { NW_STEP, NW_RESET, NW_OBSERVE } nw_command;

typedef struct {
    nw_command command;
    int32_t count;
    const int64_t *ids;       /* NULL is every env in order */
    const int64_t *actions;   /* positions in the pool's table, or the four parts of each command */
    const nw_action *strings; /* or NULL. One that has keys is played in place of its action */
    const nw_reset *resets;
    nw_autoreset autoreset;
    const nw_arrays *arrays; /* the same as those of any jobs in flight */
    const nw_arrays *copies; /* or NULL. They get each row too. Only with `joining` */
    bool packed;             /* rows are in the order of `ids`, and not each env's own */
    bool show_others;        /* also brings the rows of the other envs up to date */
    bool joining;            /* nw_pool_join comes next. Nothing may be in flight */
} nw_batch;

/* What a job came to. After a same-step reset, `result` is that of the episode that ended. */
typedef struct {
    nw_result result;
    bool stepped, began;
    bool has_final;        /* it was reset in the same step */
    bool is_lost;          /* there was no memory to keep the episode that ended */
    int32_t failed_starts; /* games that this reset skipped, because NetHack failed to start them */
} nw_outcome;

/* Checks the whole batch and then queues it. */
nw_status nw_pool_send(nw_pool *pool, const nw_batch *batch);
/* Works alongside the threads until everything in flight is done, and receives it all. Unless
 * `outcomes` is NULL, it gets those of the batch that was sent to be joined, in that order. */
nw_status nw_pool_join(nw_pool *pool, nw_outcome *outcomes, double seconds);
/* Waits until `count` envs are done, and receives them. On NW_TIMED_OUT it receives none. */
nw_status nw_pool_receive(nw_pool *pool, int32_t count, int64_t *ids, nw_outcome *outcomes,
                          double seconds);

/* Trays are batches that the threads fill with a copy of each row that was sent without `joining`,
 * in the order in which they will be received. Each has `rows` rows, and they are filled in turn,
 * so there must be enough for all envs. Nothing may be in flight. The caller keeps
 * the list, and may replace a tray that it has just received. */
void nw_pool_set_trays(nw_pool *pool, const nw_arrays **trays, int32_t count, int32_t rows);

/* ---- Judging. A held env has done no autoreset. It can be looked at or started, but not stepped.
 * ---- */

/* Writes the ids of the held envs, and what their steps came to. */
void nw_pool_held(const nw_pool *pool, int64_t *ids, nw_outcome *outcomes);
/* Pays each of these held envs its reward, ends those in `terminate`, and has the threads
 * do their autoresets. */
nw_status nw_pool_judge(nw_pool *pool, const int64_t *ids, int32_t count, const double *rewards,
                        const bool *terminate, nw_outcome *outcomes);
/* Lets a held env go unjudged, once the caller has taken its step back. */
void nw_pool_release(nw_pool *pool, int32_t id);

/* ---- Envs that are not in flight ---- */

nw_status nw_pool_check_idle(nw_pool *pool, const int64_t *ids, int32_t count,
                             bool must_have_begun);
/* nw_env_set_starts for every env, from the next job that each is sent. Some may be in flight. */
void nw_pool_set_starts(nw_pool *pool, nw_starts *starts);
bool nw_pool_has_begun(const nw_pool *pool, int32_t id);
/* Of an env's latest episode that ended. */
const nw_episode_end *nw_pool_episode_end(const nw_pool *pool, int32_t id);
/* Hands over that episode, if it faulted. Otherwise, or if there was no memory, NULL. */
nw_snapshot *nw_pool_take_episode(nw_pool *pool, int32_t id);

/* ---- Episodes that have ended, in a pool that keeps them. Each stays until it is dropped. ---- */

typedef struct nw_kept_episode {
    int32_t env;
    nw_snapshot *snapshot;
    nw_result result;
    nw_episode_end end;
    struct nw_kept_episode *next;
} nw_kept_episode;

/* Adds them to the list that the next two work on, but for those of envs whose jobs may be running.
 * Between such calls, one other thread may have that list. The child of a fork has none of its
 * parent's episodes, and gets false if it has no pool. */
bool nw_pool_gather_episodes(nw_pool *pool);
/* The same one until it is dropped, or NULL. */
const nw_kept_episode *nw_pool_oldest_episode(const nw_pool *pool);
/* Does nothing unless `snapshot` is the oldest one's, so it is safe to repeat. */
void nw_pool_drop_episode(nw_pool *pool, const nw_snapshot *snapshot);
