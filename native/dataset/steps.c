/* Plays runs of replays' keys into consecutive rows. */
#include "env/env.h"
#include "nlewrap_dataset.h"

enum { KEYS_BETWEEN_CLOCK_READS = 16 };

static nw_status write_run(nw_replay_run *run, double deadline, const nw_arrays *arrays,
                           double *rewards) {
    nw_env *env = run->env;
    nw_status status = nw_env_open_game(env);
    if (status != NW_OK)
        return status;
    while (run->position < run->end && status == NW_OK) {
        /* Publishing comes before the key. So the last step's changes wait for the next call, and
         * descriptions follow them there without starting afresh. */
        nw_env_publish(env, arrays, run->row);
        status = nw_env_replay_step(env, run->inputs, run->position++);
        rewards[run->row++] = env->episode.result.reward;
        if (run->position % KEYS_BETWEEN_CLOCK_READS == 0 && nw_seconds(CLOCK_MONOTONIC) > deadline)
            break;
    }
    nw_env_close(env);
    return status;
}

nw_status nw_write_steps(nw_replay_run *runs, size_t count, size_t *done, double seconds,
                         const nw_arrays *arrays, double *rewards) {
    double deadline = nw_seconds(CLOCK_MONOTONIC) + seconds;
    while (*done < count) {
        nw_replay_run *run = &runs[*done];
        nw_status status = write_run(run, deadline, arrays, rewards);
        if (status != NW_OK || run->position < run->end)
            return status;
        ++*done;
        if (nw_seconds(CLOCK_MONOTONIC) > deadline)
            break;
    }
    return NW_OK;
}
