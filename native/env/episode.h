/* All that a snapshot carries besides the game: an episode's inputs, and how it stands. */
#pragma once

#include "env/journal.h"
#include "env/levels.h"

typedef struct {
    nw_result result;
    double return_before; /* without the latest step's reward */
    nw_journal keys;      /* the last of each step, and raw ones */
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
    nw_journal leading_keys, changes, payments;

    nw_journal annotations;
} nw_episode;

/* Lets go of the inputs. The counters stay. */
void nw_episode_clear(nw_episode *episode);
/* `to` must be clear, or not initialised but for its `rule_memory`, which must have room. */
void nw_episode_copy(nw_episode *to, const nw_episode *from);
