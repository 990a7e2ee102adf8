/* The action masks of a pool's envs. */
#include "pool/queue.h"

#include "nlewrap_views.h"

nw_status nw_pool_action_masks(nw_pool *pool, const int64_t *ids, int32_t count, bool *mask,
                               int64_t *culprit) {
    for (int32_t row = 0; row < count; row++) {
        int64_t id = *culprit = ids[row];
        nw_status status = id < 0 || id >= pool->env_count ? NW_BAD_ENV_ID
                           : pool->states[id]              ? NW_ENV_IN_FLIGHT
                           : mask ? nw_env_action_mask(pool->envs[id], pool->keys, pool->key_count,
                                                       mask + (size_t)row * pool->key_count)
                                  : NW_OK;
        if (status != NW_OK)
            return status;
    }
    return NW_OK;
}
