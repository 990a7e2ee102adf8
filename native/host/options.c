#include "host/options.h"

#include <stdarg.h>
#include <stdio.h>

#include "engine/fault.h"
#include "engine/heap.h"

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
    if (!is_harmless(complaint)) {
        nw_current()->host.bad_option = true;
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

const nw_binding nw_option_bindings[] = {
    {"nle_getenv", environment},
    {"read_config_file", read_rc_file},
    {"config_erradd", on_option_error},
    {"raw_printf", print_raw},
    {"nle_spawn_monsters", spawns_monsters},
    {"nle_ttyrecname", recording_name},
    {0},
};
