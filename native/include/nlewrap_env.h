/* One environment: a game, a task, the limits of an episode and a stream of seeds.
 *
 * Each call takes effect whole or not at all, and keeps no pointer to the caller's arrays. One
 * thread at a time may call an env, which the caller sees to. */

typedef struct nw_env nw_env;
typedef struct nw_snapshot nw_snapshot;
typedef struct nw_rules nw_rules;
typedef struct nw_level nw_level;
typedef struct nw_levels nw_levels;
typedef struct nw_starts nw_starts;

/* ---- Tasks and limits ---- */

typedef enum {
    NW_PENALTY_CONSTANT,
    NW_PENALTY_EXP,
    NW_PENALTY_SQUARE,
    NW_PENALTY_LINEAR,
    NW_PENALTY_ALWAYS
} nw_penalty;

/* What a task has besides its rules. */
typedef struct {
    bool is_raw;              /* it answers no prompt and has no time penalty */
    bool penalises_only_play; /* the step that ends the game leaves the run of frozen steps alone */
    bool unlocks_doors;       /* applying beside a closed door first opens it with a carried key */
    nw_penalty penalty_mode;
    double penalty_step, penalty_time;
    bool allow_all_yn_questions, allow_all_modes;
    /* Steps earn nothing, and only the game's end or a fault ends the episode. The caller follows
     * each step with nw_env_pay and nw_env_conclude. */
    bool judged_in_python;
    bool answered_in_python; /* it presses no key of its own, so the caller does, as raw keys */
    /* For old replays: while the map of the level before is still on show, the term `underfoot`
     * reads the new one. */
    bool feels_next_level;
    bool takes_commands; /* in place of keys. It then answers only what commands do */
} nw_task;

typedef struct {
    int64_t max_episode_steps, no_progress_timeout;
    bool may_overrun; /* steps go on after the first of these, and each is truncated */
} nw_limits;

enum { NW_ABORTED = -1, NW_RUNNING = 0, NW_DEATH = 1, NW_SUCCESS = 2 };

typedef struct {
    int32_t end_status;
    bool terminated, truncated;
} nw_verdict;

/* What the latest step or start came to. */
typedef struct {
    double reward;
    int64_t score, turns;
    int32_t depth, end_status;
    bool terminated, truncated, is_ascended, faulted;
    bool over; /* the next step will be refused */
    int32_t turns_taken;
    int32_t keys_pressed, stopped; /* by a command. The second is an nw_stop */
    bool refused;
    double episode_return;
    int64_t episode_length;
} nw_result;

/* The counters of a task, which a snapshot carries. */
typedef struct {
    int64_t steps, frozen_steps, idle_steps;
    double time_penalty;  /* of the latest step */
    int32_t key;          /* of the latest step, or -1 */
    int32_t verb;         /* the same, for a command that was not refused */
    int32_t ruled_status; /* the end status that the rules gave the latest frame */
    bool at_step_limit;   /* the latest step reached it, or is past it */
    bool is_ruled_truncated;
} nw_counters;

/* `config` and `rules` must outlive the env. So must `seed_pool`, which unless it is empty has the
 * only core seeds that the stream gives. */
nw_status nw_env_new(const nw_config *config, const nw_rules *rules, const nw_task *task,
                     const nw_limits *limits, const uint64_t *seed_pool, size_t seed_pool_size,
                     nw_env **env);
void nw_env_free(nw_env *env);
/* A change in the middle of an episode goes into its history. */
nw_status nw_env_set_task(nw_env *env, const nw_task *task);
/* The answers that a question for text offers, one to a line. They must outlive the env. */
void nw_env_set_texts(nw_env *env, const char *texts);
void nw_env_set_limits(nw_env *env, const nw_limits *limits);

/* ---- What an env takes from one episode to the next ---- */

/* Such as the wishes for wizard mode, one to a line. Envs and snapshots keep one alive while they
 * need it. */
typedef struct nw_string nw_string;

/* `chars` after those of `earlier`, which it shares and may be NULL. NULL if there is no memory. */
nw_string *nw_string_new(nw_string *earlier, const char *chars);
void nw_string_free(nw_string *string);
/* NULL is the empty string. Reading writes no NUL. */
size_t nw_string_size(const nw_string *string);
void nw_string_read(const nw_string *string, char *chars);

typedef struct {
    uint64_t stream;
    bool seeded; /* if not, the stream is drawn again in the child of a fork */
    int64_t frozen_steps;
    bool has_next_seeds;
    nw_seeds next_seeds;
    nw_string *wizkit;
} nw_carryover;

nw_carryover nw_env_carryover(const nw_env *env);
void nw_env_set_carryover(nw_env *env, const nw_carryover *carryover);
/* Gives the next new game its seeds, in place of the stream's. */
void nw_env_set_next_seeds(nw_env *env, const nw_seeds *seeds);

/* ---- Recording what a game prints, with its keys and scores, as a version-3 ttyrec ---- */

/* The caller owns the bytes, and gives them to nw_ttyrec_piece_free. */
typedef struct {
    char *records; /* whole ones, not compressed */
    size_t size;
    char *xlog_line; /* once the game has ended, or NULL */
    bool overflowed; /* memory ran out, and records are missing from here on */
} nw_ttyrec_piece;

