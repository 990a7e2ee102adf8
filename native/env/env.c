#include "env/env.h"

#include <stdlib.h>

#include "engine/run.h"
#include "observe/descriptions.h"
#include "observe/publish.h"

nw_status nw_env_new(const nw_config *config, const nw_task *task, nw_env **env) {
    nw_env *made = aligned_alloc(NW_CACHE_LINE, sizeof *made);
    if (!made)
        return nw_mapping_failure();
    *made = (nw_env){.task = *task};
    nw_status status = nw_game_new(config, &made->game);
    if (status == NW_OK)
        *env = made;
    else
        free(made);
    return status;
}

void nw_env_free(nw_env *env) {
    nw_journal_clear(&env->episode.journal);
    nw_game_free(env->game);
    free(env);
}

bool nw_env_open(nw_env *env) {
    if (atomic_exchange_explicit(&env->busy, true, memory_order_acquire))
        return false;
    nw_game_enter_any(env->game);
    return true;
}

void nw_env_close(nw_env *env) {
    nw_game_leave(env->game);
    atomic_store_explicit(&env->busy, false, memory_order_release);
}

nw_status nw_env_set_task(nw_env *env, const nw_task *task) {
    if (!nw_env_open(env))
        return NW_BUSY;
    env->task = *task;
    nw_env_close(env);
    return NW_OK;
}

/* ---- Seeds ----
 *
 * These derivations are part of what `reset(seed=...)` promises, so they must never change. */

static uint64_t scramble(uint64_t value) {
    return nw_hash(nw_hash(nw_hash(0x6e6c6577726170ULL, value), 1), 2);
}

/* Some moment from 2000 to 2036. The engine cuts the time to 32 bits in places. */
int64_t nw_clock_for(uint64_t core) { return 946684800 + (int64_t)(scramble(~core) % 1167696000); }

static nw_seeds draw_seeds(nw_env *env) {
    uint64_t draw = scramble(env->episode.stream += 0x9e3779b97f4a7c15ULL);
    uint64_t core = env->seed_pool_size ? env->seed_pool[draw % env->seed_pool_size] : draw >> 1;
    return (nw_seeds){.core = core, .disp = scramble(core) >> 1, .clock = nw_clock_for(core)};
}

void nw_env_seed_stream(nw_env *env, uint64_t seed) { env->episode.stream = scramble(seed); }

void nw_env_resume_stream(nw_env *env, uint64_t stream) { env->episode.stream = stream; }

void nw_env_set_seed_pool(nw_env *env, const uint64_t *pool, size_t count) {
    env->seed_pool = pool;
    env->seed_pool_size = count;
}

void nw_env_set_next_seeds(nw_env *env, const nw_seeds *seeds) {
    env->next_seeds = *seeds;
    env->has_next_seeds = true;
}

void nw_env_set_wizkit(nw_env *env, const char *wizkit) { env->game->host.wizkit = wizkit; }

/* ---- Episodes ---- */

void nw_env_report(nw_env *env) {
    nw_result *result = &env->episode.result;
    const int64_t *stats = env->game->frame.blstats;
    result->turns_taken = (int32_t)(stats[NW_STAT_TIME] - result->turns);
    result->score = stats[NW_STAT_SCORE];
    result->turns = stats[NW_STAT_TIME];
    result->depth = (int32_t)stats[NW_STAT_DEPTH];
    result->episode_return = env->episode.counters.episode_return;
    result->episode_length = env->episode.counters.steps;
}

nw_status nw_env_start_episode(nw_env *env) {
    nw_episode *episode = &env->episode;
    nw_seeds seeds = env->has_next_seeds ? env->next_seeds : draw_seeds(env);
    env->has_next_seeds = false;
    episode->first_seeds = episode->latest_seeds = seeds;
    episode->first_frozen_steps = episode->counters.frozen_steps;
    nw_journal_clear(&episode->journal);
    nw_game_start(env->game, &seeds);
    nw_task_start(&env->task, env->game, &episode->counters);
    nw_game_conclude(env->game);
    episode->result = (nw_result){.turns = env->game->frame.blstats[NW_STAT_TIME]};
    nw_task_judge(&env->task, env->game, &episode->counters, &episode->result);
    nw_env_report(env);
    return !episode->result.faulted ? NW_OK : env->game->host.bad_option ? NW_BAD_OPTION : NW_FAULT;
}

