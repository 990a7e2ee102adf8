/* The moves of many turns. They go a key at a time, and stop when a player would look up. */
#pragma once

#include "commands/keyboard.h"

/* Says whether the episode would end on the present frame. `ends` may be NULL. */
typedef struct {
    bool (*ends)(void *argument);
    void *argument;
} nw_referee;

/* Each returns why it stopped. `goal` is one of routes.h. */
nw_stop nw_walk_to(nw_keyboard *keyboard, const nw_referee *referee, int goal);
nw_stop nw_run(nw_keyboard *keyboard, const nw_referee *referee, nw_direction way);
nw_stop nw_rest(nw_keyboard *keyboard, const nw_referee *referee);

/* How any command stands once its keys are pressed. */
static inline nw_stop nw_stop_for(const nw_game *game) {
    return game->status != NW_GAME_PLAYING            ? NW_STOP_ENDED
           : game->question || game->xwaitingforspace ? NW_STOP_QUESTION
                                                      : NW_STOP_DONE;
}
