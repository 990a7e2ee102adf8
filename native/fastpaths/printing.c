/* Messages and moves of the cursor, on their way to the terminal.
 *
 * The engine prints a message letter by letter, asking of each if it ends the line. It moves the
 * cursor by formatting a command, which our terminal would then parse. */
#include "fastpaths/bindings.h"
#include "observe/terminal.h"
#include "observe/window_port.h"

static bool is_replaced(const nw_game *game) { return game->fast_paths & NW_FAST_TEXT; }

/* Text that stays clear of the margin, and has no line break or backspace, only moves the cursor
 * along. */
static void print_on_top_line(const char *text) {
    nw_game *game = nw_current();
    size_t length = strlen(text);
    int column = game->ttyDisplay->cursor_x;
    if (!is_replaced(game) || !length || column < 0 || column + length >= NW_TERMINAL_COLS ||
        game->WIN_MESSAGE < 0 || !game->wins[game->WIN_MESSAGE] || memchr(text, '\n', length) ||
        memchr(text, '\b', length)) {
        NH(game, putsyms)(text);
        return;
    }
    game->wins[game->WIN_MESSAGE]->cursor_x = game->ttyDisplay->cursor_x = column + length;
    nw_terminal_put(game, text);
}

/* A recording needs the command itself, and a terminal amid another command would misread it. */
static void move_cursor(int x, int y) {
    nw_game *game = nw_current();
    nw_terminal *terminal = &game->frame.terminal;
    if (!is_replaced(game) || game->host.ttyrec || (unsigned)x >= NW_TERMINAL_COLS ||
        (unsigned)y >= NW_TERMINAL_ROWS || (game->terminal_on && terminal->state)) {
        NH(game, cmov)(x, y);
        return;
    }
    if (game->terminal_on)
        memcpy(terminal->cursor, (uint8_t[]){y, x}, sizeof terminal->cursor);
    nw_port_leave_cursor(game, x, y);
}

const nw_binding nw_printing_bindings[] = {
    {"putsyms", print_on_top_line}, {"cmov", move_cursor}, {0}};
