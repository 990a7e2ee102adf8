/* Formatting and comparing text, for the engine's messages and names.
 *
 * Nearly all of its formats are %s, %d, %ld and %c, at most with a width, or %04X, which need none
 * of printf's machinery. That is slower still in a process where any library has registered a
 * conversion of its own, as NumPy's dependencies do. Any other format goes to libc. */
#include "fastpaths/bindings.h"

#include <stdarg.h>
#include <stdio.h>

static bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

static bool is_plain(const char *format) {
    if (!(nw_current()->fast_paths & NW_FAST_TEXT))
        return false;
    for (; *format; format++)
        if (*format == '%') {
            if (format[1] == '0' && !strncmp(format, "%04X", 4))
                continue;
            format += format[1] == '-' ? 2 : 1;
            if (*format == '*')
                format++;
            else if (*format != '0')
                while (is_digit(*format))
                    format++;
            format += format[0] == 'l' && format[1] == 'd';
            if (*format != 's' && *format != 'd' && *format != 'c')
                return false;
        }
    return true;
}

/* Writes backwards from `end`, and returns the start. */
static char *spell_number(long number, char *end) {
    unsigned long rest = number < 0 ? -(unsigned long)number : (unsigned long)number;
    do
        *--end = '0' + rest % 10;
    while (rest /= 10);
    if (number < 0)
        *--end = '-';
    return end;
}

static char *spell_in_hex(unsigned number, size_t width, char *end) {
    char *start = end;
    for (; number || start > end - width; number /= 16)
        *--start = "0123456789ABCDEF"[number % 16];
    return start;
}

static size_t pad(char *out, size_t room, size_t length, size_t spaces) {
    if (length < room)
        memset(out + length, ' ', NW_MIN(spaces, room - 1 - length));
    return length + spaces;
}

static int format_plain(char *out, size_t room, const char *format, va_list arguments) {
    size_t length = 0;
    nw_note_path(nw_current(), NW_FAST_TEXT);
    for (; *format; format++) {
        if (*format != '%') {
            if (++length < room)
                out[length - 1] = *format;
            continue;
        }
        char digits[24], *end = digits + sizeof digits;
        const char *piece = end - 1;
        size_t size = 1, width = 0;
        bool pads_after = *++format == '-';
        for (format += pads_after; is_digit(*format); format++)
            width = 10 * width + *format - '0';
        if (*format == '*') {
            long given = va_arg(arguments, int);
            pads_after |= given < 0;
            width = given < 0 ? -given : given;
            format++;
        }
        if (*format == 'X') {
            piece = spell_in_hex(va_arg(arguments, unsigned), width, end);
            size = end - piece;
        } else if (*format == 'c') {
            end[-1] = (char)va_arg(arguments, int);
        } else if (*format == 's') {
            piece = va_arg(arguments, const char *);
            piece = piece ? piece : "(null)";
            size = strlen(piece);
        } else {
            piece = spell_number(*format == 'd' ? va_arg(arguments, int) : va_arg(arguments, long),
                                 end);
            size = end - piece;
            format += *format == 'l';
        }
        if (NW_UNLIKELY(width > size) && !pads_after)
            length = pad(out, room, length, width - size);
        if (length < room) /* the engine sometimes prints a buffer onto itself */
            memmove(out + length, piece, NW_MIN(size, room - 1 - length));
        length += size;
        if (NW_UNLIKELY(width > size) && pads_after)
            length = pad(out, room, length, width - size);
    }
    out[NW_MIN(length, room - 1)] = '\0';
    return (int)length;
}

static int format_bounded(char *out, size_t room, const char *format, va_list arguments) {
    return room && is_plain(format) ? format_plain(out, room, format, arguments)
                                    : vsnprintf(out, room, format, arguments);
}

static int format_unbounded(char *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = is_plain(format) ? format_plain(out, SIZE_MAX, format, arguments)
                                  : vsprintf(out, format, arguments);
    va_end(arguments);
    return length;
}

static inline char lower(char letter) {
    return letter + ((unsigned)(letter - 'A') < 26) * ('a' - 'A');
}

/* The engine's makes two calls for each letter. Making a plural tries a hundred endings with it. */
static int compare_ignoring_case(const char *first, const char *second, int most) {
    nw_game *game = nw_current();
    if (!(game->fast_paths & NW_FAST_TEXT))
        return NH(game, strncmpi)(first, second, most);
    int at = 0; /* `most` is -1 for no limit */
    while (at != most && first[at] && lower(first[at]) == lower(second[at]))
        at++;
    if (at == most || first[at] == second[at])
        return 0;
    return !second[at] || (first[at] && lower(first[at]) > lower(second[at])) ? 1 : -1;
}

const nw_binding nw_text_bindings[] = {
    {"sprintf", format_unbounded},
    {"vsnprintf", format_bounded},
    {"strncmpi", compare_ignoring_case},
    {0},
};
