/* What NetHack's own record says of a game, or would say if the player quit now. */
#pragma once

#include "state/game.h"

nw_record nw_record_of(const nw_game *game);
/* Call these as the engine announces the ending, and as it exits. Points are added in between. */
void nw_record_cause(nw_game *game, int how);
void nw_record_ending(nw_game *game);
