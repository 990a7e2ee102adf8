/* A task: which prompts it answers, its penalty for time, and what its rules make of a frame. */
#pragma once

#include "game/game.h"

/* Presses on until the hero can act. */
void nw_task_start(const nw_task *task, nw_game *game, nw_counters *counters);
/* Answers what a game from elsewhere was left asking, if the task would have. */
void nw_task_take_over(const nw_task *task, nw_game *game);

typedef struct {
    size_t size;
    uint8_t keys[NW_MAX_ACTION_KEYS];
} nw_pressed;

/* Presses an action's keys, answers what the task answers, and counts the step. `ahead` gets all
 * that is pressed before the last of them, which with that one is an action that does the same. */
void nw_task_step(const nw_task *task, nw_game *game, nw_action action, nw_counters *counters,
                  nw_pressed *ahead);
/* The parts of a step before its keys and after them. The first returns the second's `time_before`.
 */
int64_t nw_task_begin_step(nw_game *game);
void nw_task_count_step(const nw_task *task, const nw_game *game, int64_t time_before, int key,
                        nw_counters *counters);
/* Runs the rules on the frame that a start or a step has come to, and returns the reward. */
double nw_task_run_rules(const nw_task *task, const nw_rules *rules, double *memory,
                         const nw_game *game, nw_counters *counters);
/* Sets `end_status`, `terminated` and `truncated`. Limits are the env's to apply. */
void nw_task_judge(const nw_task *task, const nw_game *game, const nw_counters *counters,
                   nw_result *result);
bool nw_tasks_equal(const nw_task *a, const nw_task *b);
