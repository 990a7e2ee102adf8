/* All that a snapshot carries besides the game: an episode's inputs, and how it stands. */
#pragma once

#include "env/journal.h"
#include "env/levels.h"
#include "tasks/progress.h"

typedef struct {
    nw_result result;
    double return_before; /* without the latest step's reward */
    nw_journal steps;     /* an nw_step_input for each, and for each raw key */
    size_t raw_keys_since_step;
    nw_counters counters;
    double *rule_memory;     /* it follows the env or the snapshot that holds the episode */
    size_t rule_memory_size; /* in bytes */

    nw_task task; /* as of the latest entry in `changes` */
    nw_seeds latest_seeds;
    struct {
        nw_task task;
        nw_string *wizkit;
        nw_level *level;
        nw_string *lineage; /* of its start, or NULL */
        int32_t start_drawn;
        nw_seeds seeds;
        int64_t frozen_steps;
    } first;
    nw_journal leading_keys; /* for each step that has any, an nw_key_run and then they */
    nw_journal changes, payments;

    nw_journal annotations;
    nw_progress progress;
} nw_episode;

typedef struct {
    uint32_t step, size;
} nw_key_run;

/* How many steps and raw keys it has had. */
static inline size_t nw_episode_position(const nw_episode *episode) {
    return episode->steps.size / sizeof(nw_step_input);
}

/* Notes a step's inputs. Returns false if there is no memory. */
bool nw_episode_add_keys(nw_episode *episode, const uint8_t *keys, size_t size);
static inline bool nw_episode_add_step(nw_episode *episode, uint8_t key, uint32_t code) {
    nw_step_input input = {.key = key};
    memcpy(input.code, &code, sizeof code);
    return nw_journal_add(&episode->steps, &input, sizeof input);
}

/* Lets go of the inputs. The counters stay. */
void nw_episode_clear(nw_episode *episode);
/* `to` must be clear, or not initialised but for its `rule_memory`, which must have room. */
void nw_episode_copy(nw_episode *to, const nw_episode *from);
