/* The monsters on the map. See map.h for when this may be called. */
#pragma once

#include "knowledge/map.h"

/* Fills rows for the nearest `room`, nearest first, and returns how many. They include the marks of
 * unseen ones and of warnings, but not the hero, a steed or an engulfer. */
int nw_list_monsters(nw_game *game, nw_monster *rows, int room);
