/* Faults on demand, to test that each kind is contained. */
#pragma once

#include "base/core.h"

/* Runs on the game's stack, and fails in the way that its host asked for. */
void nw_inject(nw_game *game);
