#include "env/env.h"

#include "base/lock.h"
#include "commands/command.h"
#include "env/recording.h"
#include "env/seeds.h"
#include "observe/descriptions.h"
#include "observe/publish.h"
#include "tasks/terms.h"

nw_status nw_env_check_game(const nw_env *env) {
    return env->game->status == NW_GAME_EMPTY ? NW_NOT_STARTED : NW_OK;
}

nw_status nw_env_open_game(nw_env *env) {
    nw_status status = nw_env_check_game(env);
    if (status == NW_OK)
        nw_game_enter_any(env->game);
    return status;
}

void nw_env_close(nw_env *env) { nw_game_leave(env->game); }

/* ---- How the episode stands ---- */

static void report_frame(nw_env *env) {
    nw_result *result = &env->episode.result;
    const int64_t *stats = env->game->frame.blstats;
    result->turns_taken = (int32_t)(stats[NW_STAT_TIME] - result->turns);
    result->score = stats[NW_STAT_SCORE];
    result->turns = stats[NW_STAT_TIME];
    result->depth = (int32_t)stats[NW_STAT_DEPTH];
    result->episode_length = env->episode.counters.steps;
    nw_progress_follow(&env->episode.progress, env->game);
}

/* Rules read the frame that the agent gets, so a game that has ended must have been concluded. They
 * run even when Python pays instead, which keeps their memory right. */
static double run_rules(nw_env *env) {
    if (NW_UNLIKELY(env->rules->reads_descriptions))
        nw_env_update_descriptions(env);
    double reward = nw_task_run_rules(&env->task, env->rules, env->rule_memory, env->game,
                                      &env->episode.counters);
    return env->task.judged_in_python ? 0 : reward;
}

static void truncate_episode(nw_result *result) {
    result->truncated = true;
    if (result->end_status == NW_RUNNING)
        result->end_status = NW_ABORTED;
}

/* The only place where a limit ends an episode that native code judges. */
static void apply_limits(nw_env *env) {
    nw_result *result = &env->episode.result;
    const nw_counters *counters = &env->episode.counters;
    bool out_of_steps = counters->steps >= env->limits.max_episode_steps;
    bool stopped =
        counters->idle_steps >= env->limits.no_progress_timeout || counters->is_ruled_truncated;
    result->over = result->terminated || result->truncated;
    if (NW_UNLIKELY(out_of_steps || stopped) && !env->task.judged_in_python) {
        truncate_episode(result);
        result->over |= stopped || !env->limits.may_overrun;
    }
}

void nw_env_apply_verdict(nw_env *env, const nw_verdict *verdict) {
    nw_result *result = &env->episode.result;
    if (result->faulted)
        return;
    result->end_status = verdict->end_status;
    result->terminated = verdict->terminated || env->game->status == NW_GAME_ENDED;
    result->truncated = verdict->truncated;
    bool overrunning =
        env->limits.may_overrun && env->episode.counters.steps >= env->limits.max_episode_steps;
    if (overrunning)
        truncate_episode(result);
    result->over = result->terminated || (result->truncated && !overrunning);
}

/* ---- Inputs ---- */

bool nw_env_note_payment(nw_env *env, double reward) {
    nw_episode *episode = &env->episode;
    int64_t position = (int64_t)(nw_episode_position(episode) - episode->raw_keys_since_step) - 1;
    nw_payment payment = {position, reward,
                          episode->counters.at_step_limit ? NW_KEY_PAID_AT_LIMIT : NW_KEY_PAID};
    if (!nw_journal_add(&episode->payments, &payment, sizeof payment))
        return false;
    episode->result.reward = reward;
    episode->result.episode_return = episode->return_before + reward;
    return true;
}

bool nw_env_note_task(nw_env *env, const nw_task *task) {
    nw_episode *episode = &env->episode;
    nw_change change = {.position = nw_episode_position(episode), .task = *task};
    if (!nw_tasks_equal(task, &episode->task) &&
        !nw_journal_add(&episode->changes, &change, sizeof change))
        return false;
    episode->task = *task;
    return true;
}

bool nw_env_note_reseed(nw_env *env, const nw_seeds *seeds) {
    nw_episode *episode = &env->episode;
    nw_change change = {
        .position = nw_episode_position(episode), .is_reseed = true, .seeds = *seeds};
    if (!nw_journal_add(&episode->changes, &change, sizeof change))
        return false;
    nw_game_reseed(env->game, seeds);
    episode->latest_seeds = *seeds;
    episode->latest_seeds.clock = env->game->clock;
    return true;
}

