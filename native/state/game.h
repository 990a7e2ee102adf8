/* The memory of one game.
 *
 * A game lives in a slot: 16 MiB of addresses, with the same layout in every slot.
 *
 *     unmapped guard | stack, growing down | nw_game: host, state, heap growing up | caches
 *
 * A snapshot is the used stack, the state from `stack_pointer` on, and the used heap. Code that
 * runs on the game's stack must keep no pointer from `host` across a wait for a key: a snapshot
 * would carry it along. */
#pragma once

#include "base/core.h"
#include "state/abi.h"
#include "state/files.h"
#include "state/frame.h"
#include "state/heap.h"
#include "state/known.h"
#include "state/memos.h"
#include "state/port.h"

enum {
    NW_OTHER_SMALL_SIZE = 6912, /* room for the variables that abi.h does not name */
    NW_OTHER_LARGE_SIZE = 24576,
    NW_MOVED_STATICS_SIZE = NW_STATICS_IN_GAME ? 48128 : 0,
    NW_STATIC_WORDS = 16, /* of bits, one for each cache line of unexported variables */
    NW_MAX_STATIC_LINES = 64 * NW_STATIC_WORDS,
};

enum {
    NW_REGION_SIZE = 16 << 20,
    NW_GUARD_SIZE = 64 << 10,
    /* Not a whole page, so that the busy end of the stack shares a page with the busy start of the
       state. */
    NW_STACK_TOP = (1 << 20) + NW_GUARD_SIZE + 2048,
    NW_HEAP_SIZE = 12 << 20,
    NW_KNOWN_OFFSET = (15 << 20) - (64 << 10),
    NW_DESCRIPTIONS_OFFSET = 15 << 20,
};

typedef enum { NW_GAME_EMPTY, NW_GAME_PLAYING, NW_GAME_ENDED, NW_GAME_FAULTED } nw_game_status;

/* The parts of a game that engine/foresight.h fetches when they are wanted. */
typedef enum {
    NW_PART_MOVE = 1,
    NW_PART_VIEW = 2,
    NW_PART_MAP = 4,
    NW_PART_LISTS = 8,
    NW_PART_SIGHT = 16,
    NW_PART_NAMES = 32
} nw_game_part;

typedef struct {
    uint8_t cold_parts, turns;
    uint8_t count, of_a_key; /* of `lines`, and of the first of them, which most keys touch */
    uint16_t lines[190];     /* of the heap */
} nw_foresight;

/* What belongs to the process and not to the game, and so is no part of a snapshot. */
typedef struct {
    void *stack_pointer;
    struct nw_lane *lane;
    const nw_config *config;
    const char *wizkit;
    const nw_level *level;    /* the episode's, or NULL */
    struct nw_ttyrec *ttyrec; /* where terminal output is recorded, or NULL */
    int key;                  /* until the engine has read it, and then EOF */
    uint64_t keys_pressed;
    uint8_t *key_log; /* or NULL. It gets the first `key_log_room` of those */
    nw_injection injection;
    volatile bool in_libc; /* see nw_enter_libc */
    uint64_t generation;   /* counts resets and restores */
    uint32_t paths_taken;  /* see nw_note_path */
    bool looking;
    bool stop_at_boot;
    bool bad_option;
    nw_known *known; /* NULL until what the player knows is first asked for */
    nw_changes changes;
    size_t key_log_room;
    const char *texts; /* the answers that a question for text offers, one to a line, or NULL */
    nw_foresight foresight;
} nw_host;

/* How a game ended. */
typedef struct {
    int32_t how;
    char killer[NH_LINE_SIZE];
    nw_record record;
} nw_ending;

/* The game's share of immutable memory: its files, the image of its last frame of play, that of the
 * level that it is leaving, and the hero's visits on other levels. */
enum {
    NW_SHARED_LAST_FRAME = NW_MAX_FILES,
    NW_SHARED_LEVEL_LEFT,
    NW_SHARED_VISITS,
    NW_SHARED_COUNT
};

#define NW_DECLARE_VARIABLE(type, name, dimensions) \
    _Alignas(sizeof(type dimensions) >= 32   ? 32   \
             : sizeof(type dimensions) >= 16 ? 16   \
                                             : _Alignof(type)) type name dimensions;

