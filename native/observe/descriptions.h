/* screen_descriptions.
 *
 * A pure description is a function of the game's present state, so it is the same whether it was
 * selected all along or asked for now. None of this is in the game's state. */
#pragma once

#include "state/game.h"

/* Brings the descriptions up to date. It needs the lock of the game's lane, and must see every
 * change of the map; otherwise call nw_descriptions_outdate first. */
void nw_descriptions_update(nw_game *game);
void nw_descriptions_outdate(nw_game *game);

/* What the last update found, which is also what the key's writer gives. */
const char *nw_description_of(const nw_game *game, int cell);
