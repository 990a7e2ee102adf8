/* A compiled pattern lives in libc's heap, where no snapshot can follow, and libc locks it for each
 * match. So a game points to the pattern's text, which is kept for good, and each lane compiles a
 * copy of its own. Threads then never wait for each other here. */
#include "host/patterns.h"

#include <regex.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/fault.h"
#include "engine/lane.h"

enum {
    MAX_PATTERNS = 65536,
    MAX_REPETITION = 1000,
    MAX_OPERATORS = 2000, /* with repeats written out; libc recurses once for each */
    COMPILING_STACK = 640 << 10,
};

typedef struct pattern {
    const struct pattern *older;
    size_t number;
    int flags;
    char text[];
} pattern;

typedef struct {
    regex_t regex;
    int error;
} compiled;

/* A lane's copies, by the pattern's number. */
typedef struct {
    nw_shared shared;
    size_t capacity;
    compiled *copies[];
} copy_table;

static const pattern *_Atomic newest;

static void *allocate(nw_game *game, size_t size) {
    void *memory;
    NW_IN_LIBC(game, memory = calloc(1, size));
    if (!memory)
        nw_fault("there is no memory for its patterns");
    return memory;
}

/* Back-references and large counted repeats can take libc's time and stack without bound, where the
 * watchdog can't stop it. */
static bool is_bounded(const char *text) {
    double repetition = 1, operators = 0;
    for (const char *at = text; *at; at++) {
        if (*at == '\\' && at[1]) {
            if (*++at >= '1' && *at <= '9')
                return false;
            operators += strchr("bB<>`'", *at) != NULL;
            continue;
        }
        operators += strchr("()|?*+{^$", *at) != NULL;
        if (*at == '{') {
            char *rest;
            long least = strtol(at + 1, &rest, 10);
            long most = *rest == ',' ? strtol(rest + 1, NULL, 10) : 0;
            repetition *= (double)NW_MAX(NW_MAX(least, most), 1);
        } else if (*at == '+' && at > text && (at[-1] == ')' || at[-1] == '+')) {
            repetition *= 2;
        }
    }
    return repetition <= MAX_REPETITION && repetition * operators <= MAX_OPERATORS;
}

/* Two threads may both add one text, which does no harm. NULL if there are too many. */
static const pattern *find_or_add(nw_game *game, const char *text, int flags) {
    const pattern *first = newest;
    for (const pattern *known = first; known; known = known->older)
        if (known->flags == flags && !strcmp(known->text, text))
            return known;
    if (first && first->number + 1 >= MAX_PATTERNS)
        return NULL;
    pattern *added = allocate(game, sizeof *added + strlen(text) + 1);
    added->flags = flags;
    strcpy(added->text, text);
    do {
        added->older = first;
        added->number = first ? first->number + 1 : 0;
    } while (!atomic_compare_exchange_weak(&newest, &first, added));
    return added;
}

static void free_table(nw_shared *shared) {
    copy_table *table = (copy_table *)shared;
    for (size_t i = 0; i < table->capacity; i++) {
        if (table->copies[i] && !table->copies[i]->error)
            regfree(&table->copies[i]->regex);
        free(table->copies[i]);
    }
    free(table);
}

static copy_table *table_with_room(nw_game *game, size_t number) {
    nw_lane *lane = game->host.lane;
    copy_table *old = (copy_table *)lane->patterns;
    if (old && number < old->capacity)
        return old;
    size_t capacity = 2 * (number + 1);
    copy_table *table = allocate(game, sizeof *table + capacity * sizeof *table->copies);
    *table = (copy_table){{1, free_table}, capacity};
    if (old)
        memcpy(table->copies, old->copies, old->capacity * sizeof *old->copies);
    NW_IN_LIBC(game, lane->patterns = &table->shared; free(old));
    return table;
}

static const compiled *copy_for_lane(nw_game *game, const pattern *wanted) {
    compiled **place = &table_with_room(game, wanted->number)->copies[wanted->number];
    if (*place)
        return *place;
    nw_enter_libc(game, COMPILING_STACK);
    compiled *copy = malloc(sizeof *copy);
    if (copy)
        copy->error = is_bounded(wanted->text) ? regcomp(&copy->regex, wanted->text, wanted->flags)
                                               : REG_ESIZE;
    if (copy && copy->error != REG_ESPACE)
        *place = copy;
    else
        free(copy);
    nw_leave_libc(game);
    if (!*place)
        nw_fault("there is no memory for its patterns");
    return *place;
}

static int pattern_compile(const pattern **handle, const char *text, int flags) {
    nw_game *game = nw_current();
    *handle = find_or_add(game, text, flags);
    return *handle ? copy_for_lane(game, *handle)->error : REG_ESPACE;
}

static int pattern_match(const pattern *const *handle, const char *text) {
    nw_game *game = nw_current();
    const compiled *copy = *handle ? copy_for_lane(game, *handle) : NULL;
    if (!copy || copy->error)
        return REG_NOMATCH;
    /* Measuring here makes a bad pointer fault outside libc. */
    regmatch_t whole = {0, (regoff_t)strlen(text)};
    int result;
    NW_IN_LIBC(game, result = regexec(&copy->regex, text, 1, &whole, REG_STARTEND));
    return result;
}

static size_t pattern_error(int error, const void *handle, char *text, size_t size) {
    (void)handle;
    char reason[NH_LINE_SIZE];
    NW_IN_LIBC(nw_current(), regerror(error, NULL, reason, sizeof reason));
    return snprintf(text, size, "%s", reason) + 1;
}

static void pattern_free(void) {}

const nw_binding nw_pattern_bindings[] = {
    {"regcomp", pattern_compile},
    {"regexec", pattern_match},
    {"regerror", pattern_error},
    {"regfree", pattern_free},
    {0},
};
