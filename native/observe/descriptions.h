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

/* These give what the last update found. */
const char *nw_description_of(const nw_game *game, int cell);
void nw_descriptions_write_all(const nw_game *game, char (*texts)[NW_TEXT_SIZE]);
/* Writes the cells that changed since this was last called. */
void nw_descriptions_write_changes(const nw_game *game, char (*texts)[NW_TEXT_SIZE]);
