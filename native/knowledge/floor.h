/* What lies on the floor. See map.h for when these may be called. */
#pragma once

#include "knowledge/map.h"

/* Fills rows for the top objects of the nearest `room` cells that are remembered to have any,
 * nearest first, and returns how many. */
int nw_list_objects(nw_game *game, nw_item *rows, int room);

/* Finds the first `room` objects that looking down would list, and returns how many. Inside a
 * monster they are what it carries. */
int nw_find_underfoot(nw_game *game, const nh_object **objects, int room);
/* The same as rows, up to NW_INVENTORY_SIZE of them. */
int nw_list_underfoot(nw_game *game, nw_item *rows, int room);

/* The writing that looking down would read, or NULL. */
const nh_engraving *nw_engraving_underfoot(nw_game *game);