/* ---- Starting ---- */

static void show_inputs_to_game(nw_env *env) {
    env->game->host.wizkit = nw_string_chars(env->episode.first.wizkit);
    env->game->host.level = env->episode.first.level;
}

static void seed_stream(nw_env *env, const nw_reset *reset) {
    if (reset->has_stream_seed) {
        env->stream = nw_stream_for(reset->stream_seed);
        env->unseeded_in = 0;
    }
}

/* Otherwise every child of a fork would play the same "random" games. */
static void redraw_stream_after_fork(nw_env *env) {
    if (env->unseeded_in && env->unseeded_in != nw_process_number) {
        env->stream = nw_random_stream();
        env->unseeded_in = nw_process_number;
    }
}

/* The seeds choose the start, so those of a small pool must vary to reach every one. */
static nw_seeds draw_seeds(const nw_env *env, const nw_reset *reset, uint64_t *stream) {
    return nw_draw_seeds(stream, env->seed_pool, env->seed_pool_size,
                         env->starts && !reset->starts);
}

static nw_seeds seeds_for(const nw_env *env, const nw_reset *reset, uint64_t *stream) {
    return reset->has_seeds      ? reset->seeds
           : env->has_next_seeds ? env->next_seeds
                                 : draw_seeds(env, reset, stream);
}

/* How an episode will begin. */
typedef struct {
    nw_seeds seeds;
    int32_t position; /* among the starts, or -1 */
    const nw_start *start;
} plan;

/* For the next episode, or else for one after that, which nobody has given seeds. */
static plan plan_for(const nw_env *env, const nw_reset *reset, uint64_t *stream, bool is_next) {
    static const nw_start new_game;
    const nw_starts *starts = is_next && reset->starts ? reset->starts : env->starts;
    bool is_given = is_next && (reset->has_seeds || env->has_next_seeds);
    nw_seeds seeds = is_next ? seeds_for(env, reset, stream) : draw_seeds(env, reset, stream);
    int32_t position = starts ? nw_starts_draw(starts, &seeds, is_given) : -1;
    const nw_start *start = position < 0 ? &new_game : nw_start_at(starts, position);
    return (plan){start->has_seeds ? start->seeds : seeds, position, start};
}

void nw_env_foresee(nw_env *env, const nw_reset *reset, uint64_t *core_seeds, size_t count) {
    redraw_stream_after_fork(env);
    uint64_t stream = reset->has_stream_seed ? nw_stream_for(reset->stream_seed) : env->stream;
    for (size_t i = 0; i < count; i++)
        core_seeds[i] = plan_for(env, reset, &stream, !i).seeds.core;
}

bool nw_env_lacks_level(nw_env *env) {
    if (!nw_levels_depend_on_seed(env->levels))
        return false;
    uint64_t core_seed;
    nw_env_foresee(env, &(nw_reset){0}, &core_seed, 1);
    return !nw_level_for(env->levels, core_seed);
}

static void start_game(nw_env *env, nw_level *level) {
    nw_episode *episode = &env->episode;
    nw_game *game = env->game;
    nw_string_assign(&episode->first.wizkit, env->wizkit);
    nw_level_assign(&episode->first.level,
                    level ? level : nw_level_for(env->levels, episode->first.seeds.core));
    show_inputs_to_game(env);
    nw_game_start(game, &episode->first.seeds);
    if (NW_UNLIKELY(env->levels && !game->host.level)) /* the engine would make up a maze */
        nw_game_fail(game, "its level had not been made");
}

static void take_over_game(nw_env *env, const nw_start *start, bool may_end) {
    nw_episode *episode = &env->episode;
    nw_string_assign(&episode->first.wizkit, start->snapshot->episode.first.wizkit);
    nw_level_assign(&episode->first.level, start->snapshot->episode.first.level);
    nw_string_assign(&episode->first.lineage, start->lineage);
    show_inputs_to_game(env);
    nw_game_take_over(env->game, start->snapshot->image, &episode->first.seeds);
    episode->first.seeds.clock = env->game->clock;
    episode->counters.frozen_steps = 0;
    nw_task_take_over(&env->task, env->game);
    if (env->game->status == NW_GAME_ENDED && !may_end) { /* so the first step gets the prompt */
        nw_ttyrec_piece undone = {0};
        nw_recording_take(env->game, &undone);
        nw_ttyrec_piece_free(&undone);
        nw_game_take_over(env->game, start->snapshot->image, &episode->first.seeds);
    }
}

