/* An environment: a game, its task and limits, and the stream that seeds its episodes.
 *
 * These are the parts from which the public calls and the pool's jobs are made. */
#pragma once

#include "env/snapshot.h"
#include "env/starts.h"
#include "tasks/task.h"

struct nw_env {
    _Alignas(NW_CACHE_LINE) nw_game *game;
    bool descriptions_follow; /* they have seen every change of the map */
    uint64_t shown_serial;    /* of the arrays that got the last frame */
    uint64_t revision;
    nw_limits limits;
    nw_task task;
    const nw_rules *rules;
    nw_episode episode;

    /* For the next new game. */
    bool has_next_seeds;
    nw_seeds next_seeds;
    nw_string *wizkit;
    nw_levels *levels;
    nw_starts *starts;
    uint64_t stream;      /* of seeds. A restore leaves it alone */
    unsigned unseeded_in; /* the process that the stream was drawn for, or 0 if it was seeded */
    const uint64_t *seed_pool;
    size_t seed_pool_size;
    int32_t starts_to_fail;

    double rule_memory[];
};

/* NW_NOT_STARTED if it has no game. */
nw_status nw_env_check_game(const nw_env *env);
/* The same, and after NW_OK the game is entered until nw_env_close. */
nw_status nw_env_open_game(nw_env *env);
void nw_env_close(nw_env *env);

/* Whether a new game with the next seeds would find no level. */
bool nw_env_lacks_level(nw_env *env);

/* ---- The rest need the game entered. ---- */

nw_status nw_env_begin(nw_env *env, const nw_reset *reset);
/* It does not ask whether the task or a limit has ended the episode. */
nw_status nw_env_play(nw_env *env, nw_action action);
nw_status nw_env_send_raw_key(nw_env *env, int key);
nw_status nw_env_replay_step(nw_env *env, const struct nw_replay_inputs *inputs, size_t position);

/* These return false if there is no memory, and change nothing then. */
bool nw_env_note_payment(nw_env *env, double reward);
bool nw_env_note_task(nw_env *env, const nw_task *task);
bool nw_env_note_reseed(nw_env *env, const nw_seeds *seeds);

void nw_env_apply_verdict(nw_env *env, const nw_verdict *verdict);

/* Writes the frame to row `row` of `arrays`, which may be NULL. Call it after each change. */
void nw_env_publish(nw_env *env, const nw_arrays *arrays, size_t row);
/* Writes whole fields, and leaves what has changed to be published. */
void nw_env_show(nw_env *env, const nw_arrays *arrays, size_t row);
void nw_env_update_descriptions(nw_env *env);
