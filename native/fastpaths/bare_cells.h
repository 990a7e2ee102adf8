#pragma once

#include "engine/library.h"

/* Does what the engine's newsym would for each cell in turn. The terrain of those in sight must
 * already be noted in `lastseentyp`. */
void nw_redraw_cells(nw_game *game, const nh_coord *cells, size_t count);