static void begin_episode(nw_env *env, const nw_reset *reset) {
    nw_episode *episode = &env->episode;
    nw_game *game = env->game;
    seed_stream(env, reset);
    if (reset->has_stream_seed) /* otherwise a run of frozen steps carries over, as in NLE */
        episode->counters.frozen_steps = 0;
    if (reset->wizkit)
        nw_string_assign(&env->wizkit, reset->wizkit);
    if (reset->levels)
        nw_levels_assign(&env->levels, reset->levels);
    nw_episode_clear(episode);
    episode->progress = (nw_progress){0};
    episode->first.task = episode->task = env->task;

    redraw_stream_after_fork(env);
    plan next = plan_for(env, reset, &env->stream, true);
    env->has_next_seeds = false;
    episode->first.seeds = next.seeds;
    episode->first.start_drawn =
        reset->starts || !env->starts ? reset->start_number - 1 : next.position;
    if (next.start->snapshot)
        take_over_game(env, next.start, reset->may_end);
    else
        start_game(env, next.start->level);
    episode->latest_seeds = episode->first.seeds;
    episode->first.frozen_steps = episode->counters.frozen_steps;
    if (NW_UNLIKELY(env->starts_to_fail)) {
        env->starts_to_fail--;
        nw_game_fail(game, "a test made its start fail");
    }
    nw_task_start(&env->task, game, &episode->counters);
    if (env->task.takes_commands && !episode->first.lineage)
        nw_read_on(game);
    nw_game_conclude(game);
    if (NW_UNLIKELY(game->status == NW_GAME_ENDED) && !reset->may_end)
        nw_game_fail(game, "its game ended before the first step");
    episode->result = (nw_result){.turns = game->frame.blstats[NW_STAT_TIME]};
    run_rules(env);
    nw_task_judge(&env->task, game, &episode->counters, &episode->result);
    apply_limits(env);
    report_frame(env);
}

/* The limits are this env's, and may not be those under which the snapshot was taken. One that it
 * has already passed truncates the next step, so that the caller sees a flag. Only a snapshot of
 * the very step that this env would have truncated comes back truncated. */
static bool stays_truncated(const nw_env *env, const nw_episode *episode) {
    return episode->result.truncated && !env->task.judged_in_python &&
           (episode->counters.is_ruled_truncated ||
            episode->counters.steps == env->limits.max_episode_steps ||
            episode->counters.idle_steps == env->limits.no_progress_timeout);
}

bool nw_env_has_task_of(const nw_env *env, const nw_snapshot *snapshot) {
    return !memcmp(&env->task, nw_snapshot_task(snapshot), sizeof env->task);
}

bool nw_env_would_find_ended(const nw_env *env, const nw_snapshot *snapshot) {
    return snapshot->episode.result.terminated || stays_truncated(env, &snapshot->episode);
}

static void judge_restored(nw_env *env) {
    nw_result *result = &env->episode.result, was = *result;
    bool is_truncated = stays_truncated(env, &env->episode);
    nw_task_judge(&env->task, env->game, &env->episode.counters, result);
    if (was.terminated) { /* Python may have said so */
        result->terminated = true;
        result->end_status = was.end_status;
    }
    result->over = result->terminated || result->truncated;
    if (is_truncated)
        apply_limits(env);
}

static void restore(nw_env *env, const nw_reset *reset) {
    nw_game *game = env->game;
    nw_image_restore(game, reset->snapshot->image);
    nw_episode_clear(&env->episode);
    nw_episode_copy(&env->episode, &reset->snapshot->episode);
    show_inputs_to_game(env);
    game->host.bad_option = false;
    seed_stream(env, reset);
    if (!nw_env_note_task(env, &env->task) ||
        (reset->has_seeds && !nw_env_note_reseed(env, &reset->seeds)))
        nw_game_fail(game, "there is no memory to record its inputs");
    judge_restored(env);
}

