/* The hooks of nlewrap_testing.h that act on an env. */
#include "env/env.h"

void nw_env_inject(nw_env *env, nw_injection injection) { env->game->host.injection = injection; }

void nw_env_fail_starts(nw_env *env, int32_t count) { env->starts_to_fail = count; }

nw_status nw_env_move_to_lane(nw_env *env, int index) {
    nw_lane *lane = nw_lane_take_at(index);
    if (!lane)
        return nw_mapping_failure();
    nw_game_enter(env->game, lane);
    nw_game_leave(env->game);
    nw_lane_give_back(lane);
    return NW_OK;
}

uint64_t nw_env_memory_hash(nw_env *env) {
    nw_game_enter_any(env->game);
    uint64_t hash = nw_game_hash(env->game);
    nw_game_leave(env->game);
    return hash;
}
