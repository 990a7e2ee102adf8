/* The tty_* fields: a 24 by 80 terminal that understands the few ANSI sequences that the engine
 * sends. Where terminals differ, it does as NLE's does. */
#include "observe/terminal.h"

#include "observe/ttyrec.h"

enum { TEXT, AFTER_ESCAPE, IN_SEQUENCE, CHOOSING_CHARACTER_SET };
enum { ROW, COLUMN };
enum {
    LAST_ROW = NW_TERMINAL_ROWS - 1,
    LAST_COLUMN = NW_TERMINAL_COLS - 1,
    DEFAULT_COLOR = 9,
    INVERSE = 16,
    TAB = 8
};

void nw_terminal_start(nw_game *game) {
    game->frame.terminal.foreground = DEFAULT_COLOR;
    memset(game->frame.terminal.chars, ' ', NW_TERMINAL_CELLS);
}

static void erase(nw_game *game, int from, int to) {
    memset(game->frame.terminal.chars + from, ' ', to - from);
    memset(game->frame.terminal.colors + from, NH_BLACK, to - from);
    game->host.changes.terminal_rows |=
        (2u << (to - 1) / NW_TERMINAL_COLS) - (1u << from / NW_TERMINAL_COLS);
}

static void line_feed(nw_game *game) {
    enum { KEPT = LAST_ROW * NW_TERMINAL_COLS };
    nw_terminal *terminal = &game->frame.terminal;
    if (terminal->cursor[ROW] < LAST_ROW) {
        terminal->cursor[ROW]++;
        return;
    }
    memmove(terminal->chars, terminal->chars + NW_TERMINAL_COLS, KEPT);
    memmove(terminal->colors, terminal->colors + NW_TERMINAL_COLS, KEPT);
    game->host.changes.terminal_rows |= (1u << LAST_ROW) - 1;
    erase(game, KEPT, NW_TERMINAL_CELLS);
}

static inline int cursor_cell(const nw_terminal *terminal) {
    return terminal->cursor[ROW] * NW_TERMINAL_COLS + terminal->cursor[COLUMN];
}

/* Prints the first byte, and goes on up to a control character or the margin. Returns how many. */
static inline int print_run(nw_game *game, const uint8_t *text) {
    nw_terminal *terminal = &game->frame.terminal;
    int color = NH_GRAY, blank_color = NH_BLACK, inverse = terminal->inverse ? INVERSE : 0;
    if (terminal->foreground != DEFAULT_COLOR)
        color = blank_color = terminal->foreground | (terminal->bold ? NH_BRIGHT : 0);
    int cell = cursor_cell(terminal), room = NW_TERMINAL_COLS - terminal->cursor[COLUMN], count = 0;
    do {
        uint8_t symbol = terminal->chars[cell + count] = text[count];
        terminal->colors[cell + count] = (symbol == ' ' ? blank_color : color) + inverse;
    } while (++count < room && text[count] >= ' ');
    game->host.changes.terminal_rows |= 1u << terminal->cursor[ROW];
    terminal->cursor[COLUMN] += count;
    if (count == room) {
        terminal->cursor[COLUMN] = 0;
        line_feed(game);
    }
    return count;
}

static inline void print(nw_game *game, uint8_t symbol) { print_run(game, (uint8_t[]){symbol, 0}); }

static void set_style(nw_terminal *terminal) {
    for (int i = 0; i <= terminal->argument_count; i++) {
        uint32_t code = terminal->arguments[i];
        if (code == 0) {
            terminal->foreground = DEFAULT_COLOR;
            terminal->bold = terminal->inverse = false;
        } else if (code == 1 || code == 22) {
            terminal->bold = code == 1;
        } else if (code == 7 || code == 27) {
            terminal->inverse = code == 7;
        } else if (code >= 30 && code <= 39 && code != 38) {
            terminal->foreground = code - 30;
        }
    }
}

