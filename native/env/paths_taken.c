/* The hook with which tests see that a fast path really ran. */
#include "env/env.h"

uint32_t nw_env_paths_taken(const nw_env *env) { return env->game->host.paths_taken; }
