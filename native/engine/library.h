/* The engine's library, read once, and linked so that each game owns its variables. */
#pragma once

#include "state/game.h"

/* Replaces an imported or exported symbol. Lists end with an empty entry. */
typedef struct {
    const char *name;
    const void *address;
} nw_binding;

/* Before a name, this replaces only calls, and leaves the function its address. */
#define NW_CALLS_OF "calls of "

/* A word that holds an address: at `place`, some base plus `target`. */
typedef struct {
    uint32_t place;
    int32_t target;
} nw_pointer;

enum { NW_POINTER_TABLE_LENGTH = NW_STATICS_IN_GAME ? 224 : 0 };

typedef struct {
    uint32_t functions[NH_FUNCTION_COUNT];
    size_t writable_start, size; /* as offsets from where the library is mapped */

    /* Words in the lane that point into the game, and so are rewritten whenever games change
     * places. */
    nw_pointer game_pointers[512];
    size_t game_pointer_count;
    /* Most of them, where the code has been patched: one table, just past the library. */
    _Alignas(NW_CACHE_LINE) intptr_t table_targets[NW_POINTER_TABLE_LENGTH];
    size_t table_start;

    /* The lines of unexported variables that stay in the lane. Those of the glyph buffer come last.
     */
    uint32_t static_lines[NW_MAX_STATIC_LINES];
    size_t static_line_count, common_line_count;

    const char *archive;
    size_t archive_size;
} nw_library_facts;

extern nw_library_facts nw_library;

/* The engine's own function `name`, even where we have replaced it. */
#define NH(game, name) \
    ((nh_##name##_function *)((game)->code + nw_library.functions[NH_FUNCTION_##name]))

/* Copies of the engine's tables, which no game has shuffled. */
typedef struct {
#define X(type, name, rows) type name[rows];
    NH_TABLES(X)
#undef X
} nw_pristine_tables;

extern nw_pristine_tables nw_pristine;

/* Returns NULL, or what is wrong. */
const char *nw_library_load(const void *bytes, size_t size, const nw_binding *const *binding_lists);
/* What is wrong when an allocation has failed while loading. */
const char *nw_library_shortage(void);
/* Copies the library to `code`, with its detours below that, and links it there. */
void nw_library_link(char *code);
/* Gives a game, whose statics are allocated, the first values of the engine's variables. */
void nw_library_start_variables(nw_game *game);