static void run_sequence(nw_game *game, uint8_t command) {
    nw_terminal *terminal = &game->frame.terminal;
    uint32_t row = terminal->cursor[ROW], column = terminal->cursor[COLUMN];
    uint32_t first = terminal->arguments[0], count = NW_MAX(first, 1);
    int here = cursor_cell(terminal), row_start = here - column;
    switch (command) {
    case 'A': row -= count; break; /* from the top row this wraps, and lands on the bottom one */
    case 'B': row += count; break;
    case 'C': column += count; break;
    case 'D': column -= count <= column ? count : 0; break;
    case 'H':
        row = count - 1;
        column = NW_MAX(terminal->arguments[1], 1) - 1;
        break;
    case 'J': erase(game, first == 2 ? 0 : here, NW_TERMINAL_CELLS); break;
    case 'K': erase(game, first == 2 ? row_start : here, row_start + NW_TERMINAL_COLS); break;
    case 'm': set_style(terminal); break;
    }
    terminal->cursor[ROW] = NW_MIN(row, LAST_ROW);
    terminal->cursor[COLUMN] = NW_MIN(column, LAST_COLUMN);
}

static void end_sequence(nw_terminal *terminal) {
    terminal->state = TEXT;
    terminal->ignoring = false;
    terminal->argument_count = 0;
    memset(terminal->arguments, 0, sizeof terminal->arguments);
}

static void put_control(nw_game *game, uint8_t byte) {
    uint8_t *column = &game->frame.terminal.cursor[COLUMN];
    switch (byte) {
    case '\b': *column -= *column > 0; break;
    case '\t': *column = NW_MIN((*column / TAB + 1) * TAB, LAST_COLUMN); break;
    case '\n': line_feed(game); break;
    case '\r': *column = 0; break;
    case '\0':
    case '\a':
    case '\016':
    case '\017': break;
    default: print(game, byte);
    }
}

static inline void put_byte(nw_game *game, uint8_t byte) {
    nw_terminal *terminal = &game->frame.terminal;
    if (byte == '\033') {
        terminal->state = AFTER_ESCAPE;
    } else if (terminal->state == TEXT) {
        if (byte >= ' ')
            print(game, byte);
        else
            put_control(game, byte);
    } else if (terminal->state == IN_SEQUENCE) {
        if (byte >= '0' && byte <= '9') {
            terminal->arguments[terminal->argument_count] =
                terminal->arguments[terminal->argument_count] * 10 + byte - '0';
        } else if (byte == ';') {
            terminal->argument_count +=
                terminal->argument_count + 1u < NW_COUNT(terminal->arguments);
        } else if (byte != '?') {
            if (!terminal->ignoring)
                run_sequence(game, byte);
            end_sequence(terminal);
        }
    } else if (terminal->state == AFTER_ESCAPE && (byte == '[' || byte == ')')) {
        /* After choosing a second character set, NLE's terminal swallows everything up to the next
         * command. */
        terminal->ignoring |= byte == ')';
        terminal->state = IN_SEQUENCE;
    } else if (terminal->state == AFTER_ESCAPE && byte == '(') {
        terminal->state = CHOOSING_CHARACTER_SET;
    } else {
        end_sequence(terminal);
    }
}

void nw_terminal_put(nw_game *game, const char *text) {
    if (!game->terminal_on || !text)
        return;
    if (NW_UNLIKELY(game->host.ttyrec))
        nw_ttyrec_add_output(game, text, strlen(text));
    while (*text)
        if (game->frame.terminal.state == TEXT && (uint8_t)*text >= ' ')
            text += print_run(game, (const uint8_t *)text);
        else
            put_byte(game, *text++);
}

static int on_byte(int byte) {
    nw_game *game = nw_current();
    if (game->terminal_on) {
        if (NW_UNLIKELY(game->host.ttyrec))
            nw_ttyrec_add_output(game, &(char){(char)byte}, 1);
        put_byte(game, byte);
    }
    return byte;
}

static void on_text(const char *text) { nw_terminal_put(nw_current(), text); }

/* Bytes reach the terminal at once. What NLE sends to the process's own output goes nowhere. */
static int ignore(void) { return 0; }

const nw_binding nw_terminal_bindings[] = {
    {"nle_putchar", on_byte}, {"nle_xputs", on_text}, {"xputs", on_text},
    {"nle_fflush", ignore},   {"nle_puts", ignore},   {0},
};
