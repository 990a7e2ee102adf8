/* The level that the map shows, which is not always the one that the engine holds.
 *
 * When the hero changes level, the engine loads the new one, and may then wait at a --More-- with
 * the old map still on show. So the game is copied as the hero leaves, and the copy is kept until
 * the map is cleared. Whatever reads the level or the hero's place for a view goes through here. */
#pragma once

#include "engine/library.h"

/* Calls `view` on the host's stack, with the engine holding the level on show. It needs the lock of
 * the game's lane. Returns false, without calling it, if there is no memory. */
bool nw_view_level_on_show(nw_game *game, void (*view)(nw_game *, void *), void *argument);
/* The game as it holds that level, to read plain values from. Its pointers can't be followed. */
const nw_game *nw_state_on_show(const nw_game *game);

/* For when the map is cleared. It runs on the game's stack. */
void nw_forget_level_left(nw_game *game);

extern const nw_binding nw_level_on_show_bindings[];
