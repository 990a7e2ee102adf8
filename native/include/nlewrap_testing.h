/* Hooks that only the tests use. cffi parses this file, so it has no preprocessor lines. */

typedef enum {
    NW_INJECT_SEGFAULT = 1,
    NW_INJECT_ABORT,
    NW_INJECT_EXIT,
    NW_INJECT_STACK_OVERFLOW,
    NW_INJECT_FULL_HEAP,
    NW_INJECT_ENDLESS_LOOP,
    /* The two known faults in shops, as the engine has them and then as repaired. They need two
       shopkeepers. */
    NW_INJECT_SECOND_BILL,
    NW_INJECT_LOST_SHOPKEEPER,
    NW_INJECT_REPAIRED_SHOPS,
    NW_INJECT_OVERFLOW_NEAR_LIBC, /* every level of the recursion takes one of libc's locks */
    NW_INJECT_FAULT_IN_LIBC       /* which ends the process */
} nw_injection;

/* Makes the game fail on its next key. */
void nw_env_inject(nw_env *env, nw_injection injection);
/* Makes the env's next `count` new games fail as they start. */
void nw_env_fail_starts(nw_env *env, int32_t count);
/* Sets the processor time after which one key counts as an endless loop. With 0 the watchdog rests.
 * Returns the old limit. */
double nw_set_time_limit(double seconds);
nw_status nw_env_move_to_lane(nw_env *env, int lane);
/* A hash of all of the game's memory. */
uint64_t nw_env_memory_hash(nw_env *env);
/* The NW_FAST_ bits of the paths that have done work for the env's game, in any episode. */
uint32_t nw_env_paths_taken(const nw_env *env);
