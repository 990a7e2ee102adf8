/* The public calls on one env. */
#include <stdlib.h>

#include "base/lock.h"
#include "commands/question.h"
#include "engine/run.h"
#include "env/ending.h"
#include "env/env.h"
#include "env/recording.h"
#include "env/seeds.h"
#include "observe/descriptions.h"
#include "observe/record.h"

nw_status nw_env_new(const nw_config *config, const nw_rules *rules, const nw_task *task,
                     const nw_limits *limits, const uint64_t *seed_pool, size_t seed_pool_size,
                     nw_env **env) {
    size_t memory_size = rules->memory_slots * sizeof(double);
    nw_env *made =
        aligned_alloc(NW_CACHE_LINE, NW_ROUND_UP(sizeof *made + memory_size, NW_CACHE_LINE));
    if (!made)
        return nw_mapping_failure();
    *made = (nw_env){.task = *task,
                     .rules = rules,
                     .limits = *limits,
                     .seed_pool = seed_pool,
                     .seed_pool_size = seed_pool_size,
                     .stream = nw_random_stream(),
                     .episode.rule_memory = made->rule_memory,
                     .episode.rule_memory_size = memory_size,
                     .unseeded_in = nw_process_number};
    memset(made->rule_memory, 0, memory_size);
    nw_status status = nw_game_new(config, &made->game);
    if (status == NW_OK)
        *env = made;
    else
        free(made);
    return status;
}

void nw_env_free(nw_env *env) {
    nw_game_free(env->game);
    nw_episode_clear(&env->episode);
    nw_string_free(env->wizkit);
    nw_levels_free(env->levels);
    nw_starts_free(env->starts);
    free(env);
}

static nw_status closed(nw_env *env, nw_status status) {
    nw_env_close(env);
    return status;
}

/* Returns from the function unless `how` finds a game. */
#define NEED(how, env)                     \
    do {                                   \
        nw_status refusal = how(env);      \
        if (NW_UNLIKELY(refusal != NW_OK)) \
            return refusal;                \
    } while (0)

/* ---- Settings ---- */

nw_status nw_env_set_task(nw_env *env, const nw_task *task) {
    if (nw_env_has_game(env) && !nw_env_note_task(env, task))
        return NW_NO_MEMORY;
    env->task = *task;
    return NW_OK;
}

void nw_env_set_limits(nw_env *env, const nw_limits *limits) { env->limits = *limits; }

void nw_env_set_texts(nw_env *env, const char *texts) { env->game->host.texts = texts; }

nw_carryover nw_env_carryover(const nw_env *env) {
    return (nw_carryover){.stream = env->stream,
                          .seeded = !env->unseeded_in,
                          .frozen_steps = env->episode.counters.frozen_steps,
                          .has_next_seeds = env->has_next_seeds,
                          .next_seeds = env->next_seeds,
                          .wizkit = env->wizkit};
}

void nw_env_set_carryover(nw_env *env, const nw_carryover *carryover) {
    env->stream = carryover->stream;
    env->unseeded_in = carryover->seeded ? 0 : nw_process_number;
    env->episode.counters.frozen_steps = carryover->frozen_steps;
    env->has_next_seeds = carryover->has_next_seeds;
    env->next_seeds = carryover->next_seeds;
    nw_string_assign(&env->wizkit, carryover->wizkit);
}

void nw_env_set_next_seeds(nw_env *env, const nw_seeds *seeds) {
    env->next_seeds = *seeds;
    env->has_next_seeds = true;
}

void nw_env_set_levels(nw_env *env, nw_levels *levels) { nw_levels_assign(&env->levels, levels); }

void nw_env_set_starts(nw_env *env, nw_starts *starts) { nw_starts_assign(&env->starts, starts); }

/* ---- Playing ---- */

