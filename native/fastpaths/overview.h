#pragma once

#include "engine/library.h"

/* Bracket each change of view, which ends by asking for the overview. */
void nw_overview_begin_view(nw_game *game, bool is_blank);
void nw_overview_end_view(nw_game *game);
/* Asks for it, when the terrain in sight is in `lastseentyp` and has no raised drawbridge. */
void nw_overview_after_noted_view(nw_game *game);
