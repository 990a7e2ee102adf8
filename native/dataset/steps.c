/* Plays a run of a replay's keys into consecutive rows. */
#include "env/env.h"
#include "nlewrap_dataset.h"

enum { KEYS_BETWEEN_CLOCK_READS = 16 };

nw_status nw_env_write_steps(nw_env *env, const nw_replay_inputs *inputs, size_t *position,
                             size_t end, double seconds, const nw_arrays *arrays, double *rewards,
                             size_t row) {
    nw_status status = nw_env_open_game(env);
    if (status != NW_OK)
        return status;
    double deadline = nw_seconds(CLOCK_MONOTONIC) + seconds;
    for (; *position < end && status == NW_OK; row++) {
        /* Publishing comes before the key. So the last step's changes wait for the next call, and
         * descriptions follow them there without starting afresh. */
        nw_env_publish(env, arrays, row);
        status = nw_env_replay_key(env, inputs->keys, inputs->has_reward, inputs->rewards,
                                   (*position)++);
        rewards[row] = env->episode.result.reward;
        if (*position % KEYS_BETWEEN_CLOCK_READS == 0 && nw_seconds(CLOCK_MONOTONIC) > deadline)
            break;
    }
    nw_env_close(env);
    return status;
}
