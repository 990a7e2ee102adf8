/* A game's ttyrec, as nlewrap_env.h offers it. Each of these needs the game entered. */
#pragma once

#include "game/game.h"

void nw_recording_take(nw_game *game, nw_ttyrec_piece *piece);
void nw_recording_stop(nw_game *game, bool quit, nw_ttyrec_piece *piece);
/* Returns false if there is no memory, and changes nothing then. */
bool nw_recording_switch(nw_game *game, const nw_ttyrec_switch *change);