nw_status nw_env_play(nw_env *env, int key) {
    nw_episode *episode = &env->episode;
    if (NW_UNLIKELY(env->game->status == NW_GAME_EMPTY))
        return NW_NOT_STARTED;
    if (NW_UNLIKELY(env->game->status == NW_GAME_ENDED || episode->result.faulted))
        return NW_EPISODE_OVER;
    if (NW_UNLIKELY(!nw_journal_add_key(&episode->journal, key)))
        nw_game_fail(env->game, "there is no memory to record its keys");
    nw_task_step(&env->task, env->game, key, &episode->counters, &episode->result);
    if (NW_UNLIKELY(env->game->status == NW_GAME_ENDED) && !env->task.caller_judges)
        nw_game_conclude(env->game);
    nw_env_report(env);
    return episode->result.faulted ? NW_FAULT : NW_OK;
}

void nw_env_publish(nw_env *env, const nw_arrays *arrays, size_t row, bool whole) {
    nw_prepare(env->game, arrays);
    if (whole)
        nw_publish_whole(env->game, arrays, row);
    else
        nw_publish_changes(env->game, arrays, row);
    nw_forget_changes(env->game);
}

nw_status nw_env_reset(nw_env *env, const nw_arrays *arrays) {
    if (atomic_exchange(&env->busy, true))
        return NW_BUSY;
    nw_lane *lane = nw_thread_lane();
    nw_game_enter_to_replace(env->game, lane ? lane : env->game->host.lane);
    if (arrays)
        env->arrays = *arrays;
    nw_status status = nw_env_start_episode(env);
    nw_env_publish(env, &env->arrays, 0, true);
    nw_env_close(env);
    return status;
}

nw_status nw_env_step(nw_env *env, int key, const nw_arrays *instead) {
    if (!nw_env_open(env))
        return NW_BUSY;
    nw_status status = nw_env_is_over(env) ? NW_EPISODE_OVER : nw_env_play(env, key);
    if (status == NW_OK || status == NW_FAULT)
        nw_env_publish(env, instead ? instead : &env->arrays, 0, instead);
    nw_env_close(env);
    return status;
}

nw_status nw_env_conclude(nw_env *env) {
    if (!nw_env_open(env))
        return NW_BUSY;
    nw_game_conclude(env->game);
    nw_env_publish(env, &env->arrays, 0, false);
    nw_env_close(env);
    return NW_OK;
}

/* ---- Looking ---- */

static nw_status open_to_look(nw_env *env, bool at_descriptions) {
    if (!nw_env_open(env))
        return NW_BUSY;
    if (env->game->status == NW_GAME_EMPTY) {
        nw_env_close(env);
        return NW_NOT_STARTED;
    }
    /* Selected descriptions are up to date already. */
    if (at_descriptions && !env->arrays.field[NW_FIELD_screen_descriptions]) {
        nw_descriptions_outdate(env->game);
        nw_descriptions_update(env->game);
    }
    return NW_OK;
}

nw_status nw_env_observe(nw_env *env, const nw_arrays *arrays) {
    nw_status status = open_to_look(env, arrays->field[NW_FIELD_screen_descriptions]);
    if (status == NW_OK) {
        nw_publish_whole(env->game, arrays, 0);
        nw_env_close(env);
    }
    return status;
}

nw_status nw_env_describe(nw_env *env, int x, int y, char *text) {
    nw_status status = open_to_look(env, true);
    if (status == NW_OK) {
        memcpy(text, nw_description_of(env->game, nw_cell_at(x + 1, y)), NW_TEXT_SIZE);
        nw_env_close(env);
    }
    return status;
}

const nw_result *nw_env_result(const nw_env *env) { return &env->episode.result; }
nw_counters *nw_env_counters(nw_env *env) { return &env->episode.counters; }
const nw_seeds *nw_env_seeds(const nw_env *env) { return &env->episode.latest_seeds; }
const char *nw_env_killer(const nw_env *env) { return env->game->ending.killer; }
const char *nw_env_fault(const nw_env *env) { return env->game->fault; }
bool nw_env_in_normal_game(const nw_env *env) { return env->game->frame.in_play; }
int32_t nw_env_how_done(const nw_env *env) { return env->game->ending.how; }

nw_character nw_env_character(const nw_env *env) {
    const nh_flags *flags = &env->game->flags;
    return (nw_character){flags->role, flags->race, flags->gender, flags->alignment};
}
