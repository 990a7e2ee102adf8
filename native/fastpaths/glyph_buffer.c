/* The glyphs that are waiting to be drawn, as a bit set.
 *
 * The engine keeps them in 13 KB, and scans each row's span at every flush. That buffer is not
 * moved into the game, so one that uses it must swap it in and out of its lane. Here they take a
 * quarter of that, in the game's own memory, and a flush visits only the pending cells, in the same
 * order. These are all of the functions that use the engine's buffer. */
#include "fastpaths/bindings.h"
#include "fastpaths/status_line.h"
#include "observe/window_port.h"

static bool is_replaced(const nw_game *game) { return game->fast_paths & NW_FAST_GLYPH_BUFFER; }
static bool is_on_map(int x, int y) {
    return (unsigned)(x - 1) < NW_MAP_WIDTH && (unsigned)y < NH_ROWS;
}

static void set_glyph(int x, int y, int glyph) {
    nw_game *game = nw_current();
    nw_note_cell(game, x, y);
    /* Given bad arguments, the engine's own complains and draws nothing. */
    if (NW_UNLIKELY(!is_replaced(game) || !is_on_map(x, y) || glyph >= NH_GLYPH_NONE)) {
        NH(game, show_glyph)(x, y, glyph);
    } else if (game->glyph_buffer.glyphs[nw_cell_at(x, y)] != glyph) {
        game->glyph_buffer.glyphs[nw_cell_at(x, y)] = glyph;
        nw_cells_add(&game->glyph_buffer.pending, nw_cell_at(x, y));
    }
}

static void redraw_cell(int x, int y) {
    nw_game *game = nw_current();
    if (!is_replaced(game)) {
        NH(game, newsym_force)(x, y);
        return;
    }
    NH(game, newsym)(x, y);
    if (is_on_map(x, y))
        nw_cells_add(&game->glyph_buffer.pending, nw_cell_at(x, y));
}

static int get_glyph(int x, int y) {
    nw_game *game = nw_current();
    x = (int8_t)x;
    y = (int8_t)y;
    /* A description is of what the frame shows, which can be older than what is waiting. */
    if (NW_UNLIKELY(game->host.looking) && is_on_map(x, y) &&
        nw_cells_have(&game->frame.drawn, nw_cell_at(x, y)))
        return game->frame.drawn_as[nw_cell_at(x, y)] & NW_DRAWN_GLYPH;
    if (!is_replaced(game))
        return NH(game, glyph_at)(x, y);
    if (is_on_map(x, y))
        return game->glyph_buffer.glyphs[nw_cell_at(x, y)];
    return x == 0 && (unsigned)y < NH_ROWS ? NH_GLYPH_STONE : NH_GLYPH_FLOOR;
}

static void clear(void) {
    nw_game *game = nw_current();
    if (!is_replaced(game)) {
        NH(game, clear_glyph_buffer)();
        return;
    }
    nw_cells_clear(&game->glyph_buffer.pending);
    for (int cell = 0; cell < NW_MAP_CELLS; cell++)
        game->glyph_buffer.glyphs[cell] = NH_GLYPH_STONE;
}

/* The contract of row_refresh in the engine's display.c: the row is already blank, so stone is left
 * out. */
static void redraw_row(int first_x, int last_x, int y) {
    nw_game *game = nw_current();
    if (!is_replaced(game)) {
        NH(game, row_refresh)(first_x, last_x, y);
        return;
    }
    nw_cells row = {0};
    for (int x = first_x; x <= last_x; x++)
        if (is_on_map(x, y) && game->glyph_buffer.glyphs[nw_cell_at(x, y)] != NH_GLYPH_STONE)
            nw_cells_add(&row, nw_cell_at(x, y));
    nw_port_print_cells(game, &row, game->glyph_buffer.glyphs);
}

/* This follows flush_screen in NetHack's display.c, whose order the game can notice: the cells, the
 * cursor, and then the status line. */
static void flush(int mode) {
    enum { HOLD_OR_RELEASE = -1 };
    nw_game *game = nw_current();
    nw_glyph_buffer *buffer = &game->glyph_buffer;
    if (!is_replaced(game)) {
        NH(game, flush_screen)(mode);
        return;
    }
    buffer->held ^= mode == HOLD_OR_RELEASE;
    /* It is drawing if this is for a complaint of the engine's, about a cell that we draw. */
    if (buffer->held || NW_UNLIKELY(buffer->drawing))
        return;
    buffer->drawing = true;
    if (buffer->pending.words_in_use) {
        nw_note_path(game, NW_FAST_GLYPH_BUFFER);
        nw_port_print_cells(game, &buffer->pending, buffer->glyphs);
        nw_cells_clear(&buffer->pending);
    }
    if (mode)
        game->windowprocs.move_cursor(game->WIN_MAP, game->u.x, game->u.y);
    NH(game, tty_display_nhwindow)(game->WIN_MAP, false);
    buffer->drawing = false;
    nw_status_line_catch_up(game);
}

const nw_binding nw_glyph_buffer_bindings[] = {
    {"show_glyph", set_glyph},
    {"newsym_force", redraw_cell},
    {"glyph_at", get_glyph},
    {"clear_glyph_buffer", clear},
    {"row_refresh", redraw_row},
    {"flush_screen", flush},
    {0},
};
