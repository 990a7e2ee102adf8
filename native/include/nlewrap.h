/* All that Python sees of the native core. cffi parses this file, so it has no preprocessor lines.
 *
 * No function exits, prints or waits without a bound. One that can fail returns an nw_status. */

typedef enum {
    NW_OK,
    NW_NO_MEMORY,
    NW_NO_ADDRESSES, /* too many games, or the address range is unavailable */
    NW_BUSY,         /* another thread is using the object */
    NW_NOT_STARTED,
    NW_EPISODE_OVER,
    NW_BAD_OPTION, /* nw_env_fault or the message argument says which */
    NW_BAD_ACTION,
    NW_BAD_ENV_ID,
    NW_REPEATED_ENV_ID,
    NW_ENV_IN_FLIGHT,
    NW_FAULT, /* the engine failed; nw_env_fault says how */
    NW_TIMED_OUT,
    NW_FORKED, /* the pool had work in flight when the process forked */
    NW_NO_THREADS,
    NW_ADDRESS_LIMIT,       /* the process is at its limit of addresses or data (setrlimit) */
    NW_NO_EXECUTABLE_MEMORY /* the process may not make memory executable */
} nw_status;

/* Says why this thread has just failed to map or allocate something. Ask once, and before freeing.
 */
nw_status nw_mapping_failure(void);

enum { NW_MESSAGE_SIZE = 512, NW_MAX_GAMES = 16384, NW_MAX_THREADS = 256, NW_MAX_DATA_FILES = 256 };

/* ---- The engine ---- */

/* Loads the engine from the bytes of its library and data archive, once. Returns NULL, or what is
 * wrong. */
const char *nw_load(const void *library, size_t library_size, const void *archive,
                    size_t archive_size);
const char *nw_processor(void);
uint64_t nw_fingerprint(void);

/* ---- Observation fields ---- */

enum { NW_FIELD_COUNT = 17 };

typedef struct {
    const char *name;
    const char *dtype;
    int32_t shape[3]; /* ends at the first zero */
    int64_t low, high;
    size_t size; /* in bytes */
    bool needs_terminal;
} nw_field;

/* Where to write each field, or NULL. For a batch, each is the first of consecutive rows. */
typedef struct {
    void *field[NW_FIELD_COUNT];
} nw_arrays;

const nw_field *nw_fields(void);

/* ---- Configuration: constant, and shared by any number of games ---- */

typedef struct nw_config nw_config;

/* Each names a replaced engine routine. Without it the engine's own runs, and the game is the same.
 */
enum {
    NW_FAST_BOOT = 1,
    NW_FAST_STATUS = 2,
    NW_FAST_GLYPH_BUFFER = 4,
    NW_FAST_OVERVIEW = 8,
    NW_FAST_SILENCE = 16,
    NW_FAST_DESCRIPTIONS = 32,
    NW_FAST_MONSTER_PATHS = 64,
    NW_FAST_TEXT = 128,
    NW_FAST_ALL = 65535
};

typedef struct {
    const char *name;
    const void *bytes;
    size_t size;
} nw_data_file;

typedef struct {
    const char *base_options; /* applied first, then the rc file, then the options */
    const char *rc;
    const char *options;
    const nw_data_file *data_files; /* replace the archive "nhdat", or members of it */
    size_t data_file_count;
    bool spawn_monsters;
    bool fix_moon_phase;
    bool terminal;
    bool nle_descriptions;
    uint32_t fast_paths;
} nw_settings;

/* Tries the settings on the engine. What they point to must outlive the configuration. On
 * NW_BAD_OPTION, `message` (NW_MESSAGE_SIZE bytes) has the engine's complaint and `rc_line` its
 * line, or 0. */
nw_status nw_config_new(const nw_settings *settings, nw_config **config, char *message,
                        int32_t *rc_line);
void nw_config_free(nw_config *config);

/* ---- One environment: a game, a task and a stream of seeds ---- */

typedef struct nw_env nw_env;

typedef struct {
    uint64_t core, disp, lgen;
    int64_t clock;
    bool has_lgen, reseed;
} nw_seeds;

/* The clock that goes with a core seed by default. */
int64_t nw_clock_for(uint64_t core);

typedef enum {
    NW_TASK_RAW, /* answers no prompt and gives no reward */
    NW_TASK_BASE,
    NW_TASK_SCORE,
    NW_TASK_STAIRCASE,
    NW_TASK_STAIRCASE_PET,
    NW_TASK_ORACLE,
    NW_TASK_GOLD,
    NW_TASK_EAT,
    NW_TASK_SCOUT
} nw_task_kind;

