#include "tasks/task.h"

#include <math.h>

#include "commands/command.h"
#include "tasks/rules.h"
#include "tasks/sight.h"

enum { SPACE = ' ', ESCAPE = 033, APPLY = 'a', MAX_AUTOMATIC_KEYS = 10000, MAX_PUSHES = 64 };

/* ---- Prompts ---- */

static void give_up(nw_game *game) { nw_game_fail(game, "its prompts did not end"); }

static bool presses_keys(const nw_task *task) { return !task->is_raw && !task->answered_in_python; }

/* Also adds the key to `log`, unless that is NULL. */
static void press(nw_game *game, int key, nw_pressed *log) {
    if (log && log->size == NW_MAX_ACTION_KEYS - 1)
        return give_up(game);
    if (log)
        log->keys[log->size++] = (uint8_t)key;
    nw_game_press(game, key);
}

void nw_task_start(const nw_task *task, nw_game *game, nw_counters *counters) {
    /* As in NLE, a run of frozen steps carries over from one episode to the next. */
    counters->steps = counters->idle_steps = 0;
    counters->time_penalty = 0;
    counters->key = counters->verb = -1;
    counters->at_step_limit = false;
    /* Spaces would never finish a line of text, such as the name for a scroll picked up on the
     * first turn. */
    for (int keys = 0;
         presses_keys(task) && game->status == NW_GAME_PLAYING && !game->program_state.in_move_loop;
         keys++)
        if (keys < MAX_AUTOMATIC_KEYS)
            nw_game_press(game, game->port.reading_line ? ESCAPE : SPACE);
        else
            give_up(game);
}

static bool is_left_to_the_agent(const nw_task *task, const nw_frame *frame) {
    static const char *const topics[] = {"eat", "attack", "direction?", "pray"};
    for (size_t i = 0; frame->in_play && i < NW_COUNT(topics); i++)
        if (strstr(frame->message, topics[i]))
            return true;
    return task->allow_all_yn_questions;
}

static void answer_prompts(const nw_task *task, nw_game *game, nw_pressed *log) {
    const nw_frame *frame = &game->frame;
    for (int keys = 0; game->status == NW_GAME_PLAYING &&
                       (frame->internal.at_more || frame->internal.reading_line);
         keys++)
        if (keys < MAX_AUTOMATIC_KEYS)
            press(game, frame->internal.at_more ? SPACE : ESCAPE, log);
        else
            give_up(game);
    /* NLE declines one question, and leaves whatever follows it to the agent. */
    if (game->status == NW_GAME_PLAYING && frame->internal.asking &&
        !is_left_to_the_agent(task, frame))
        press(game, ESCAPE, log);
}

void nw_task_take_over(const nw_task *task, nw_game *game) {
    if (task->takes_commands && game->program_state.in_move_loop)
        nw_read_on(game);
    else if (presses_keys(task) && !task->allow_all_modes && game->program_state.in_move_loop)
        answer_prompts(task, game, NULL);
}

/* The keys that MiniHack's KeyRoom (envs/keyroom.py) presses ahead of the agent's, which parity
 * dictates. A door may resist a few pushes, and one that the key has just locked never opens. */
static void unlock_door(const nw_task *task, nw_game *game, nw_pressed *log) {
    int letter = nw_sight_letter_of(game, "key"), way = nw_sight_way_to_closed_door(game);
    if (!letter || !way)
        return;
    const int keys[] = {APPLY, letter, way, 'y'};
    for (size_t i = 0; i < NW_COUNT(keys); i++)
        press(game, keys[i], log);
    answer_prompts(task, game, log);
    int pushes = 0;
    do {
        press(game, way, log);
        answer_prompts(task, game, log);
    } while (++pushes < MAX_PUSHES && game->status == NW_GAME_PLAYING &&
             nw_sight_way_to_closed_door(game));
}

/* ---- Steps ---- */

/* As in NLE's arrays, the last step of a game sees an empty status. */
static int64_t time_shown(const nw_frame *frame) {
    return frame->in_play ? frame->blstats[NW_STAT_TIME] : 0;
}

