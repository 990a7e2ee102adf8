#include "pool/job.h"

/* After so many, the env is left failed, and its next step reports that. */
enum { MAX_FAILED_STARTS = 8 };

static const nw_start new_game;

void nw_keep_start(nw_start *kept, const nw_start *start) {
    *kept = *start;
    nw_retain((nw_shared *)start->snapshot);
    nw_retain((nw_shared *)start->wizkit);
    nw_retain((nw_shared *)start->levels);
}

void nw_drop_start(nw_start *kept) {
    nw_snapshot_free(kept->snapshot);
    nw_wizkit_free(kept->wizkit);
    nw_levels_free(kept->levels);
    *kept = new_game;
}

static void note_ending(nw_env *env, nw_job_extras *extras) {
    bool faulted = env->episode.result.faulted;
    strcpy(extras->cause, faulted ? env->game->fault : env->game->ending.killer);
    memcpy(extras->reward_parts, env->rule_memory, env->rules->part_count * sizeof(double));
    if (faulted) {
        nw_snapshot_free(extras->faulted_episode);
        extras->faulted_episode = nw_snapshot_capture(env->game, &env->episode);
    }
}

static void begin(nw_env *env, const nw_start *start, nw_lane *lane) {
    nw_game_enter_to_replace(env->game, lane);
    nw_env_begin(env, start);
}

/* The outcome's flags are taken by the episode that ended, so a start that fails has no way to be
 * reported as an episode. The next seeds are tried, and the failures are counted. */
static void reset_in_same_step(nw_pool *pool, nw_job job, nw_outcome *outcome) {
    nw_env *env = pool->envs[job.env];
    nw_env_show(env, &pool->finals, job.env);
    while (nw_env_begin(env, &new_game) != NW_OK && ++outcome->failed_starts < MAX_FAILED_STARTS &&
           !nw_env_lacks_level(env))
        continue;
    outcome->began = outcome->has_final = true;
}

static nw_outcome step_or_start(nw_pool *pool, nw_job job, nw_lane *lane) {
    nw_env *env = pool->envs[job.env];
    nw_job_extras *extras = &pool->extras[job.env];
    bool same_step = job.command == NW_STEP && job.autoreset == NW_AUTORESET_SAME_STEP;
    nw_outcome outcome = {0};
    if (NW_UNLIKELY(job.command == NW_START)) {
        begin(env, &extras->start, lane);
        nw_drop_start(&extras->start);
        outcome.began = true;
    } else if (!nw_needs_reset(env)) {
        nw_game_enter(env->game, lane);
        nw_env_press(env, job.key);
        nw_env_finish_step(env);
        outcome.stepped = true;
    } else if (same_step && nw_env_has_game(env)) {
        nw_game_enter(env->game, lane); /* it began over, and this step reports that */
    } else {
        begin(env, &new_game, lane);
        outcome.began = true;
    }
    outcome.result = env->episode.result;
    if (!outcome.stepped)
        outcome.result.reward = 0; /* that was for an earlier step */
    if (NW_UNLIKELY(outcome.result.over)) {
        note_ending(env, extras);
        if (same_step)
            reset_in_same_step(pool, job, &outcome);
    }
    return outcome;
}

void nw_run_job(nw_pool *pool, nw_job job, nw_lane *lane) {
    nw_env *env = pool->envs[job.env];
    nw_outcome outcome = {0};
    if (job.command == NW_STEP || job.command == NW_START)
        outcome = step_or_start(pool, job, lane);
    else
        nw_game_enter(env->game, lane);
    if (job.command == NW_OBSERVE)
        nw_env_show(env, &pool->arrays, job.row);
    else
        nw_env_publish(env, &pool->arrays, job.row);
    nw_game_leave(env->game);
    pool->outcomes[job.env].outcome = outcome;
}
