/* The map's part of the frame. These run on the game's stack. */
#pragma once

#include "state/game.h"

/* Draws several cells at one moment, and returns the last, or -1. Not with NLE's descriptions. */
int nw_map_draw_cells(nw_game *game, const nw_cells *cells, const uint16_t *glyphs);
void nw_map_clear(nw_game *game);
void nw_map_draw(nw_game *game, int x, int y, int glyph);
/* Asks the engine what is at a cell, which changes the game. */
void nw_map_describe(nw_game *game, int x, int y, char text[NW_TEXT_SIZE]);
/* Objects get the glyph of their shuffled appearance, so that it gives nothing away. */
int nw_glyph_as_seen(const nw_game *game, int glyph);
