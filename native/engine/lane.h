/* A lane is one mapping of the engine's code. It runs many games, one at a time.
 *
 * Games that share code addresses share warm branch predictors and instruction caches. A game's
 * stack holds its lane's addresses, so threads take lanes, and a game changes lanes only by being
 * moved. */
#pragma once

#include <pthread.h>

#include "engine/library.h"

typedef struct nw_lane {
    _Alignas(NW_CACHE_LINE) pthread_mutex_t lock;
    char *code;
    nw_game *_Atomic resident;         /* the game that the lane points at, or NULL */
    uint64_t written[NW_STATIC_WORDS]; /* lines that may differ from `pristine`, when there is no
                                          resident */
    char *pristine;                    /* the static lines as linked, packed */
    uint64_t begin_as_zeros[NW_STATIC_WORDS];
    nw_shared *patterns; /* the rc files' patterns as compiled for this lane, or NULL */
    int users;           /* threads and queues, under the process lock */
    atomic_int games;
    const nw_game *regular; /* the game that ran last, which may be gone, and how often in a row */
    uint64_t streak;
    bool is_dedicated; /* its code may be fit for `regular` alone */

    /* For the watchdog. */
    _Atomic uint64_t runs; /* odd while the engine runs */
    _Atomic uint64_t overdue_run;
    _Atomic pid_t thread;
    _Atomic clockid_t thread_clock;
} nw_lane;

/* A lane that nobody else uses, while there can be more. NULL if there can be none, and then
 * nw_mapping_failure says why. */
nw_lane *nw_lane_take(void);
/* The same for one lane in particular. */
nw_lane *nw_lane_take_at(size_t index);
void nw_lane_give_back(nw_lane *lane);
/* Makes `lane`, which must be taken, the game's lane, or leaves it none. The game is not moved. A
 * lane's memory is freed when its last user and its last game have left. */
void nw_lane_assign(nw_game *game, nw_lane *lane);
/* The structs are never freed. Returns NULL past the last. */
nw_lane *nw_lane_at(size_t index);

/* The rest need the lock of the game's lane. */

/* Allocates a new game's copy of the statics that stay in the lane, with their first values. With
 * NW_STATICS_IN_GAME those are just the engine's glyph buffer, which most games never use. */
void nw_lane_start_statics(nw_game *game);
/* Makes the lane ready to run the game. */
void nw_lane_admit(nw_game *game);
/* Comes before each run of the engine's code. Returns false if that can't be made fit for the game.
 */
bool nw_lane_fit_code(nw_game *game);
/* Brings the game's copy of those statics up to date. */
void nw_lane_save(nw_game *game);
/* Takes the game out of the lane without saving its statics. */
void nw_lane_drop(nw_game *game);
/* Saves the game and takes it out of the lane. */
void nw_lane_evict(nw_game *game);

/* Seeds the level generator from the game's settings. Runs on the game's stack. */
void nw_seed_level_rngs(nw_game *game);

/* In the child of a fork: frees the lanes that other threads held, and fails the games that were in
 * them. */
void nw_lanes_after_fork(void);

extern const nw_binding nw_lane_bindings[];
