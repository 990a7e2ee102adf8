/* What the hero carries, and knows of such things. See map.h for when these may be called. */
#pragma once

#include "knowledge/map.h"

/* Finds the engine's object for each row of `inv_letters`, and returns how many rows there are. In
 * the middle of a command one can be gone already, and is NULL. */
int nw_find_inventory(const nw_game *game, const nh_object *objects[NW_INVENTORY_SIZE]);

/* Brings `inventory` and `item_count` up to date. It works only on the rows that have changed. */
nw_known *nw_know_inventory(nw_game *game);

/* For each kind of object, whether it is identified. */
const uint8_t *nw_know_discoveries(nw_game *game);
