/* An object as a row of `Item`. See map.h for when these may be called. */
#pragma once

#include "knowledge/map.h"

/* Once for the process, after the engine is loaded. */
void nw_prepare_items(void);

/* What the object's name would tell. With `is_examined`, a hero who can see has a close look first,
 * as when the game lists an inventory or a menu. The row has no price and no place. */
nw_item nw_item_of(const nw_game *game, const nh_object *object, bool is_examined);

/* Adds what each object's name would quote: the debt for one that is unpaid, and for one that lies
 * in the hero's shop its price. Outside a shop this costs next to nothing. */
void nw_add_prices(nw_game *game, const nh_object *const *objects, nw_item *rows, int count);
