/* The inventory's part of the frame. These run on the game's stack. */
#pragma once

#include "state/game.h"

void nw_inventory_update(void);
void nw_inventory_settle(nw_game *game);
