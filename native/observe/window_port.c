#include "observe/window_port.h"

#include "engine/fault.h"
#include "host/injection.h"
#include "observe/inventory.h"
#include "observe/map.h"
#include "observe/questions.h"
#include "observe/settle.h"
#include "observe/status.h"
#include "observe/terminal.h"

static void wait_for(nw_game *game, nw_wait what) {
    game->port.waits = what;
    nw_yield(game);
}

/* ---- Input ---- */

static int get_key(void) {
    nw_game *game = nw_current();
    if (NW_UNLIKELY(game->host.looking))
        nw_fault("it asked for a key while describing a cell");
    nw_frame_settle(game);
    wait_for(game, NW_WAITS_FOR_KEY);
    if (NW_UNLIKELY(game->host.injection))
        nw_inject(game);
    return NH(game, tty_nhgetch)(); /* which finds the key on its standard input */
}

static int ask(const char *question, const char *choices, int preset) {
    nw_game *game = nw_current();
    game->port.asking = true;
    int answer = nw_ask_for_key(game, question, choices, preset);
    game->port.asking = false;
    return answer;
}

static void get_line(const char *question, char *line) {
    nw_game *game = nw_current();
    game->port.reading_line = true;
    nw_ask_for_line(question, line);
    game->port.reading_line = false;
}

static void choose_character(void) {
    nw_game *game = nw_current();
    if (game->host.stop_at_boot)
        wait_for(game, NW_WAITS_AT_BOOT);
    nw_ask_for_character(game);
}

/* ---- Output ---- */

/* The terminal port decides how to treat the top line by whether the cursor is on it. */
void nw_port_leave_cursor(nw_game *game, int column, int row) {
    game->ttyDisplay->cursor_x = column;
    game->ttyDisplay->cursor_y = row;
}

void nw_port_print_glyph(int window, int x, int y, int glyph, int background) {
    nw_game *game = nw_current();
    x = (int8_t)x;
    y = (int8_t)y;
    if (window == game->WIN_MAP)
        nw_map_draw(game, x, y, glyph);
    if (game->silent)
        nw_port_leave_cursor(game, x, y + 1);
    else
        NH(game, tty_print_glyph)(window, x, y, glyph, background);
}

void nw_port_print_cells(nw_game *game, const nw_cells *cells, const uint16_t *glyphs) {
    /* NLE's descriptions run the engine between one cell and the next. */
    if (!(game->fast_paths & NW_FAST_SYMBOLS) || game->frame.nle_descriptions) {
        NW_EACH_CELL (cell, cells)
            nw_port_print_glyph(game->WIN_MAP, nw_cell_x(cell), nw_cell_y(cell), glyphs[cell],
                                NH_GLYPH_NONE);
        return;
    }
    int last = nw_map_draw_cells(game, cells, glyphs);
    if (!game->silent)
        NW_EACH_CELL (cell, cells)
            NH(game, tty_print_glyph)(game->WIN_MAP, nw_cell_x(cell), nw_cell_y(cell), glyphs[cell],
                                      NH_GLYPH_NONE);
    else if (last >= 0)
        nw_port_leave_cursor(game, nw_cell_x(last), nw_cell_y(last) + 1);
}

static void move_cursor(int window, int x, int y) {
    nw_game *game = nw_current();
    if (game->silent && window == game->WIN_MAP && window >= 0)
        nw_port_leave_cursor(game, x - 1, y + 1);
    else
        NH(game, tty_curs)(window, x, y);
}

static void clear(int window) {
    nw_game *game = nw_current();
    if (window == game->WIN_MAP)
        nw_map_clear(game);
    NH(game, tty_clear_nhwindow)(window);
}

static void destroy(int window) {
    nw_game *game = nw_current();
    if (window == game->WIN_MAP && !game->shared[NW_SHARED_LAST_FRAME]) {
        nw_frame_settle(game);
        wait_for(game, NW_WAITS_AT_LAST_FRAME);
    }
    NH(game, tty_destroy_nhwindow)(window);
}

static void put_string(int window, int attributes, const char *text) {
    nw_game *game = nw_current();
    if (window == game->WIN_MESSAGE && text) {
        size_t length = strnlen(text, NH_LINE_SIZE - 1);
        memcpy(game->port.last_message, text, length);
        game->port.last_message[length] = '\0';
        nw_tell(game, attributes, text, length);
    } else {
        NH(game, tty_putstr)(window, attributes, text);
    }
}

static void raw_print(const char *text) {
    nw_terminal_put(nw_current(), text);
    nw_terminal_put(nw_current(), "\n");
}

static void enable_status_field(int field, const char *name, const char *format, int enable) {
    nw_game *game = nw_current();
    game->status_memo.outdated = true;
    NH(game, tty_status_enablefield)(field, name, format, enable);
}

static void update_status(int field, void *value, int change, int percent, int color,
                          unsigned long *masks) {
    nw_game *game = nw_current();
    if (field == NH_STATUS_FLUSH || field == NH_STATUS_RESET)
        nw_status_read(game, game->frame.blstats);
    else if (field == NH_STATUS_CONDITION)
        game->frame.blstats[NW_STAT_CONDITION] = *(long *)value;
    NH(game, tty_status_update)(field, value, change, percent, color, masks);
}

static void no_delay(void) {}

/* There is only this port, so a `windowtype` option, which many rc files have, changes nothing. */
static void choose_port(void) {
    nw_game *game = nw_current();
    nh_window_procs *port = &game->windowprocs;
    /* The name and capabilities are those of NLE's port, and the functions start as the terminal's.
     */
    NH(game, choose_windows)("rl");
    memcpy(port->bytes + NH_WINDOW_PROCS_FIRST_FUNCTION,
           game->tty_procs.bytes + NH_WINDOW_PROCS_FIRST_FUNCTION,
           sizeof *port - NH_WINDOW_PROCS_FIRST_FUNCTION);
    port->player_selection = choose_character;
    port->clear = clear;
    port->destroy = destroy;
    port->move_cursor = move_cursor;
    port->put_string = put_string;
    port->message_menu = NH(game, genl_message_menu);
    port->update_inventory = nw_inventory_update;
    port->print_glyph = nw_port_print_glyph;
    port->raw_print = port->raw_print_bold = raw_print;
    port->get_key = port->get_key_or_click = get_key;
    port->ask = ask;
    port->get_line = get_line;
    port->delay = no_delay;
    port->enable_status_field = enable_status_field;
    port->update_status = update_status;
}

const nw_binding nw_port_bindings[] = {
    {"choose_windows", choose_port},
    {"tty_nhgetch", get_key},
    {"tty_getlin", nw_ask_for_line},
    {"tty_get_ext_cmd", nw_ask_for_command},
    {"tty_display_nhwindow", nw_display_window},
    {"xwaitforspace", nw_wait_for_reader},
    {"getobj", nw_ask_for_item},
    {"paranoid_query", nw_ask_to_confirm},
    {"safe_qbuf", nw_name_in_question},
    {"getdir", nw_ask_for_direction},
    {"getpos", nw_ask_for_position},
    {0},
};
