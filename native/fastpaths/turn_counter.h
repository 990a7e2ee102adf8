#pragma once

#include "state/game.h"

/* Shows the present turn on the terminal's status line, as the engine's timebot() would. Returns
 * false, and does nothing, if that takes more than changing one digit. */
bool nw_advance_turn_counter(nw_game *game);