nw_status nw_env_reset(nw_env *env, const nw_reset *reset, const nw_arrays *arrays,
                       const nw_ttyrec_switch *recording) {
    if (reset->snapshot && !reset->snapshot->image)
        return NW_EPISODE_OVER;
    nw_game *game = env->game;
    if (recording) {
        nw_game_enter_any(game);
        if (!nw_recording_switch(game, recording))
            return closed(env, NW_NO_MEMORY);
        nw_game_leave(game);
    }
    nw_lane *lane = nw_thread_lane();
    if (reset->snapshot)
        nw_game_enter_any(game);
    else
        nw_game_enter_to_replace(game, lane ? lane : game->host.lane);
    nw_status status = nw_env_begin(env, reset);
    nw_env_publish(env, arrays, 0);
    return closed(env, status);
}

bool nw_command_code(const int64_t parts[NW_COMMAND_PARTS], uint32_t *code) {
    uint64_t verb = parts[0], choice = parts[1], direction = parts[2], cell = parts[3];
    *code = (uint32_t)(verb << NW_CODE_VERB | choice << NW_CODE_CHOICE |
                       direction << NW_CODE_DIRECTION | cell);
    return verb < NW_VERB_COUNT && choice < NW_MAX_CHOICES && direction < NW_DIRECTION_COUNT &&
           cell < NW_MAP_CELLS;
}

nw_status nw_env_step(nw_env *env, const nw_action *action, const nw_arrays *arrays) {
    NEED(nw_env_open_game, env);
    if (NW_UNLIKELY(env->episode.result.over))
        return closed(env, NW_EPISODE_OVER);
    nw_status status = nw_env_play(env, *action);
    nw_env_publish(env, arrays, 0);
    return closed(env, status);
}

nw_status nw_env_press_raw(nw_env *env, int key, const nw_arrays *arrays) {
    NEED(nw_env_open_game, env);
    if (env->episode.result.over)
        return closed(env, NW_EPISODE_OVER);
    nw_status status = nw_env_send_raw_key(env, key);
    nw_env_publish(env, arrays, 0);
    return closed(env, status);
}

nw_status nw_env_pay(nw_env *env, double reward) {
    NEED(nw_env_check_game, env);
    return !env->episode.counters.steps       ? NW_NOT_STARTED
           : nw_env_note_payment(env, reward) ? NW_OK
                                              : NW_NO_MEMORY;
}

nw_status nw_env_conclude(nw_env *env, const nw_verdict *verdict) {
    NEED(nw_env_check_game, env);
    nw_env_apply_verdict(env, verdict);
    return NW_OK;
}

nw_status nw_env_reseed(nw_env *env, const nw_seeds *seeds) {
    NEED(nw_env_open_game, env);
    if (env->game->status == NW_GAME_FAULTED)
        return closed(env, NW_EPISODE_OVER);
    env->revision++;
    return closed(env, nw_env_note_reseed(env, seeds) ? NW_OK : NW_NO_MEMORY);
}

nw_status nw_env_replay(nw_env *env, const struct nw_replay_inputs *inputs, size_t *position,
                        size_t end, double seconds) {
    enum { KEYS_BETWEEN_CLOCK_READS = 16 };
    NEED(nw_env_open_game, env);
    double deadline = nw_seconds(CLOCK_MONOTONIC) + seconds;
    nw_status status = NW_OK;
    while (*position < end && status == NW_OK) {
        status = nw_env_replay_step(env, inputs, (*position)++);
        if (inputs->stops_at_ending && env->episode.result.over)
            break;
        if (*position % KEYS_BETWEEN_CLOCK_READS == 0 && nw_seconds(CLOCK_MONOTONIC) > deadline)
            break;
    }
    nw_env_publish(env, NULL, 0);
    return closed(env, status);
}

/* ---- Recording ---- */

size_t nw_env_log_keys(nw_env *env, uint8_t *log, size_t room) {
    nw_host *host = &env->game->host;
    size_t count = host->keys_pressed;
    host->key_log = log;
    host->key_log_room = room;
    host->keys_pressed = 0;
    host->generation++; /* what was worked out for a moment of the game goes by both */
    return count;
}

