/* The hero's spells and skills. See map.h for when these may be called. */
#pragma once

#include "knowledge/map.h"

/* Fills rows for the first `room` spells, and returns how many. The menu's letters follow the rows:
 * a to z, then A. */
int nw_list_spells(const nw_game *game, nw_spell *rows, int room);

/* What #enhance shows of a skill. */
nw_training nw_training_in(const nw_game *game, int skill);