nw_status nw_env_begin(nw_env *env, const nw_reset *reset) {
    env->revision++;
    env->shown_serial = 0; /* the caller may have written to the arrays */
    if (reset->snapshot)
        restore(env, reset);
    else
        begin_episode(env, reset);
    env->game->host.changes.everything = true;
    return !env->episode.result.faulted ? NW_OK
           : env->game->host.bad_option ? NW_BAD_OPTION
                                        : NW_FAULT;
}

/* ---- Stepping ---- */

static void note_step(nw_env *env, const uint8_t *ahead, size_t size, uint8_t key, uint32_t code) {
    if (NW_UNLIKELY((size && !nw_episode_add_keys(&env->episode, ahead, size)) ||
                    !nw_episode_add_step(&env->episode, key, code)))
        nw_game_fail(env->game, "there is no memory to record its keys");
}

static void play_keys(nw_env *env, nw_action action) {
    nw_pressed ahead;
    nw_task_step(&env->task, env->game, action, &env->episode.counters, &ahead);
    note_step(env, ahead.keys, ahead.size, action.keys[action.size - 1], action.code);
}

/* Tries the rules on a frame in the middle of a command, with a copy of their memory. */
static bool would_end(void *untyped) {
    nw_env *env = untyped;
    double memory[env->rules->memory_slots + 1];
    nw_counters counters = env->episode.counters;
    memcpy(memory, env->rule_memory, env->episode.rule_memory_size);
    counters.steps++;
    counters.key = counters.verb = -1;
    if (env->rules->reads_descriptions)
        nw_env_update_descriptions(env);
    nw_task_run_rules(&env->task, env->rules, memory, env->game, &counters);
    return counters.ruled_status != NW_RUNNING;
}

static bool can_end_episode(const nw_rules *rules) {
    return NW_MAX(rules->succeeded, rules->failed) >= rules->constant_count;
}

/* A replay gives the keys that the command came to, and they are pressed as they are. */
__attribute__((noinline)) static void play_command(nw_env *env, nw_action action,
                                                   bool is_replayed) {
    nw_result *result = &env->episode.result;
    nw_order order = nw_order_in(action.code);
    nw_referee referee = {can_end_episode(env->rules) ? would_end : NULL, env};
    int64_t time_before = nw_task_begin_step(env->game);
    nw_keyboard keyboard;
    keyboard.game = env->game;
    keyboard.count = 0;
    for (size_t i = 0; is_replayed && i < action.size - 1; i++)
        nw_press(&keyboard, action.keys[i]);
    nw_deed deed =
        is_replayed
            ? (nw_deed){action.code >> NW_CODE_STOP, action.keys[action.size - 1]}
            : nw_play_command(&keyboard, &referee, order, (const char *)action.keys, action.size);
    result->keys_pressed = (int32_t)keyboard.count;
    result->stopped = deed.stop;
    result->refused = deed.stop == NW_STOP_REFUSED;
    nw_task_count_step(&env->task, env->game, time_before, result->refused ? -1 : deed.key,
                       &env->episode.counters);
    env->episode.counters.verb = result->refused ? -1 : (int32_t)order.verb;
    note_step(env, keyboard.keys, keyboard.count, deed.key,
              action.code | (uint32_t)deed.stop << NW_CODE_STOP);
}

/* A replay has no limit, so it says where one fell. */
static nw_status play(nw_env *env, nw_action action, bool at_step_limit, bool is_replayed) {
    nw_episode *episode = &env->episode;
    nw_result *result = &episode->result;
    env->revision++;
    if (NW_UNLIKELY(episode->raw_keys_since_step)) {
        episode->raw_keys_since_step = 0;
        env->game->host.changes.everything = true; /* the rules follow changes, and missed some */
    }
    if (env->task.takes_commands)
        play_command(env, action, is_replayed);
    else
        play_keys(env, action);
    if (NW_UNLIKELY(env->game->status == NW_GAME_ENDED))
        nw_game_conclude(env->game);
    episode->counters.at_step_limit = at_step_limit;
    result->reward = run_rules(env);
    episode->return_before = result->episode_return;
    result->episode_return += result->reward;
    if (NW_UNLIKELY(episode->counters.at_step_limit) && env->rules->reads_step_limit &&
        !env->task.judged_in_python && !nw_env_note_payment(env, result->reward))
        nw_game_fail(env->game, "there is no memory to record its rewards");
    nw_task_judge(&env->task, env->game, &episode->counters, result);
    apply_limits(env);
    report_frame(env);
    return result->faulted ? NW_FAULT : NW_OK;
}

