/* The evaluator of rules. */
#pragma once

#include "state/game.h"
#include "tasks/terms.h"

/* What rules know of a step besides its frame. */
typedef struct {
    int64_t steps; /* 0 for an episode's first frame, when the memory must be all zeros */
    int key;
    double time_penalty;
    bool at_step_limit;
    bool feels_next_level; /* as in nw_task */
    bool is_command;       /* so that any of its messages was on the top line */
    int verb;
} nw_step_facts;

typedef struct {
    double reward;
    int32_t end_status; /* NW_RUNNING, NW_DEATH or NW_SUCCESS */
    bool truncates;
} nw_ruling;

/* Runs the program on the game's frame. Call it once for each frame, before that is published, and
 * with the descriptions up to date if the rules read them. */
nw_ruling nw_rules_run(const nw_rules *rules, double *memory, const nw_game *game,
                       const nw_step_facts *step);
