/* Our window port. It keeps the frame, takes keys from the host, and leaves menus, messages and the
 * pacing of --More-- to the engine's own terminal port, as NLE does. */
#pragma once

#include "engine/library.h"

void nw_port_print_glyph(int window, int x, int y, int glyph, int background);
/* Stands in for the terminal port's drawing when no terminal is kept. */
void nw_port_leave_cursor(nw_game *game, int column, int row);

/* Prints those cells of the map, in order. `glyphs` has an entry for every cell. */
void nw_port_print_cells(nw_game *game, const nw_cells *cells, const uint16_t *glyphs);

extern const nw_binding nw_port_bindings[];
