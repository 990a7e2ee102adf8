/* The hooks of nlewrap_testing.h that act on an env. */
#include "env/env.h"

void nw_env_inject(nw_env *env, nw_injection injection) { env->game->host.injection = injection; }

nw_status nw_env_move_to_lane(nw_env *env, int index) {
    while (!nw_lane_at(index))
        if (index >= NW_MAX_THREADS || !nw_lane_take())
            return NW_NO_ADDRESSES;
    nw_game_enter(env->game, nw_lane_at(index));
    nw_game_leave(env->game);
    return NW_OK;
}

uint64_t nw_env_memory_hash(nw_env *env) {
    nw_game_enter_any(env->game);
    uint64_t hash = nw_game_hash(env->game);
    nw_game_leave(env->game);
    return hash;
}
