/* The turn, on a terminal's status line.
 *
 * For each turn the engine lays out the whole line again. While only the last digit changes, that
 * comes to printing one field where it stands. The engine keeps that field three times over, and
 * later redraws whatever differs, so all three are brought up to date. */
#include "fastpaths/turn_counter.h"

#include "observe/terminal.h"
#include "observe/window_port.h"

enum { LINE = 1 }; /* of the window. With three lines the turn is on another, and is not found */

/* Of the engine's two records, which take turns, the one that it last wrote. NULL if they agree. */
static nh_status_field *latest_record(nw_game *game) {
    nh_status_field *one = &game->blstats[0][NH_STATUS_TIME];
    nh_status_field *other = &game->blstats[1][NH_STATUS_TIME];
    return one->number == other->number ? NULL : one->number > other->number ? one : other;
}

/* The engine's way to the field begins with moves from where it believes the cursor to be. */
static bool is_terminal_as_believed(const nw_game *game) {
    const nw_terminal *terminal = &game->frame.terminal;
    return !terminal->state && terminal->cursor[0] == game->ttyDisplay->cursor_y &&
           terminal->cursor[1] == game->ttyDisplay->cursor_x;
}

bool nw_advance_turn_counter(nw_game *game) {
    bool is_replaced = game->fast_paths & NW_FAST_TURN_COUNTER && game->terminal_on;
    nh_status_field *record = is_replaced ? latest_record(game) : NULL;
    if (!record || record->highlight_rules || game->moves <= record->number ||
        game->moves / 10 != record->number / 10 || game->host.ttyrec || game->WIN_STATUS < 0 ||
        !is_terminal_as_believed(game))
        return false;
    nh_window *window = game->wins[game->WIN_STATUS];
    char *text = game->status_vals[NH_STATUS_TIME], *line = (char *)window->lines[LINE];
    char *shown = *text ? strstr(line, text) : NULL;
    size_t length = strlen(text), end = shown ? shown - line + length : NW_TERMINAL_COLS;
    if (end >= NW_TERMINAL_COLS - 1)
        return false;
    nw_note_path(game, NW_FAST_TURN_COUNTER);
    record->number = game->moves;
    text[length - 1] = shown[length - 1] = '0' + game->moves % 10;
    memcpy(game->frame.terminal.cursor, (uint8_t[]){window->top + LINE, end - length}, 2);
    nw_terminal_put(game, text);
    window->cursor_x = end;
    window->cursor_y = LINE;
    nw_port_leave_cursor(game, end, window->top + LINE);
    return true;
}
