/* NLE's tasks: which prompts they answer, what they reward, and when they end. */
#pragma once

#include "game/game.h"

/* Presses on until the hero can act. */
void nw_task_start(const nw_task *task, nw_game *game, nw_counters *counters);
/* Presses a key and answers what the task answers. Fills in the reward and how the episode stands.
 */
void nw_task_step(const nw_task *task, nw_game *game, int key, nw_counters *counters,
                  nw_result *result);
/* Sets `end_status`, `terminated` and `truncated` from the game. Limits are the env's to apply. */
void nw_task_judge(const nw_task *task, const nw_game *game, const nw_counters *counters,
                   nw_result *result);
bool nw_tasks_equal(const nw_task *a, const nw_task *b);