typedef enum {
    NW_PENALTY_CONSTANT,
    NW_PENALTY_EXP,
    NW_PENALTY_SQUARE,
    NW_PENALTY_LINEAR,
    NW_PENALTY_ALWAYS
} nw_penalty;

typedef struct {
    nw_task_kind kind;
    nw_penalty penalty_mode;
    double penalty_step, penalty_time;
    int64_t max_steps, no_progress_timeout;
    bool allow_all_yn_questions, allow_all_modes;
    bool caller_judges; /* success and limits end nothing, and the caller calls nw_env_conclude */
} nw_task;

enum { NW_ABORTED = -1, NW_RUNNING = 0, NW_DEATH = 1, NW_SUCCESS = 2 };

/* What the latest step, reset or restore came to. */
typedef struct {
    double reward;
    int64_t score, turns;
    int32_t depth, end_status;
    bool terminated, truncated, ascended, faulted;
    int32_t turns_taken;
    double episode_return;
    int64_t episode_length;
} nw_result;

/* The counters of a task, which a snapshot carries. */
typedef struct {
    int64_t steps, frozen_steps, idle_steps;
    double episode_return;
    int16_t explored[16][64]; /* cells known, by dungeon and level */
} nw_counters;

/* Indexes into the engine's lists, or negative before they are chosen. */
typedef struct {
    int32_t role, race, gender, alignment;
} nw_character;

/* `config` must outlive the env. */
nw_status nw_env_new(const nw_config *config, const nw_task *task, nw_env **env);
void nw_env_free(nw_env *env);
nw_status nw_env_set_task(nw_env *env, const nw_task *task);

/* Restarts the stream from which resets draw their seeds. */
void nw_env_seed_stream(nw_env *env, uint64_t seed);
/* Puts the stream where a history had it. */
void nw_env_resume_stream(nw_env *env, uint64_t stream);
/* Limits the stream's core seeds to `pool`, which must outlive the env. */
void nw_env_set_seed_pool(nw_env *env, const uint64_t *pool, size_t count);
/* Gives the next reset its seeds, in place of the stream's. */
void nw_env_set_next_seeds(nw_env *env, const nw_seeds *seeds);
/* Wishes, one to a line, for later resets in wizard mode. The text must outlive its use. */
void nw_env_set_wizkit(nw_env *env, const char *wizkit);

/* Registers `arrays`, unless NULL, starts a game and writes its first frame whole. */
nw_status nw_env_reset(nw_env *env, const nw_arrays *arrays);
/* Presses a key, answers what the task answers, and writes what changed to the registered arrays.
 * Given `instead`, it writes the whole frame there and leaves the registered arrays out of date. */
nw_status nw_env_step(nw_env *env, int key, const nw_arrays *instead);
/* For a caller that judges: if the game has ended, goes back to the last frame of play. */
nw_status nw_env_conclude(nw_env *env);
/* Writes whole fields, computing those that are not kept. The game does not change. */
nw_status nw_env_observe(nw_env *env, const nw_arrays *arrays);
/* Writes the 80 bytes that describe one cell. */
nw_status nw_env_describe(nw_env *env, int x, int y, char *text);

/* These stay at the same address for the env's life. */
const nw_result *nw_env_result(const nw_env *env);
nw_counters *nw_env_counters(nw_env *env);
const nw_seeds *nw_env_seeds(const nw_env *env); /* the latest given to the game */
const char *nw_env_killer(const nw_env *env);
const char *nw_env_fault(const nw_env *env);

nw_character nw_env_character(const nw_env *env);
bool nw_env_in_normal_game(const nw_env *env);
int32_t nw_env_how_done(const nw_env *env); /* the engine's code for the ending, or 0 */

/* ---- Snapshots ---- */

typedef struct nw_snapshot nw_snapshot;

/* What it takes to play an episode again, besides the configuration and the inputs. */
typedef struct {
    nw_seeds seeds;
    int64_t frozen_steps; /* carried over from the episode before */
    uint64_t stream;
    size_t key_count, reseed_count;
} nw_history;

typedef struct {
    size_t position; /* the number of keys before it */
    nw_seeds seeds;
} nw_reseed;

/* After a fault, the snapshot has the history and no game, and cannot be restored. */
nw_status nw_env_snapshot(nw_env *env, nw_snapshot **snapshot);
/* The snapshot must be of the env's configuration. `seeds` and `arrays` may be NULL.
 * New seeds leave the game's clock as it is. */
