#pragma once

#include "state/game.h"

/* The letter that chooses each row of the frame's inventory, then zeros. */
void nw_item_letters(const nw_game *game, uint8_t letters[NW_INVENTORY_SIZE]);