nw_status nw_env_play(nw_env *env, nw_action action) {
    return play(env, action, env->episode.counters.steps + 1 >= env->limits.max_episode_steps,
                false);
}

/* As in NLE, the next step is not paid for what a raw key did to a stat or to the hero's nutrition.
 */
static void forget_changed_stats(nw_env *env) {
    const nw_rules *rules = env->rules;
    const nw_frame *frame = &env->game->frame;
    for (unsigned i = 0; frame->in_play && i < rules->instruction_count; i++) {
        const nw_instruction *change = &rules->instructions[i];
        if (change->op != NW_TERM_CHANGE || change->a < rules->constant_count)
            continue;
        const nw_instruction *of = &rules->instructions[change->a - rules->constant_count];
        if (of->op == NW_TERM_STAT)
            env->rule_memory[change->memory] = (double)frame->blstats[of->data];
        else if (of->op == NW_TERM_NUTRITION)
            env->rule_memory[change->memory] = frame->internal.nutrition;
    }
}

nw_status nw_env_send_raw_key(nw_env *env, int key) {
    nw_episode *episode = &env->episode;
    nw_game *game = env->game;
    nw_payment note = {(int64_t)nw_episode_position(episode), 0, NW_KEY_RAW};
    env->revision++;
    episode->raw_keys_since_step++;
    if (!nw_episode_add_step(episode, (uint8_t)key, UINT32_MAX) ||
        !nw_journal_add(&episode->payments, &note, sizeof note))
        nw_game_fail(game, "there is no memory to record its keys");
    game->port.messages_size = 0;
    nw_game_press(game, key);
    if (game->status == NW_GAME_PLAYING) {
        forget_changed_stats(env);
    } else {
        nw_game_conclude(game);
        nw_task_judge(&env->task, game, &episode->counters, &episode->result);
        episode->result.over = true;
    }
    report_frame(env);
    return episode->result.faulted ? NW_FAULT : NW_OK;
}

nw_status nw_env_replay_step(nw_env *env, const struct nw_replay_inputs *inputs, size_t position) {
    const uint32_t *ends = inputs->key_ends;
    size_t first = ends && position ? ends[position - 1] : position;
    nw_action action = {inputs->keys + first, ends ? ends[position] - first : 1,
                        inputs->codes ? inputs->codes[position] : UINT32_MAX};
    int note = inputs->notes ? inputs->notes[position] : 0;
    if (env->game->status != NW_GAME_PLAYING)
        return NW_EPISODE_OVER;
    if (NW_UNLIKELY(note == NW_KEY_RAW)) {
        env->episode.result.reward = 0;
        return nw_env_send_raw_key(env, *action.keys);
    }
    nw_status status = play(env, action, note == NW_KEY_PAID_AT_LIMIT, true);
    if (!note || !inputs->rewards)
        return status;
    double reward;
    memcpy(&reward, (const char *)inputs->rewards + position * sizeof reward, sizeof reward);
    return nw_env_note_payment(env, reward) ? status : NW_NO_MEMORY;
}

/* ---- Frames ---- */

void nw_env_update_descriptions(nw_env *env) {
    if (!env->descriptions_follow)
        nw_descriptions_outdate(env->game);
    nw_descriptions_update(env->game);
    env->descriptions_follow = true;
}

void nw_env_show(nw_env *env, const nw_arrays *arrays, size_t row) {
    if (nw_has_descriptions(arrays))
        nw_env_update_descriptions(env);
    nw_publish_whole(env->game, arrays, row);
}

void nw_env_publish(nw_env *env, const nw_arrays *arrays, size_t row) {
    uint64_t serial = arrays ? arrays->serial : 0;
    if ((arrays && nw_has_descriptions(arrays)) || env->rules->reads_descriptions)
        nw_env_update_descriptions(env);
    else
        env->descriptions_follow = false;
    if (serial && serial == env->shown_serial)
        nw_publish_changes(env->game, arrays, row);
    else if (arrays)
        nw_publish_whole(env->game, arrays, row);
    env->shown_serial = serial;
    nw_forget_changes(env->game);
}