/* What a start does about recording. */
typedef struct {
    bool quit; /* with `rest`, as for nw_env_stop_ttyrec */
    nw_ttyrec_piece *rest;
    bool record_next;
    bool with_records; /* which need a terminal; otherwise only the xlog line is kept */
} nw_ttyrec_switch;

/* Hands over what has been recorded since the last call. */
nw_status nw_env_take_ttyrec(nw_env *env, nw_ttyrec_piece *piece);
/* Hands over the rest and stops. With `quit`, the recording first sees the player quit, and the
 * game stays as it was. */
nw_status nw_env_stop_ttyrec(nw_env *env, bool quit, nw_ttyrec_piece *piece);
void nw_ttyrec_piece_free(nw_ttyrec_piece *piece);

/* ---- Playing. Wherever `arrays` is NULL, no frame is written. ---- */

/* All zeros is a new game with the next seeds. */
typedef struct {
    nw_snapshot *snapshot; /* to resume, which must have the env's configuration and rules */
    nw_string *wizkit;     /* for this new game and later ones */
    nw_levels *levels;     /* the same */
    nw_starts *starts;     /* for this episode alone, in place of the env's */
    nw_seeds seeds;        /* with a snapshot, they leave the game's clock as it is */
    uint64_t stream_seed;  /* restarts the stream */
    bool has_seeds, has_stream_seed;
    int32_t start_number; /* for a replay: one more than the `start_index` to tell */
    bool may_end;         /* before the first step, as an old replay's episode could */
} nw_reset;

/* Begins or resumes an episode. After NW_FAULT and NW_BAD_OPTION, the old one is gone. */
nw_status nw_env_reset(nw_env *env, const nw_reset *reset, const nw_arrays *arrays,
                       const nw_ttyrec_switch *recording);
/* Whether the snapshot's task has the very bytes of this env's. */
bool nw_env_has_task_of(const nw_env *env, const nw_snapshot *snapshot);
/* Whether the snapshot's episode would have ended, if this env resumed it. */
bool nw_env_would_find_ended(const nw_env *env, const nw_snapshot *snapshot);
/* An action is a string of keys, with at least one. The last is the step's own, which rules see.
 * For a task that takes commands it is a command's code, or else the keys are a line of text. */
enum { NW_MAX_ACTION_KEYS = 512 };

typedef struct {
    const uint8_t *keys;
    size_t size;
    uint32_t code; /* for keys, the index that the agent gave */
} nw_action;

/* Returns false, if a part is out of range. */
bool nw_command_code(const int64_t parts[4], uint32_t *code);

/* Presses the keys, and then answers what the task answers. A game that ends goes back to its last
 * frame of play. */
nw_status nw_env_step(nw_env *env, const nw_action *action, const nw_arrays *arrays);
/* Presses a key behind the task's back: no prompt is answered, no step counted and no rule run. */
nw_status nw_env_press_raw(nw_env *env, int key, const nw_arrays *arrays);
/* Replaces the latest step's reward, and stores it in the history. */
nw_status nw_env_pay(nw_env *env, double reward);
/* Replaces how the episode stands. A game that has ended or failed stays so. */
nw_status nw_env_conclude(nw_env *env, const nw_verdict *verdict);
/* Restarts the game's generators. */
nw_status nw_env_reseed(nw_env *env, const nw_seeds *seeds);
/* What a replay notes of a step, if it is not an ordinary one. */
enum { NW_KEY_PAID = 1, NW_KEY_RAW = 2, NW_KEY_PAID_AT_LIMIT = 3 };

/* A replay's steps. Each member has an entry for each step, but for `keys`. A command's last key
 * only stands for it, and is not pressed. */
struct nw_replay_inputs {
    const uint8_t *keys;
    const uint32_t *key_ends; /* where each step's keys end, or NULL if each has one */
    const uint32_t *codes;    /* or NULL */
    const uint8_t *notes;     /* or NULL */
    const void *rewards;      /* doubles, for the steps that were paid, or NULL to pay them anew */
    bool stops_at_ending;     /* nw_env_replay returns after a step that ends the episode */
};

/* Plays steps from `*position`, whatever the task makes of them, until `end` or until `seconds`
 * pass. */
nw_status nw_env_replay(nw_env *env, const struct nw_replay_inputs *inputs, size_t *position,
                        size_t end, double seconds);

/* From now on, writes the first `room` keys that the game gets to `log`, which may be NULL. Returns
 * how many it has had since the last call. */
size_t nw_env_log_keys(nw_env *env, uint8_t *log, size_t room);

/* ---- Looking. The game does not change. ---- */

/* Writes whole fields, computing those that are not kept. */
nw_status nw_env_observe(nw_env *env, const nw_arrays *arrays);
/* Writes the frame that NLE ends on, after the tombstone. If the game goes on, it is the frame that
 * NLE's way of quitting would come to. */
nw_status nw_env_observe_ending(nw_env *env, const nw_arrays *arrays);
/* Writes the 80 bytes that describe one cell. */
nw_status nw_env_describe(nw_env *env, int x, int y, char *text);

