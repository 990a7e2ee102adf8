#include "pool/job.h"

#include <stdlib.h>

#include "observe/publish.h"

/* After so many, the env is left failed, and its next step reports that. */
enum { MAX_FAILED_STARTS = 8 };

static const nw_reset new_game;

void nw_keep_reset(nw_reset *kept, const nw_reset *reset) {
    *kept = *reset;
    nw_retain((nw_shared *)reset->snapshot);
    nw_retain((nw_shared *)reset->wizkit);
    nw_retain((nw_shared *)reset->levels);
    nw_retain((nw_shared *)reset->starts);
}

void nw_drop_reset(nw_reset *kept) {
    nw_snapshot_free(kept->snapshot);
    nw_string_free(kept->wizkit);
    nw_levels_free(kept->levels);
    nw_starts_free(kept->starts);
    *kept = new_game;
}

static bool is_step(nw_job job) { return job.command == NW_STEP || job.command == NW_SETTLE; }

static bool keep_episode(int32_t id, nw_env *env, nw_job_extras *extras) {
    nw_kept_episode *kept = malloc(sizeof *kept), **last = &extras->kept;
    nw_snapshot *snapshot = kept ? nw_snapshot_capture(env->game, &env->episode) : NULL;
    if (!snapshot) {
        free(kept);
        return false;
    }
    *kept = (nw_kept_episode){id, snapshot, env->episode.result, extras->end, NULL};
    while (*last)
        last = &(*last)->next;
    *last = kept;
    return true;
}

static void note_ending(nw_pool *pool, nw_job job, nw_outcome *outcome) {
    nw_env *env = pool->envs[job.env];
    nw_job_extras *extras = &pool->extras[job.env];
    bool faulted = env->episode.result.faulted;
    nw_env_episode_end(env, &extras->end);
    if (faulted) {
        nw_snapshot_free(extras->faulted_episode);
        extras->faulted_episode = nw_snapshot_capture(env->game, &env->episode);
    }
    /* Not one that was restored after its end, which would be saved twice. */
    if (pool->keeps_episodes && is_step(job) && (outcome->stepped || faulted))
        outcome->is_lost = !keep_episode(job.env, env, extras);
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

static bool is_same_step(nw_job job) {
    return is_step(job) && job.autoreset == NW_AUTORESET_SAME_STEP;
}

/* One that began over is not replaced in the same-step mode, since its step reports that. */
static bool is_due_to_begin(const nw_env *env, nw_job job) {
    return job.command == NW_RESET ||
           (nw_needs_reset(env) && !(is_same_step(job) && nw_env_has_game(env)));
}

static void report(const nw_env *env, nw_outcome *outcome) {
    outcome->result = env->episode.result;
    if (!outcome->stepped)
        outcome->result.reward = 0; /* that was for an earlier step */
}

/* All that follows the key, if there was one. */
static void settle(nw_pool *pool, nw_job job, nw_outcome *outcome) {
    nw_env *env = pool->envs[job.env];
    if (NW_UNLIKELY(outcome->began)) {
        nw_reset *reset = &pool->extras[job.env].reset;
        nw_env_begin(env, reset);
        nw_drop_reset(reset);
    }
    report(env, outcome);
    if (NW_UNLIKELY(outcome->result.over)) {
        note_ending(pool, job, outcome);
        if (is_same_step(job))
            reset_in_same_step(pool, job, outcome);
    }
}

static void enter(nw_env *env, const nw_outcome *outcome, nw_lane *lane) {
    if (NW_UNLIKELY(outcome->began))
        nw_game_enter_to_replace(env->game, lane);
    else
        nw_game_enter(env->game, lane);
}

static nw_outcome settle_judged(nw_pool *pool, nw_job job, nw_lane *lane) {
    nw_outcome outcome = pool->outcomes[job.env].outcome;
    enter(pool->envs[job.env], &outcome, lane);
    settle(pool, job, &outcome);
    return outcome;
}

static nw_outcome step_or_reset(nw_pool *pool, nw_job job, nw_lane *lane) {
    nw_env *env = pool->envs[job.env];
    bool is_held = pool->judged && job.command == NW_STEP;
    nw_outcome outcome = {.began = !is_held && is_due_to_begin(env, job)};
    enter(env, &outcome, lane);
    if (!outcome.began && !nw_needs_reset(env)) {
        const nw_pressed *string = &pool->extras[job.env].string;
        nw_env_play(env, job.has_string ? (nw_action){string->keys, string->size, job.action}
                         : pool->takes_commands ? (nw_action){.code = job.action}
                                                : pool->actions[job.action]);
        outcome.stepped = true;
    }
    if (is_held)
        report(env, &outcome);
    else
        settle(pool, job, &outcome);
    return outcome;
}

void nw_run_job(nw_pool *pool, nw_job job, nw_lane *lane) {
    nw_env *env = pool->envs[job.env];
    nw_outcome outcome = {0};
    if (job.command == NW_STEP || job.command == NW_RESET)
        outcome = step_or_reset(pool, job, lane);
    else if (job.command == NW_SETTLE)
        outcome = settle_judged(pool, job, lane);
    else
        nw_game_enter(env->game, lane);
    if (job.command == NW_OBSERVE)
        nw_env_show(env, &pool->arrays, job.row);
    else
        nw_env_publish(env, &pool->arrays, job.row);
    nw_game_leave(env->game);
    if (pool->has_copies)
        nw_copy_row(&pool->copies, job.row, &pool->arrays, job.row);
    pool->outcomes[job.env].outcome = outcome;
}

static void apply_ruling(nw_env *env, double reward, bool terminate) {
    const nw_result *result = &env->episode.result;
    if (reward != result->reward && !nw_env_note_payment(env, reward)) {
        nw_game_fail(env->game, "there is no memory to record its rewards");
        nw_task_judge(&env->task, env->game, &env->episode.counters, &env->episode.result);
        env->episode.result.over = true;
    }
    if (terminate && !result->terminated)
        nw_env_apply_verdict(env, &(nw_verdict){NW_DEATH, true, result->truncated});
}

bool nw_judge_job(nw_pool *pool, nw_job job, double reward, bool terminate) {
    nw_env *env = pool->envs[job.env];
    nw_outcome *outcome = &pool->outcomes[job.env].outcome;
    if (job.command != NW_STEP)
        return false;
    if (outcome->stepped)
        apply_ruling(env, reward, terminate);
    else
        outcome->began = is_due_to_begin(env, job);
    report(env, outcome);
    return nw_needs_reset(env);
}