static double time_penalty(const nw_task *task, int64_t turns, nw_counters *counters) {
    int64_t frozen = counters->frozen_steps = turns ? 0 : counters->frozen_steps + 1;
    double weight = task->penalty_mode == NW_PENALTY_CONSTANT ? frozen > 0
                    : task->penalty_mode == NW_PENALTY_EXP    ? ldexp(1, (int)NW_MIN(frozen, 1023))
                    : task->penalty_mode == NW_PENALTY_SQUARE ? (double)frozen * (double)frozen
                    : task->penalty_mode == NW_PENALTY_LINEAR ? (double)frozen
                                                              : 1;
    return 0.0 + weight * task->penalty_step + (double)turns * task->penalty_time;
}

int64_t nw_task_begin_step(nw_game *game) {
    game->port.messages_size = 0;
    return time_shown(&game->frame);
}

void nw_task_step(const nw_task *task, nw_game *game, nw_action action, nw_counters *counters,
                  nw_pressed *ahead) {
    int key = action.keys[action.size - 1];
    int64_t time_before = nw_task_begin_step(game);
    ahead->size = 0;
    for (size_t i = 0; i < action.size - 1; i++)
        press(game, action.keys[i], ahead);
    if (NW_UNLIKELY(task->unlocks_doors) && key == APPLY) {
        if (!ahead->size && presses_keys(task) && game->status == NW_GAME_PLAYING)
            unlock_door(task, game, ahead);
        time_before = time_shown(&game->frame); /* the door's turns are no part of the penalty */
    }
    nw_game_press(game, key);
    if (presses_keys(task) && (!task->allow_all_modes || game->program_state.game_over))
        answer_prompts(task, game, NULL);
    nw_task_count_step(task, game, time_before, key, counters);
}

void nw_task_count_step(const nw_task *task, const nw_game *game, int64_t time_before, int key,
                        nw_counters *counters) {
    int64_t turns = time_shown(&game->frame) - time_before;
    bool is_penalised = !task->is_raw && game->status != NW_GAME_FAULTED &&
                        (game->frame.in_play || !task->penalises_only_play);
    counters->steps++;
    counters->idle_steps = turns ? 0 : counters->idle_steps + 1;
    counters->key = key;
    counters->time_penalty = is_penalised ? time_penalty(task, turns, counters) : 0;
}

/* ---- Rewards and endings ---- */

double nw_task_run_rules(const nw_task *task, const nw_rules *rules, double *memory,
                         const nw_game *game, nw_counters *counters) {
    nw_step_facts step = {counters->steps,        counters->key,
                          counters->time_penalty, counters->at_step_limit,
                          task->feels_next_level, task->takes_commands && counters->steps,
                          counters->verb};
    nw_ruling ruling = {0, NW_RUNNING, false};
    if (NW_UNLIKELY(!counters->steps))
        memset(memory, 0, rules->memory_slots * sizeof *memory);
    if (game->status != NW_GAME_FAULTED) /* a fault may have left anything in the frame */
        ruling = nw_rules_run(rules, memory, game, &step);
    counters->ruled_status = ruling.end_status;
    counters->is_ruled_truncated = ruling.truncates;
    return ruling.reward;
}

void nw_task_judge(const nw_task *task, const nw_game *game, const nw_counters *counters,
                   nw_result *result) {
    bool ended = game->status == NW_GAME_ENDED;
    result->faulted = result->truncated = game->status == NW_GAME_FAULTED;
    result->is_ascended = game->ending.how == NH_ASCENDED;
    int32_t ruled = task->judged_in_python ? NW_RUNNING : counters->ruled_status;
    bool won = result->is_ascended && ruled == NW_SUCCESS;
    result->end_status = result->faulted ? NW_ABORTED : ended && !won ? NW_DEATH : ruled;
    result->terminated = ended || (!result->faulted && ruled != NW_RUNNING && counters->steps);
}

bool nw_tasks_equal(const nw_task *a, const nw_task *b) {
    return a->is_raw == b->is_raw && a->penalises_only_play == b->penalises_only_play &&
           a->unlocks_doors == b->unlocks_doors && a->penalty_mode == b->penalty_mode &&
           a->penalty_step == b->penalty_step && a->penalty_time == b->penalty_time &&
           a->allow_all_yn_questions == b->allow_all_yn_questions &&
           a->allow_all_modes == b->allow_all_modes && a->judged_in_python == b->judged_in_python &&
           a->answered_in_python == b->answered_in_python &&
           a->feels_next_level == b->feels_next_level && a->takes_commands == b->takes_commands;
}
