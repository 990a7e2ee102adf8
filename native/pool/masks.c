/* The action masks of a pool's envs. */
#include "pool/queue.h"

#include "nlewrap_views.h"

nw_status nw_pool_action_masks(nw_pool *pool, const int64_t *ids, int32_t count,
                               const uint8_t *keys, bool *mask) {
    nw_status status = nw_pool_check_idle(pool, ids, count, true);
    for (int32_t row = 0; row < count && status == NW_OK; row++)
        status = nw_env_action_mask(pool->envs[ids[row]], keys, pool->action_count,
                                    mask + (size_t)row * pool->action_count);
    return status;
}
