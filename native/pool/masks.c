/* The action masks of a pool's envs. */
#include "pool/queue.h"

#include "nlewrap_views.h"

nw_status nw_pool_action_masks(nw_pool *pool, const int64_t *ids, int32_t count, bool *mask) {
    nw_status status = nw_pool_check_idle(pool, ids, count, true);
    for (int32_t row = 0; row < count && status == NW_OK; row++)
        status = nw_env_action_mask(pool->envs[ids[row]], pool->keys, pool->key_count,
                                    mask + (size_t)row * pool->key_count);
    return status;
}
