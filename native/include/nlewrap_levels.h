/* Levels of the user's own. With one, the dungeon's first level is that and not a random one.
 *
 * Levels and sets of them are immutable. Envs and snapshots keep them alive while they need them.
 */

/* Keeps what the level compiler wrote, and the text that it read. NULL if there is no memory. */
nw_level *nw_level_new(const void *code, size_t size, const char *source);
void nw_level_free(nw_level *level);
const char *nw_level_source(const nw_level *level);

/* A level for each of some core seeds, or with no `core_seeds` one level for every seed. NULL if
 * there is no memory. */
nw_levels *nw_levels_new(nw_level *const *levels, const uint64_t *core_seeds, size_t count);
void nw_levels_free(nw_levels *levels);

/* Gives the env the levels for its later games. */
void nw_env_set_levels(nw_env *env, nw_levels *levels);
/* The present episode's, or NULL. */
const nw_level *nw_env_level(const nw_env *env);
/* The core seeds of the next `count` new games, if `reset` begins the first and the rest follow. */
void nw_env_foresee(nw_env *env, const nw_reset *reset, uint64_t *core_seeds, size_t count);
