/* A terminal of any size, for recordings of any version of NetHack on any server. It draws what
 * nle.dataset's does for the same bytes, even where a real terminal would not: each such place is
 * marked "Odd". NLE's terminal is libtmt, by Rob King, so for parity the formulas for scrolling,
 * styles, erasing, inserting and tab stops follow libtmt's. See NOTICE.
 *
 * A game's own terminal, in observe/, has one size, lives in the game's memory, notes each cell
 * that changes and shows bytes as they are. Doing any of that here, or this there, would slow both.
 */
#include "dataset/screen.h"

#include <stdlib.h>

enum { IN_TEXT, AFTER_ESCAPE, IN_ARGUMENTS, NAMING_CHARACTER_SET };
enum { ESCAPE = 033, SHIFT_OUT = 016, SHIFT_IN = 017 };
enum { NO_COLOR = -1, BLACK = 0, GRAY = 7, BOLD = 8, INVERSE = 16, TAB_WIDTH = 8 };

/* What NetHack shows by default where its DEC and IBM symbol sets have these bytes. DEC's are below
 * 128, and count only while lines are being drawn. */
// clang-format off
static const uint8_t in_ascii[256] = {
    ['j' ... 'o'] = '-', ['q'] = '-', ['s'] = '-', ['v'] = '-', ['w'] = '-',
    ['a'] = '|', ['t'] = '|', ['u'] = '|', ['x'] = '|',
    ['~'] = '.', ['g'] = '#', ['{'] = '#', ['`'] = '}', ['y'] = '<', ['z'] = '>',

    [0xbf ... 0xc2] = '-', [0xc4] = '-', [0xc5] = '-', [0xd9] = '-', [0xda] = '-',
    [0xb3] = '|', [0xb4] = '|', [0xc3] = '|', [0xfe] = '|',
    [0xb0] = '#', [0xb1] = '#', [0xf0] = '#', [0xf1] = '#',
    [0xfa] = '.', [0xf4] = '{', [0xf7] = '}',
};
// clang-format on

/* ---- Cells, which are numbered row by row ---- */

static void blank(nw_screen *screen, size_t from, size_t to) {
    if (from < to) {
        memset(screen->chars + from, ' ', to - from);
        memset(screen->sent + from, ' ', to - from);
        memset(screen->colors + from, BLACK, to - from);
    }
}

static void move(nw_screen *screen, size_t to, size_t from, size_t count) {
    memmove(screen->chars + to, screen->chars + from, count);
    memmove(screen->sent + to, screen->sent + from, count);
    memmove(screen->colors + to, screen->colors + from, count);
}

/* Takes out `count` cells at `from`. Those up to `end` close the gap. */
static void close_gap(nw_screen *screen, size_t from, size_t count, size_t end) {
    move(screen, from, from + count, end - from - count);
    blank(screen, end - count, end);
}

/* Odd: of the rows from `top` down, one always stays. */
static size_t cells_to_scroll(const nw_screen *screen, size_t top, uint64_t rows) {
    return NW_MIN(rows, screen->rows - 1 - top) * screen->cols;
}

static void scroll_up(nw_screen *screen, size_t top, uint64_t rows) {
    close_gap(screen, top * screen->cols, cells_to_scroll(screen, top, rows),
              screen->rows * screen->cols);
}

static void scroll_down(nw_screen *screen, size_t top, uint64_t rows) {
    size_t from = top * screen->cols, count = cells_to_scroll(screen, top, rows);
    move(screen, from + count, from, screen->rows * screen->cols - from - count);
    blank(screen, from, from + count);
}

/* ---- Text ---- */

static void next_line(nw_screen *screen) {
    if (screen->pen.row + 1 < screen->rows)
        screen->pen.row++;
    else
        scroll_up(screen, 0, 1);
}

static inline void print(nw_screen *screen, uint8_t byte) {
    nw_pen pen = screen->pen;
    size_t cell = pen.row * screen->cols + pen.column;
    int color = pen.color != NO_COLOR ? pen.color + BOLD * pen.bold : byte == ' ' ? BLACK : GRAY;
    screen->sent[cell] = byte;
    screen->chars[cell] =
        (byte >= 128 || pen.line_drawing) && in_ascii[byte] ? in_ascii[byte] : byte;
    screen->colors[cell] = (uint8_t)(color + INVERSE * pen.inverse);
    if (pen.column + 1 < screen->cols) {
        screen->pen.column++;
    } else if (screen->wraps) {
        screen->pen.column = 0;
        next_line(screen);
    }
}

