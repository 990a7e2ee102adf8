#include "harness.h"
#include "observe/terminal.h"
#include "observe/ttyrec.h"

enum { WIDTH = NW_TERMINAL_COLS, LAST_ROW = NW_TERMINAL_ROWS - 1 };

void nw_ttyrec_add_output(nw_game *game, const char *bytes, size_t size) {
    (void)game, (void)bytes, (void)size;
    CHECK(!"nothing is recorded");
}

static const nw_terminal *begin(nw_game *game, const char *text) {
    game->terminal_on = true;
    nw_terminal_start(game);
    nw_terminal_put(game, text);
    return &game->frame.terminal;
}

static bool shows(const nw_terminal *terminal, int row, int column, const char *text) {
    return !memcmp(terminal->chars + row * WIDTH + column, text, strlen(text));
}

static bool has_cursor_at(const nw_terminal *terminal, int row, int column) {
    return terminal->cursor[0] == row && terminal->cursor[1] == column;
}

static void text_goes_where_the_cursor_is(nw_game *game) {
    const nw_terminal *terminal = begin(game, "abc\b\bX\r\n\tT\033[5;10Hfar\033[2A\033[3Dup");
    CHECK(shows(terminal, 0, 0, "aXc "));
    CHECK(shows(terminal, 1, 7, " T "));
    CHECK(shows(terminal, 4, 8, " far "));
    CHECK(shows(terminal, 2, 8, " up "));
    CHECK(has_cursor_at(terminal, 2, 11));
}

static void the_last_cell_wraps_and_scrolls(nw_game *game) {
    const nw_terminal *terminal = begin(game, "gone\r\nkept\033[99;99H<>");
    CHECK(shows(terminal, 0, 0, "kept "));
    CHECK(shows(terminal, LAST_ROW - 1, WIDTH - 2, " <> "));
    CHECK(has_cursor_at(terminal, LAST_ROW, 1));
}

static void erasing_stops_at_its_bounds(nw_game *game) {
    const nw_terminal *terminal = begin(game, "0123456789\r\nabcdef\r\nlast\033[1;4H\033[K");
    CHECK(shows(terminal, 0, 0, "012       ") && shows(terminal, 1, 0, "abcdef"));
    nw_terminal_put(game, "\033[2;3H\033[J");
    CHECK(shows(terminal, 0, 0, "012") && shows(terminal, 1, 0, "ab    ") &&
          shows(terminal, 2, 0, "    "));
    nw_terminal_put(game, "\033[2J");
    CHECK(shows(terminal, 0, 0, "   ") && has_cursor_at(terminal, 1, 2));
}

static void styles_become_colors(nw_game *game) {
    const nw_terminal *terminal = begin(game, "a \033[31mb\033[1;34mc\033[7md\033[0me");
    CHECK(!memcmp(terminal->colors, (int8_t[]){7, 0, 1, 12, 28, 7}, 6));
}

/* The registered arrays are told of the marked cells only. */
static void any_bytes_stay_on_the_screen_and_are_marked(nw_game *game) {
    static const char likely[] = "\033\033\033[[[;;0123456789ABCDHJKm()?\b\t\n\r ";
    const nw_terminal *terminal = begin(game, "");
    for (int round = 0; round < 5000; round++) {
        nw_terminal before = *terminal;
        char text[40] = {0};
        for (size_t i = 0; i + 1 < sizeof text; i++)
            text[i] = below(4) ? likely[below(sizeof likely - 1)] : (char)(1 + below(255));
        game->host.changes.terminal_rows = 0;
        nw_terminal_put(game, text);
        CHECK(terminal->cursor[0] <= LAST_ROW && terminal->cursor[1] < WIDTH);
        for (int cell = 0; cell < NW_TERMINAL_CELLS; cell++) {
            bool is_same = before.chars[cell] == terminal->chars[cell] &&
                           before.colors[cell] == terminal->colors[cell];
            CHECK(is_same || game->host.changes.terminal_rows >> cell / WIDTH & 1);
            CHECK(terminal->colors[cell] >= 0 && terminal->colors[cell] < 32);
        }
    }
}

int main(void) {
    run(text_goes_where_the_cursor_is, NULL);
    run(the_last_cell_wraps_and_scrolls, NULL);
    run(erasing_stops_at_its_bounds, NULL);
    run(styles_become_colors, NULL);
    run(any_bytes_stay_on_the_screen_and_are_marked, NULL);
}
