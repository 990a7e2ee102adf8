/* What the hero is and how things stand. See map.h for when this may be called. */
#pragma once

#include "knowledge/map.h"

nw_hero nw_know_hero(nw_game *game);