static void repeat(nw_screen *screen, uint8_t byte, uint64_t count) {
    /* By then the screen has nothing else, and it looks the same after each further row. */
    uint64_t enough = (screen->rows + 1) * screen->cols;
    if (count > enough)
        count = enough + count % screen->cols;
    while (count--)
        print(screen, byte);
}

static void tab(nw_screen *screen) {
    size_t column = screen->pen.column + 1;
    while (column < screen->cols && !screen->tab_stops[column])
        column++;
    screen->pen.column = NW_MIN(column, screen->cols - 1);
}

static void tab_back(nw_screen *screen) {
    size_t *column = &screen->pen.column;
    do
        *column -= *column > 0;
    while (*column && !screen->tab_stops[*column]);
}

/* ---- Escape sequences ---- */

static void use_default_style(nw_screen *screen) {
    screen->pen = (nw_pen){.row = screen->pen.row,
                           .column = screen->pen.column,
                           .color = NO_COLOR,
                           .line_drawing = screen->line_drawing_is_default};
}

static void set_style(nw_screen *screen) {
    const uint64_t *codes = screen->sequence.arguments;
    /* Odd: the first code says whether a style goes on or off, whichever code names it. */
    bool on = codes[0] < 20;
    for (int i = 0; i <= screen->sequence.count && i < NW_SEQUENCE_ARGUMENTS; i++) {
        uint64_t code = codes[i];
        if (code == 0)
            use_default_style(screen);
        else if (code == 1 || code == 22)
            screen->pen.bold = on;
        else if (code == 7 || code == 27)
            screen->pen.inverse = on;
        else if (code >= 30 && code <= 37)
            screen->pen.color = (int8_t)(code - 30);
        else if (code == 39)
            screen->pen.color = NO_COLOR;
    }
}

/* Returns false if the command is not one that only moves the cursor. */
static bool move_cursor(nw_screen *screen, uint8_t command, uint64_t count) {
    uint64_t row = screen->pen.row, column = screen->pen.column;
    if (command == 'E' || command == 'F')
        column = 0;
    switch (command) {
    case 'H':
    case 'f': column = NW_MAX(screen->sequence.arguments[1], 1) - 1; __attribute__((fallthrough));
    case 'd': row = count - 1; break;
    case 'G': column = count - 1; break;
    case 'A':
    case 'F': row -= count; break; /* Odd: past the top is the bottom row */
    case 'B':
    case 'E': row += count; break;
    case 'C': column += count; break;
    case 'D': column -= count <= column ? count : 0; break; /* Odd: too far is not at all */
    default: return false;
    }
    screen->pen.row = NW_MIN(row, screen->rows - 1);
    screen->pen.column = NW_MIN(column, screen->cols - 1);
    return true;
}

static void run_command(nw_screen *screen, uint8_t command) {
    uint64_t mode = screen->sequence.arguments[0], count = NW_MAX(mode, 1);
    if (move_cursor(screen, command, count))
        return;
    size_t row = screen->pen.row, cols = screen->cols, screen_end = screen->rows * cols;
    size_t line = row * cols, here = line + screen->pen.column, line_end = line + cols;
    switch (command) {
    case 'm': set_style(screen); break;
    case 'J':
        if (mode == 1) { /* Odd: the row above stays, and from the top row everything goes */
            blank(screen, 0, row ? line - cols : screen_end);
            blank(screen, line, here);
        } else if (mode <= 2) {
            blank(screen, mode ? 0 : here, screen_end);
        }
        break;
    case 'K':
        if (mode <= 2) /* Odd: erasing leftwards spares the last column */
            blank(screen, mode ? line : here,
                  mode == 1 ? NW_MIN(here + 1, line_end - 1) : line_end);
        break;
    case '@': /* Odd: the last column stays, and the gap is erased as by X */
        count = NW_MIN(count, line_end - 1 - here);
        move(screen, here + count, here, line_end - 1 - here - count);
        __attribute__((fallthrough));
    case 'X': blank(screen, here, line + NW_MIN(count, cols)); break; /* Odd: up to that column */
    case 'P': close_gap(screen, here, NW_MIN(count, line_end - here), line_end); break;
    case 'L': scroll_down(screen, row, count); break;
    case 'M': scroll_up(screen, row, count); break;
    case 'S': scroll_up(screen, 0, count); break;
    case 'T': scroll_down(screen, 0, count); break;
    case 'I': tab(screen); break;
    case 'Z': tab_back(screen); break;
    case 'b': repeat(screen, screen->sent[here - (here > line)], here > line ? count : 0); break;
    case 'g': memset(screen->tab_stops, false, mode == 3 ? cols : 0); break;
    case 's': screen->saved_pen = screen->pen; break;
    case 'u': screen->pen = screen->saved_pen; break;
    }
}

