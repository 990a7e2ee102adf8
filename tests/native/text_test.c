/* The formatter against libc's, on random formats. */
#include "fastpaths/bindings.h"

#include <limits.h>
#include <stdarg.h>
#include <strings.h>

#include "harness.h"

enum { SIZE = 256, MAX_PIECES = 6, ROUNDS = 200000 };

typedef int bounded_format(char *, size_t, const char *, va_list);
typedef int unbounded_format(char *, const char *, ...);

static int call(bounded_format *function, char *out, size_t room, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = function(out, room, format, arguments);
    va_end(arguments);
    return length;
}

static long number(void) {
    static const long edges[] = {0, -1, 9, 10, -10, INT_MIN, INT_MAX, LONG_MIN, LONG_MAX};
    return below(2) ? edges[below(NW_COUNT(edges))] : (long)draw() >> below(64);
}

/* On both processors every integer or pointer argument takes one word, so words can stand for all.
 */
static void make_case(char *format, long *words) {
    static const char *const plain[] = {"%s",   "%d",    "%ld", "%c",  "%5d",  "%-8s",
                                        "%12s", "%-3ld", "%2c", "%-s", "%04X", "%*s",
                                        "%-*d", "text ", "l",   "\xe9"};
    static const char *const others[] = {"%%",   "%05d", "%4X", "%02X", "%-04d",
                                         "%.2s", "%u",   "%lu", "%x",   "%+ld"};
    static const char *const texts[] = {"", "a", "100%d", "a much longer piece of text", NULL};
    *format = '\0';
    for (size_t count = below(MAX_PIECES + 1); count--;) {
        const char *piece =
            below(10) ? plain[below(NW_COUNT(plain))] : others[below(NW_COUNT(others))];
        if (strchr(piece, '*') && count) { /* its width takes the next piece's word */
            *words++ = (long)below(25) - 12;
            count--;
        } else if (strchr(piece, '*')) {
            continue;
        }
        strcat(format, piece);
        if (piece[0] == '%' && piece[1] != '%')
            *words++ = strchr(piece, 's') ? (long)texts[below(NW_COUNT(texts))] : number();
    }
}

#define ARGUMENTS format, words[0], words[1], words[2], words[3], words[4], words[5]

static void formats_agree(nw_game *game) {
    bounded_format *bounded = bound(nw_text_bindings, "vsnprintf");
    unbounded_format *unbounded = bound(nw_text_bindings, "sprintf");
    game->fast_paths = NW_FAST_TEXT;
    for (int round = 0; round < ROUNDS; round++) {
        char format[SIZE], ours[SIZE], libcs[SIZE];
        long words[MAX_PIECES] = {0};
        size_t room = below(2) ? below(24) : SIZE;
        make_case(format, words);
        memset(ours, '#', SIZE);
        memset(libcs, '#', SIZE);
        CHECK(call(bounded, ours, room, ARGUMENTS) == call(vsnprintf, libcs, room, ARGUMENTS));
        CHECK(!memcmp(ours, libcs, SIZE));
        CHECK(unbounded(ours, ARGUMENTS) == call(vsnprintf, libcs, SIZE, ARGUMENTS));
        CHECK(!memcmp(ours, libcs, SIZE));
    }
}

static void a_buffer_can_be_printed_onto_itself(nw_game *game) {
    char text[SIZE] = "a dagger";
    game->fast_paths = NW_FAST_TEXT;
    ((unbounded_format *)bound(nw_text_bindings, "sprintf"))(text, "%s named %s", text, "Sting");
    CHECK(!strcmp(text, "a dagger named Sting"));
}

static void comparisons_agree(nw_game *game) {
    int (*compare)(const char *, const char *, int) = bound(nw_text_bindings, "strncmpi");
    game->fast_paths = NW_FAST_TEXT;
    for (int round = 0; round < ROUNDS; round++) {
        char texts[2][5] = {0};
        for (int i = 0; i < 8; i++)
            texts[i / 4][i % 4] = "aAaAzZ@[`{"[below(11)];
        int most = (int)below(6) - 1, order = strncasecmp(texts[0], texts[1], (size_t)most);
        CHECK(compare(texts[0], texts[1], most) == (order > 0) - (order < 0));
    }
}

int main(void) {
    run(formats_agree, NULL);
    run(a_buffer_can_be_printed_onto_itself, NULL);
    run(comparisons_agree, NULL);
}
