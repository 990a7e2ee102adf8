/* Starts: saved games from which new episodes begin, where otherwise a new game would.
 *
 * A set of them is immutable. Envs and pools keep one alive while they need it. */

typedef struct {
    nw_snapshot *snapshot; /* or NULL for a new game */
    nw_string *lineage;    /* what a replay needs to get there, which only Python reads */
    double bound;          /* the chance of this one or any before it */
} nw_start;

/* NULL if there is no memory. Each snapshot must go on, and have the env's data files, terminal
 * and keys. If the env has NLE's descriptions, it must have them too. */
nw_starts *nw_starts_new(const nw_start *entries, int32_t count);
void nw_starts_free(nw_starts *starts);
bool nw_snapshot_goes_on(const nw_snapshot *snapshot);
bool nw_snapshot_has_keys_of(const nw_snapshot *snapshot, const nw_config *config);

/* Later episodes draw from these, or with NULL are new games. */
void nw_env_set_starts(nw_env *env, nw_starts *starts);
/* The position of the one that this episode drew from those, or -1. */
int32_t nw_env_start_drawn(const nw_env *env);
bool nw_env_has_start(const nw_env *env);