nw_status nw_env_restore(nw_env *env, const nw_snapshot *snapshot, const nw_seeds *seeds,
                         const nw_arrays *arrays);
void nw_snapshot_free(nw_snapshot *snapshot);
size_t nw_snapshot_size(const nw_snapshot *snapshot, bool with_levels);
nw_history nw_snapshot_history(const nw_snapshot *snapshot);
void nw_snapshot_inputs(const nw_snapshot *snapshot, uint8_t *keys, nw_reseed *reseeds);
/* Writes the fields that the snapshot holds, which are all but the descriptions. */
void nw_snapshot_frame(const nw_snapshot *snapshot, const nw_arrays *arrays);

/* Presses keys, whatever the task makes of them, until they run out or `seconds` pass. Says how
 * many. */
nw_status nw_env_replay_keys(nw_env *env, const uint8_t *keys, size_t count, double seconds,
                             size_t *played);
nw_status nw_env_reseed(nw_env *env, const nw_seeds *seeds);

/* ---- Pools: many environments on many threads ----
 *
 * One thread at a time may call a pool. An env is in flight from being sent until it is received,
 * and until then nothing else may touch it. */

typedef struct nw_pool nw_pool;

typedef enum { NW_AUTORESET_NEXT_STEP, NW_AUTORESET_SAME_STEP, NW_AUTORESET_DISABLED } nw_autoreset;
/* The last two only write the frame. */
typedef enum { NW_STEP, NW_RESET, NW_SHOW, NW_SHOW_RESTORED } nw_command;

/* What an env's latest job came to. After a same-step reset, `result` is that of the step that
 * ended. */
typedef struct {
    nw_result result;
    bool stepped, restarted, restored;
} nw_outcome;

/* Counts over the envs that one call received. Resets are no steps. */
typedef struct {
    int64_t steps, turns;
    int32_t ended, restarted; /* the second counts restores too */
    int32_t culprit;          /* after an error, the position in the batch that caused it */
} nw_tally;

/* Action `i` presses `keys[i]`. The envs must outlive the pool. */
nw_status nw_pool_new(nw_env **envs, int32_t count, int32_t threads, const uint8_t *keys,
                      int32_t key_count, nw_pool **pool);
/* Waits for the jobs that have begun, and drops the rest. */
void nw_pool_free(nw_pool *pool);
/* Waits for the jobs that have begun, and ends the threads. A later call starts them again. */
void nw_pool_park(nw_pool *pool);

/* Says where later jobs write; nothing may be in flight. Unless `whole`, the arrays must hold each
 * env's last frame in its own row. A same-step reset first writes the ended episode's frame to its
 * row of `finals`. */
void nw_pool_aim(nw_pool *pool, const nw_arrays *arrays, bool whole, const nw_arrays *finals,
                 nw_autoreset autoreset);

/* Checks the whole batch and then queues it. NULL `ids` means every env in order, and NULL `rows`
 * means that each env writes the row of its id. `joining` says that nw_pool_join comes next. */
nw_status nw_pool_send(nw_pool *pool, nw_command command, const int64_t *ids,
                       const int64_t *actions, const int64_t *rows, int32_t count, bool joining);
/* Works alongside the threads until everything in flight is done, and receives it all. */
nw_status nw_pool_join(nw_pool *pool, double seconds);
/* nw_pool_send of a step for every env, then nw_pool_join. */
nw_status nw_pool_step(nw_pool *pool, const int64_t *actions, double seconds);
/* Waits until `count` envs are done, and receives them. On NW_TIMED_OUT it receives none. */
nw_status nw_pool_receive(nw_pool *pool, int32_t count, int64_t *ids, double seconds);
int32_t nw_pool_in_flight(const nw_pool *pool);
bool nw_pool_is_in_flight(const nw_pool *pool, int32_t id);

/* These stay at the same address for the pool's life. Outcomes are `nw_outcome_stride()` bytes
 * apart. */
const nw_tally *nw_pool_tally(const nw_pool *pool);
const nw_outcome *nw_pool_outcomes(const nw_pool *pool);
size_t nw_outcome_stride(void);
/* The killer or the fault that ended an env's latest episode. */
const char *nw_pool_cause(const nw_pool *pool, int32_t id);
/* Hands over the history of an env's episode that faulted, or NULL. */
nw_snapshot *nw_pool_take_wreck(nw_pool *pool, int32_t id);
