#include "host/options.h"

#include <regex.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/lock.h"
#include "engine/fault.h"
#include "engine/heap.h"

enum { MAX_PATTERNS = 65536, MAX_REPETITION = 1000 };

/* The engine cuts up the text that it parses. */
static char *writable_copy(const char *text) { return strcpy(nw_malloc(strlen(text) + 1), text); }

static const char *environment(const char *name) {
    return strcmp(name, "NETHACKOPTIONS")
               ? NULL
               : writable_copy(nw_current()->host.config->settings.options);
}

static int8_t read_rc_file(const char *name, int source) {
    nw_game *game = nw_current();
    if (name)
        nw_fault("options can't name a file");
    if (*game->host.config->settings.base_options)
        NH(game, parseoptions)(writable_copy(game->host.config->settings.base_options), true,
                               false);
    int8_t read = *game->host.config->settings.rc && NH(game, read_config_file)(NW_RC_FILE, source);
    game->config_line = 0;
    return read;
}

static bool is_harmless(const char *complaint) {
    static const char *const harmless[] = {
        "specified multiple times", /* only a warning: the last one holds */
        /* Players' files have these for the curses interface, which this engine was built without.
         */
        "Unknown option 'petattr",
        "Unknown option 'term_cols",
        "Unknown option 'term_rows",
        "Unknown option 'windowborders",
    };
    for (size_t i = 0; i < NW_COUNT(harmless); i++)
        if (strstr(complaint, harmless[i]))
            return true;
    return false;
}

/* Left to itself, the engine would print the complaint and play on without the option. */
static void on_option_error(const char *complaint) {
    nw_game *game = nw_current();
    if (game->program_state.in_move_loop) {
        NH(game, config_erradd)(complaint);
    } else if (!is_harmless(complaint)) {
        game->host.bad_option = true;
        nw_fault("%s", complaint);
    }
}

/* A few statements, such as AUTOCOMPLETE, complain this way instead, and then wait for Enter. */
static void print_raw(const char *format, ...) {
    nw_game *game = nw_current();
    char text[NH_LINE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (game->config_line && !game->iflags.windows_ready && !game->u.x)
        on_option_error(text);
    game->windowprocs.raw_print(text);
}

static int spawns_monsters(void) { return nw_current()->spawn_monsters; }
static const char *recording_name(void) { return ""; }

/* ---- Patterns ----
 *
 * A compiled pattern lives in libc's heap, where no snapshot can follow. So each distinct one is
 * compiled once and kept, and the game holds a pointer to it. */

typedef struct pattern {
    struct pattern *next;
    regex_t compiled;
    int error;
    char text[];
} pattern;

static pattern *patterns;
static size_t pattern_count;

/* Back-references and large counted repeats can take libc without bound, where the watchdog can't
 * stop it. */
static bool is_tame(const char *text) {
    double repetition = 1;
    for (const char *at = text; *at; at++) {
        if (*at == '\\' && at[1] && *++at >= '1' && *at <= '9')
            return false;
        if (*at == '{') {
            char *rest;
            long least = strtol(at + 1, &rest, 10),
                 most = *rest == ',' ? strtol(rest + 1, NULL, 10) : 0;
            repetition *= (double)NW_MAX(NW_MAX(least, most), 1);
        } else if (*at == '+' && at > text && (at[-1] == ')' || at[-1] == '+')) {
            repetition *= 2;
        }
    }
    return repetition <= MAX_REPETITION;
}

static const pattern *find_or_compile(const char *text, int flags) {
    for (const pattern *known = patterns; known; known = known->next)
        if (!strcmp(known->text, text))
            return known;
    pattern *added = pattern_count < MAX_PATTERNS ? malloc(sizeof *added + strlen(text) + 1) : NULL;
    if (added) {
        added->error = is_tame(text) ? regcomp(&added->compiled, text, flags) : REG_ESIZE;
        strcpy(added->text, text);
        added->next = patterns;
        patterns = added;
        pattern_count++;
    }
    return added;
}

static int pattern_compile(const pattern **handle, const char *text, int flags) {
    NW_IN_LIBC(nw_current(), nw_lock_process(); *handle = find_or_compile(text, flags);
               nw_unlock_process());
    return *handle ? (*handle)->error : REG_ESPACE;
}

static int pattern_match(const pattern *const *handle, const char *text) {
    int result = REG_NOMATCH;
    /* libc locks the pattern while it matches. Our lock keeps a fork from copying that one held. */
    if (*handle && !(*handle)->error)
        NW_IN_LIBC(nw_current(), nw_lock_process();
                   result = regexec(&(*handle)->compiled, text, 0, NULL, 0); nw_unlock_process());
    return result;
}

static size_t pattern_error(int error, const void *handle, char *text, size_t size) {
    (void)handle;
    NW_IN_LIBC(nw_current(), size = regerror(error, NULL, text, size));
    return size;
}

static void pattern_free(void) {}

const nw_binding nw_option_bindings[] = {
    {"nle_getenv", environment},
    {"read_config_file", read_rc_file},
    {"config_erradd", on_option_error},
    {"raw_printf", print_raw},
    {"nle_spawn_monsters", spawns_monsters},
    {"nle_ttyrecname", recording_name},
    {"regcomp", pattern_compile},
    {"regexec", pattern_match},
    {"regerror", pattern_error},
    {"regfree", pattern_free},
    {0},
};