static void start_afresh(nw_screen *screen) {
    screen->pen.row = screen->pen.column = 0;
    use_default_style(screen);
    screen->saved_pen = screen->pen;
    blank(screen, 0, screen->rows * screen->cols);
}

static void run_short_command(nw_screen *screen, uint8_t command) {
    switch (command) {
    case '7': run_command(screen, 's'); break;
    case '8': run_command(screen, 'u'); break;
    case 'H': screen->tab_stops[screen->pen.column] = true; break;
    case 'c': start_afresh(screen); break;
    }
}

static void end_sequence(nw_screen *screen, uint8_t last) {
    uint8_t state = screen->sequence.state;
    if (state == NAMING_CHARACTER_SET && last != '0' && last != 'B')
        print(screen, last); /* Odd */
    else if (screen->sequence.ignored)
        ;
    else if (state == IN_ARGUMENTS)
        run_command(screen, last);
    else if (state == AFTER_ESCAPE)
        run_short_command(screen, last);
    else
        screen->pen.line_drawing = screen->line_drawing_is_default = last == '0';
    memset(&screen->sequence, 0, sizeof screen->sequence);
}

static inline void continue_sequence(nw_screen *screen, uint8_t byte) {
    __auto_type sequence = &screen->sequence;
    uint8_t state = sequence->state;
    if (state == IN_ARGUMENTS && byte >= '0' && byte <= '9') {
        uint64_t *argument = &sequence->arguments[sequence->count];
        *argument = *argument * 10 + (byte - '0');
    } else if (state == AFTER_ESCAPE && byte == '[') {
        sequence->state = IN_ARGUMENTS;
    } else if (state == IN_ARGUMENTS && (byte == ';' || byte == '?')) {
        sequence->count += byte == ';' && sequence->count < NW_SEQUENCE_ARGUMENTS;
    } else if (byte == ESCAPE || byte == '\0') { /* Odd: NUL too, and the arguments so far stay */
        sequence->state = AFTER_ESCAPE;
    } else if (state == AFTER_ESCAPE && byte == '(') {
        sequence->state = NAMING_CHARACTER_SET;
    } else if (state == AFTER_ESCAPE && byte >= ')' && byte <= '+') {
        /* Odd: a digit that names one of the other character sets does not end the sequence. */
        sequence->state = IN_ARGUMENTS;
        sequence->ignored = true;
    } else {
        end_sequence(screen, byte);
    }
}

static inline void obey_control(nw_screen *screen, uint8_t byte) {
    switch (byte) {
    case ESCAPE: screen->sequence.state = AFTER_ESCAPE; break;
    case '\r': screen->pen.column = 0; break;
    case '\n': next_line(screen); break;
    case '\b': screen->pen.column -= screen->pen.column > 0; break;
    case '\t': tab(screen); break;
    case SHIFT_OUT:
    case SHIFT_IN: screen->pen.line_drawing = byte == SHIFT_OUT; break;
    case '\0':
    case '\a': break;
    default: print(screen, byte);
    }
}

void nw_screen_write(nw_screen *screen, const uint8_t *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        if (screen->sequence.state != IN_TEXT)
            continue_sequence(screen, bytes[i]);
        else if (bytes[i] >= ' ')
            print(screen, bytes[i]);
        else
            obey_control(screen, bytes[i]);
}

/* ---- A screen's life ---- */

bool nw_screen_make(nw_screen *screen, size_t rows, size_t cols, bool wraps) {
    size_t cells = rows * cols;
    uint8_t *memory = malloc(3 * cells + cols);
    if (!memory)
        return false;
    *screen = (nw_screen){.rows = rows,
                          .cols = cols,
                          .wraps = wraps,
                          .chars = memory,
                          .colors = memory + cells,
                          .sent = memory + 2 * cells,
                          .tab_stops = (bool *)(memory + 3 * cells)};
    return true;
}

void nw_screen_free(nw_screen *screen) { free(screen->chars); }

void nw_screen_renew(nw_screen *screen) {
    memset(&screen->sequence, 0, sizeof screen->sequence);
    screen->line_drawing_is_default = false;
    start_afresh(screen);
    for (size_t column = 0; column < screen->cols; column++)
        screen->tab_stops[column] = column % TAB_WIDTH == 0 || column == screen->cols - 1;
}
