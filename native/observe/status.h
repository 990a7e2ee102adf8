/* The frame's blstats. This runs on the game's stack. */
#pragma once

#include "state/game.h"

/* Reads the hero's present values. The condition bits are left as the status line last had them. */
void nw_status_read(nw_game *game, int64_t *stats);
