/* The last work on a frame. This runs on the game's stack. */
#pragma once

#include "state/game.h"

/* Completes the frame when the game stops to wait for a key. */
void nw_frame_settle(nw_game *game);
