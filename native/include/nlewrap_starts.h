/* Starts: the saved games, seeds and levels from which episodes draw how they begin.
 *
 * A set of them is immutable. Envs and pools keep one alive while they need it. */

/* All zeros is a new game, as an env with no starts would begin. */
typedef struct {
    nw_snapshot *snapshot;
    nw_string *lineage; /* what a replay needs to get to the snapshot, which only Python reads */
    nw_level *level;    /* of a new game, in place of the env's */
    nw_seeds seeds;     /* the same */
    bool has_seeds;
} nw_start;

/* NULL if there is no memory. Each snapshot must go on, and have the env's data files, terminal
 * and keys. If the env has NLE's descriptions, it must have them too. No weight may be negative,
 * and their sum must be finite and above 0. */
nw_starts *nw_starts_new(const nw_start *entries, const double *weights, int32_t count);
/* Another set, which shares the entries. */
nw_starts *nw_starts_with_weights(nw_starts *starts, const double *weights);
void nw_starts_free(nw_starts *starts);
bool nw_snapshot_goes_on(const nw_snapshot *snapshot);
bool nw_snapshot_has_keys_of(const nw_snapshot *snapshot, const nw_config *config);

/* Later episodes draw from these, or with NULL are new games. */
void nw_env_set_starts(nw_env *env, nw_starts *starts);
/* Whether the episode began from a snapshot. */
bool nw_env_has_start(const nw_env *env);
