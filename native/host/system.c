#include "host/system.h"

#include <locale.h>
#include <pwd.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/fault.h"

/* ---- The clock is the game's own, frozen, and in UTC. ---- */

static time_t clock_time(time_t *copy) {
    time_t now = nw_current()->clock;
    if (copy)
        *copy = now;
    return now;
}

static struct tm *clock_calendar(const time_t *when) {
    nw_game *game = nw_current();
    time_t moment = *when;
    NW_IN_LIBC(game, gmtime_r(&moment, &game->calendar));
    return &game->calendar;
}

static time_t clock_from_calendar(struct tm *calendar) {
    time_t when;
    struct tm copy = *calendar;
    NW_IN_LIBC(nw_current(), when = timegm(&copy));
    *calendar = copy;
    return when;
}

/* ---- The process ---- */

static long nothing(void) { return 0; }
static int process_id(void) { return 1; }
static int *error_number(void) { return &nw_current()->error_number; }

/* libc looks for a translation, under a lock. */
static const char *error_text(int error) {
    const char *text;
    NW_IN_LIBC(nw_current(), text = strerror(error));
    return text;
}

static const struct passwd *user(void) {
    static const struct passwd player = {.pw_name = "player", .pw_dir = "/"};
    return &player;
}

/* libc's own pointer is thread-local and follows the locale. */
static const unsigned short *c_character_classes;
static const unsigned short **character_classes(void) { return &c_character_classes; }

bool nw_system_start(void) {
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    c_character_classes = c_locale ? c_locale->__ctype_b : NULL;
    return c_locale;
}

/* ---- Sorting ----
 *
 * The dungeon's layout depends on the order of ties, which libc's qsort does not promise. This
 * merge sort keeps ties in order on every machine, as the glibc under NLE does. */

typedef int comparison(const void *, const void *);

static void merge_sort(char *items, size_t count, size_t size, comparison *compare, char *spare) {
    if (count < 2)
        return;
    char *left = items, *middle = items + count / 2 * size, *right = middle,
         *end = items + count * size;
    merge_sort(left, count / 2, size, compare, spare);
    merge_sort(right, count - count / 2, size, compare, spare);
    char *merged = spare;
    for (; left < middle; merged += size) {
        char **next = right == end || compare(left, right) <= 0 ? &left : &right;
        memcpy(merged, *next, size);
        *next += size;
    }
    memcpy(items, spare, merged - spare);
}

static void sort(void *items, size_t count, size_t size, comparison *compare) {
    char spare[count * size + 1];
    merge_sort(items, count, size, compare, spare);
}

/* ---- Ways to die ---- */

static void on_abort(void) { nw_fault("it aborted"); }
static void on_exit_call(int status) { nw_fault("it exited with status %d", status); }

static void on_panic(const char *format, ...) {
    char reason[NH_LINE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    nw_fault("panic: %s", reason);
}

/* The engine logs before it complains on screen, which it must not do while we only look. */
static void on_disorder(const char *kind, const char *reason) {
    if (nw_current()->host.looking)
        nw_fault("%s: %s", kind, reason);
}

#define FROM_LIBC(name) {#name, name}

const nw_binding nw_system_bindings[] = {
    {"time", clock_time},
    {"localtime", clock_calendar},
    {"mktime", clock_from_calendar},
    {"sleep", nothing},
    {"getenv", nothing},
    {"getlogin", nothing},
    {"getuid", nothing},
    {"getpid", process_id},
    {"getpwnam", user},
    {"getpwuid", user},
    {"isatty", nothing},
    {"ioctl", nothing},
    {"tcgetattr", nothing},
    {"tcsetattr", nothing},
    {"sigaction", nothing},
    {"__errno_location", error_number},
    {"__ctype_b_loc", character_classes},
    {"strerror", error_text},
    {"qsort", sort},
    {"abort", on_abort},
    {"exit", on_exit_call},
    {"_exit", on_exit_call},
    {"panic", on_panic},
    {"error", on_panic},
    {"paniclog", on_disorder},
    /* These keep no state. */
    FROM_LIBC(memcpy),
    FROM_LIBC(memmove),
    FROM_LIBC(memset),
    FROM_LIBC(snprintf),
    FROM_LIBC(sscanf),
    FROM_LIBC(stpcpy),
    FROM_LIBC(strcat),
    FROM_LIBC(strchr),
    FROM_LIBC(strcmp),
    FROM_LIBC(strcpy),

    FROM_LIBC(strlen),
    FROM_LIBC(strncat),
    FROM_LIBC(strncmp),
    FROM_LIBC(strncpy),
    FROM_LIBC(strnlen),
    FROM_LIBC(strrchr),
    FROM_LIBC(strstr),
    FROM_LIBC(strtol),
    {0},
};