nw_status nw_env_take_ttyrec(nw_env *env, nw_ttyrec_piece *piece) {
    NEED(nw_env_check_game, env);
    nw_recording_take(env->game, piece);
    return NW_OK;
}

nw_status nw_env_stop_ttyrec(nw_env *env, bool quit, nw_ttyrec_piece *piece) {
    NEED(nw_env_open_game, env);
    nw_recording_stop(env->game, quit, piece);
    return closed(env, NW_OK);
}

/* ---- Looking ---- */

nw_status nw_env_observe(nw_env *env, const nw_arrays *arrays) {
    NEED(nw_env_open_game, env);
    nw_env_show(env, arrays, 0);
    return closed(env, NW_OK);
}

nw_status nw_env_observe_ending(nw_env *env, const nw_arrays *arrays) {
    NEED(nw_env_open_game, env);
    if (env->game->status == NW_GAME_FAULTED)
        return closed(env, NW_FAULT);
    return closed(env, nw_env_show_ending(env, arrays) ? NW_OK : NW_NO_MEMORY);
}

nw_status nw_env_describe(nw_env *env, int x, int y, char *text) {
    NEED(nw_env_open_game, env);
    nw_env_update_descriptions(env);
    memcpy(text, nw_description_of(env->game, nw_cell_at(x + 1, y)), NW_TEXT_SIZE);
    return closed(env, NW_OK);
}

nw_status nw_env_question(nw_env *env, nw_question_words *words) {
    NEED(nw_env_check_game, env);
    nw_question_in_words(env->game, words);
    return NW_OK;
}

nw_status nw_env_snapshot(nw_env *env, nw_snapshot **snapshot) {
    NEED(nw_env_open_game, env);
    *snapshot = nw_snapshot_capture(env->game, &env->episode);
    return closed(env, *snapshot ? NW_OK : NW_NO_MEMORY);
}

const nw_task *nw_env_task(const nw_env *env) { return &env->task; }
const nw_limits *nw_env_limits(const nw_env *env) { return &env->limits; }
const nw_result *nw_env_result(const nw_env *env) { return &env->episode.result; }
const nw_counters *nw_env_counters(const nw_env *env) { return &env->episode.counters; }
const double *nw_env_rule_memory(const nw_env *env) { return env->rule_memory; }
const nw_seeds *nw_env_seeds(const nw_env *env) { return &env->episode.latest_seeds; }
const nw_level *nw_env_level(const nw_env *env) { return env->episode.first.level; }
bool nw_env_has_start(const nw_env *env) { return env->episode.first.lineage; }
const char *nw_env_fault(const nw_env *env) { return env->game->fault; }
uint64_t nw_env_revision(const nw_env *env) { return env->revision; }
bool nw_env_has_game(const nw_env *env) { return env->game->status != NW_GAME_EMPTY; }
int32_t nw_env_how_done(const nw_env *env) { return env->game->ending.how; }

bool nw_env_in_normal_game(const nw_env *env) {
    return env->game->frame.in_play && env->game->status != NW_GAME_ENDED;
}

nw_identity nw_env_identity(const nw_env *env) {
    const nh_flags *flags = &env->game->flags;
    return (nw_identity){{flags->role, flags->race, flags->gender, flags->alignment},
                         env->episode.first.seeds.core,
                         env->episode.first.start_drawn};
}

void nw_env_episode_end(const nw_env *env, nw_episode_end *end) {
    bool faulted = env->episode.result.faulted;
    end->record = nw_record_of(env->game);
    const nw_progress *progress = &env->episode.progress;
    end->highest_experience_level = progress->highest_experience_level;
    end->explored = (int32_t)progress->explored.sum;
    end->reached = progress->reached;
    end->identity = nw_env_identity(env);
    strcpy(end->killer, faulted ? "" : env->game->ending.killer);
    strcpy(end->fault, faulted ? env->game->fault : "");
    memcpy(end->named_values, env->rule_memory, env->rules->named_count * sizeof(double));
}