nw_status nw_env_question(nw_env *env, nw_question_words *words);

/* These stay at the same address for the env's life. */
const nw_task *nw_env_task(const nw_env *env);
const nw_limits *nw_env_limits(const nw_env *env);
const nw_result *nw_env_result(const nw_env *env);
const nw_counters *nw_env_counters(const nw_env *env);
const nw_seeds *nw_env_seeds(const nw_env *env); /* the latest given to the game */
const char *nw_env_fault(const nw_env *env);

/* Indexes into the engine's lists, or negative before they are chosen. */
typedef struct {
    int32_t role, race, gender, alignment;
} nw_character;

/* Which game an episode is. */
typedef struct {
    nw_character character;
    uint64_t core_seed;  /* that it began with */
    int32_t start_index; /* among the env's starts, or -1 */
} nw_identity;

/* What NetHack's own record says of a game. For one that goes on, it is as if the player quit. */
typedef struct {
    int64_t points;
    int32_t deepest_level, experience_level;
    uint32_t achievements, conducts; /* the bits of an xlogfile */
    int32_t how;                     /* the engine's code for the ending, or -1 */
    char helpless[68];               /* what the hero was doing, if that kept them from moving */
} nw_record;

enum { NW_MAX_REWARD_PARTS = 32, NW_MAX_METRICS = 32 };

/* What an episode's last info tells. */
typedef struct {
    nw_record record;
    int32_t highest_experience_level, explored;
    uint32_t reached; /* a bit each for the Mines, Minetown and Sokoban */
    nw_identity identity;
    char killer[NW_MESSAGE_SIZE]; /* empty while the game goes on */
    char fault[NW_MESSAGE_SIZE];
    double named_values[NW_MAX_REWARD_PARTS + NW_MAX_METRICS]; /* of the rules */
} nw_episode_end;

void nw_env_episode_end(const nw_env *env, nw_episode_end *end);
nw_identity nw_env_identity(const nw_env *env);
uint64_t nw_env_revision(const nw_env *env); /* counts starts, steps and reseedings */
bool nw_env_has_game(const nw_env *env);
bool nw_env_in_normal_game(const nw_env *env);
int32_t nw_env_how_done(const nw_env *env); /* the engine's code for the ending, or 0 */

/* ---- Snapshots ---- */

/* How an episode began and stands, and how many inputs it has had. */
typedef struct {
    nw_task task;
    nw_string *wizkit;
    const nw_level *level; /* or NULL */
    nw_string *lineage;    /* of its start, or NULL */
    int32_t start_index;
    nw_seeds seeds;
    int64_t frozen_steps; /* carried over from the episode before */
    nw_verdict verdict;
    size_t key_count, change_count, payment_count;
    size_t leading_room; /* at least the number of keys that steps pressed ahead of their own */
} nw_history;

/* New seeds, or new settings of the task. */
typedef struct {
    size_t position; /* the number of keys before it */
    bool is_reseed;
    nw_seeds seeds;
    nw_task task;
} nw_change;

typedef struct {
    int64_t step; /* the position of its key, from 0 */
    double reward;
    int64_t note; /* an NW_KEY_ value */
} nw_payment;

/* A step's own key, and its action's code, which for a raw key has every bit set. */
typedef struct {
    uint8_t key, code[4];
} nw_step_input;

/* After a fault, the snapshot has the history and no game, and cannot be restored. */
nw_status nw_env_snapshot(nw_env *env, nw_snapshot **snapshot);
/* Another reference to it, which must be freed too. */
nw_snapshot *nw_snapshot_share(nw_snapshot *snapshot);
/* A pool that has yet to restore it keeps it alive. */
void nw_snapshot_free(nw_snapshot *snapshot);
size_t nw_snapshot_size(const nw_snapshot *snapshot, bool with_levels);
/* As it was when the snapshot was taken. */
const nw_task *nw_snapshot_task(const nw_snapshot *snapshot);
nw_history nw_snapshot_history(const nw_snapshot *snapshot);
void nw_snapshot_inputs(const nw_snapshot *snapshot, nw_step_input *steps, nw_change *changes,
                        nw_payment *payments);
/* Writes those keys, and for each step that has any how many. Returns how many there are. */
size_t nw_snapshot_leading_keys(const nw_snapshot *snapshot, uint8_t *keys, uint16_t *sizes);
/* Writes the fields that the snapshot holds, which are all but the descriptions. */
void nw_snapshot_frame(const nw_snapshot *snapshot, const nw_arrays *arrays);

/* ---- An agent's notes. An entry has a position and a size as uint32s, and then the text ---- */

/* Adds a note to the episode's next step. */
nw_status nw_env_annotate(nw_env *env, const char *text, uint32_t size);
/* Replaces all of the episode's entries. */
nw_status nw_env_set_annotations(nw_env *env, const char *entries, size_t size);
size_t nw_env_annotations_size(const nw_env *env);
/* Returns the size of the entries, and copies them unless `entries` is NULL. */
size_t nw_snapshot_annotations(const nw_snapshot *snapshot, char *entries);
