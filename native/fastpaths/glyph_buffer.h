/* The engine's routines that NW_FAST_GLYPH_BUFFER replaces. */
#pragma once

#include "engine/library.h"

extern const nw_binding nw_glyph_buffer_bindings[];

/* For a game that has that fast path, and a cell on the map. */
static inline void nw_glyph_buffer_set(nw_game *game, int cell, int glyph) {
    if (game->glyph_buffer.glyphs[cell] != glyph) {
        game->glyph_buffer.glyphs[cell] = glyph;
        nw_cells_add(&game->glyph_buffer.pending, cell);
    }
}
