/* A step in lockstep lasts as long as its slowest queue. Some games cost several times what others do, for
 * hundreds of steps, and cores differ too. So envs drift from the slowest queue to the fastest. */
#include "pool/pool.h"

enum { STEPS_BETWEEN_BALANCING = 32, MOST_MOVED = 16 };

static void move_envs(nw_pool *pool, nw_queue *from, nw_queue *to, int32_t count) {
    for (int32_t id = 0; id < pool->env_count && count && from->env_count > 1; id++)
        if (&pool->queues[pool->queue_of[id]] == from) {
            pool->queue_of[id] = to - pool->queues;
            from->env_count--;
            to->env_count++;
            count--;
        }
}

void nw_balance(nw_pool *pool, double start) {
    nw_queue *slowest = pool->queues, *fastest = pool->queues, *end = pool->queues + pool->thread_count;
    for (nw_queue *queue = pool->queues; queue < end; queue++) {
        double emptied_at = queue->emptied_at;
        /* One whose last job was taken by another thread was the slowest. */
        queue->busy_seconds += (emptied_at > start ? emptied_at : nw_seconds(CLOCK_MONOTONIC)) - start;
        slowest = queue->busy_seconds > slowest->busy_seconds ? queue : slowest;
        fastest = queue->busy_seconds < fastest->busy_seconds ? queue : fastest;
    }
    if (++pool->steps_since_balancing < STEPS_BETWEEN_BALANCING)
        return;
    /* Each move closes the gap by two envs' time. Going two thirds of the way leaves room for noise. */
    double gap = slowest->busy_seconds - fastest->busy_seconds, one_env = slowest->busy_seconds / slowest->env_count;
    if (gap > 0)
        move_envs(pool, slowest, fastest, (int32_t)NW_MIN(gap / (3 * one_env), MOST_MOVED));
    pool->steps_since_balancing = 0;
    for (nw_queue *queue = pool->queues; queue < end; queue++)
        queue->busy_seconds = 0;
}