struct nw_game {
    nw_host host;

    _Alignas(NW_CACHE_LINE) void *stack_pointer;
    char *code; /* where the lane has the library */
    nw_game_status status;
    uint32_t fast_paths;
    bool terminal_on, silent, spawn_monsters, had_regions;
    char *statics; /* its copy of those that stay in the lane, or NULL if it uses none of them */
    nw_port port;
    nw_status_memo status_memo;
    nw_overview_memo overview_memo;
    nw_deeds deeds;
    nw_obstacles obstacles;

    /* Describing a cell can write from here to `after_look`, to the statics, and to what lies in
     * that cell. */
    _Alignas(NW_CACHE_LINE) char before_look[0];
    _Alignas(32) char other_small_variables[NW_OTHER_SMALL_SIZE];
    NH_SMALL_VARIABLES(NW_DECLARE_VARIABLE)
    nw_question *question; /* the innermost one, on the stack */
    nw_heap heap;
    nw_stream streams[NW_MAX_STREAMS];
    int32_t error_number;
    _Alignas(NW_CACHE_LINE) char moved_statics[NW_MOVED_STATICS_SIZE];
    _Alignas(NW_CACHE_LINE) char after_look[0];

    nw_glyph_buffer glyph_buffer;
    nw_plural plurals[NW_PLURAL_COUNT];
    nw_frame frame;
    /* On the level of `deeds.where`. As bytes they could pass for an address (base/address.c). */
    int16_t visits[NW_MAP_CELLS];
    NH_LARGE_VARIABLES(NW_DECLARE_VARIABLE)
    _Alignas(32) char other_large_variables[NW_OTHER_LARGE_SIZE];

    uint64_t written_statics[NW_STATIC_WORDS];
    nh_seed_settings seeds;
    char *level_rngs;
    int64_t clock;
    struct tm calendar;
    int32_t config_line;
    nw_ending ending;
    char messages[NW_MESSAGES_SIZE]; /* those of this step, each ended by a NUL */
    char fault[NW_MESSAGE_SIZE];
    char file_names[NW_MAX_FILES][NW_FILE_NAME_SIZE];
    nw_shared *shared[NW_SHARED_COUNT];

    /* A cache, which is no part of a snapshot. Its pages cost nothing until they are filled. */
    _Alignas(NW_CACHE_LINE) nw_vision_memo vision_memo;

    _Alignas(NW_CACHE_LINE) char heap_bytes[];
};

_Static_assert(NW_STACK_TOP + sizeof(nw_game) + NW_HEAP_SIZE <= NW_KNOWN_OFFSET &&
                   NW_KNOWN_OFFSET + sizeof(nw_known) <= NW_DESCRIPTIONS_OFFSET,
               "the slot is too small");

struct nw_config {
    nw_settings settings;
    /* A game that has read its options and drawn no random number, or NULL. */
    struct nw_image *booted;
    /* What its options come to. */
    bool wizard;
    nw_key_layout key_layout;
};

/* The game on whose stack we are. A thread-local pointer would go stale when a game changes
 * threads. */
static inline nw_game *nw_current(void) {
    uintptr_t stack_pointer;
#if defined(__x86_64__)
    __asm__("mov %%rsp, %0" : "=r"(stack_pointer));
#else
    __asm__("mov %0, sp" : "=r"(stack_pointer));
#endif
    return (nw_game *)((stack_pointer & -(uintptr_t)NW_REGION_SIZE) + NW_STACK_TOP);
}

/* A fast path that always left the work to the engine would pass every comparison. So each says
 * when it has done some, and the tests ask. */
static inline void nw_note_path(nw_game *game, uint32_t path) { game->host.paths_taken |= path; }

/* The engine has looked at a cell again, so the player may know something new of it. */
static inline void nw_note_cell(nw_game *game, int x, int y) {
    if (game->host.known && (unsigned)nw_cell_at(x, y) < NW_MAP_CELLS)
        nw_cells_add(&game->host.known->outdated, nw_cell_at(x, y));
}

static inline char *nw_slot_of(const nw_game *game) { return (char *)game - NW_STACK_TOP; }
