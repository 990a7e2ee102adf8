#include "engine/lane.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/address.h"
#include "base/limits.h"
#include "base/lock.h"
#include "base/vectors.h"
#include "engine/heap.h"
#include "engine/patches.h"

/* The code ends and the data begins on a huge page's edge, so that all of the code is in huge
 * pages. */
enum { DATA_START = 4 << 20, MAPPED_SIZE = DATA_START + (512 << 10) };

static nw_lane *_Atomic lanes[NW_MAX_THREADS];

/* ---- A lane's life ----
 *
 * A lane keeps its addresses for good, and has memory only while a thread or a game holds it. The
 * static functions here need the process lock. */

static char *base_of(const nw_lane *lane) {
    return lane->code + nw_library.writable_start - DATA_START;
}

static nw_lane *lane_new(void) {
    nw_lane *lane = aligned_alloc(NW_CACHE_LINE, sizeof *lane);
    char *base = lane ? nw_region_map(0, MAPPED_SIZE) : NULL;
    if (!base) {
        free(lane);
        return NULL;
    }
    madvise(base, DATA_START, MADV_HUGEPAGE);
    *lane = (nw_lane){.lock = PTHREAD_MUTEX_INITIALIZER,
                      .code = base + DATA_START - nw_library.writable_start};
    return lane;
}

static void unload(nw_lane *lane) {
    madvise(base_of(lane), MAPPED_SIZE, MADV_DONTNEED);
    free(lane->pristine);
    nw_release(lane->patterns);
    lane->pristine = NULL;
    lane->patterns = NULL;
    lane->regular = NULL;
    lane->is_dedicated = false;
}

static bool is_loaded(const nw_lane *lane) { return lane->pristine; }

static void keep_pristine_statics(nw_lane *lane) {
    static const char zeros[NW_CACHE_LINE];
    for (size_t i = 0; i < nw_library.static_line_count; i++) {
        char *copy = lane->pristine + i * NW_CACHE_LINE;
        memcpy(copy, lane->code + nw_library.static_lines[i], NW_CACHE_LINE);
        lane->begin_as_zeros[i / 64] |= (uint64_t)!memcmp(copy, zeros, NW_CACHE_LINE) << i % 64;
    }
}

static bool load(nw_lane *lane) {
    char *base = base_of(lane);
    lane->pristine = aligned_alloc(NW_CACHE_LINE, nw_library.static_line_count * NW_CACHE_LINE);
    if (lane->pristine && !mprotect(base, DATA_START, PROT_READ | PROT_WRITE)) {
        nw_library_link(lane->code);
        keep_pristine_statics(lane);
        __builtin___clear_cache(lane->code, base + DATA_START);
        if (!mprotect(base, DATA_START, PROT_READ | PROT_EXEC))
            return true;
        if (errno == EACCES || errno == EPERM)
            nw_note_mapping_failure(NW_NO_EXECUTABLE_MEMORY);
    }
    unload(lane);
    return false;
}

/* NULL if it can't be mapped or loaded. Lanes are made in order, so that the list has no gaps. */
static nw_lane *loaded_lane(size_t index) {
    for (size_t i = 0; i <= index; i++)
        if (!lanes[i] && !(lanes[i] = lane_new()))
            return NULL;
    return is_loaded(lanes[index]) || load(lanes[index]) ? lanes[index] : NULL;
}

static void unload_if_unused(nw_lane *lane) {
    if (!lane->users && !lane->games && is_loaded(lane))
        unload(lane);
}

nw_lane *nw_lane_take(void) {
    nw_lane *quietest = NULL;
    size_t unloaded = NW_MAX_THREADS;
    nw_lock_process();
    for (size_t i = 0; i < NW_MAX_THREADS; i++)
        if (!lanes[i] || !is_loaded(lanes[i]))
            unloaded = NW_MIN(unloaded, i);
        else if (!quietest || lanes[i]->users < quietest->users)
            quietest = lanes[i];
    if ((!quietest || quietest->users) && unloaded < NW_MAX_THREADS) {
        nw_lane *added = loaded_lane(unloaded);
        quietest = added ? added : quietest;
    }
    if (quietest) {
        quietest->users++;
        nw_note_mapping_failure(NW_OK); /* a shared lane is slower, but plays the same games */
    }
    nw_unlock_process();
    return quietest;
}

nw_lane *nw_lane_take_at(size_t index) {
    nw_lock_process();
    nw_lane *lane = index < NW_MAX_THREADS ? loaded_lane(index) : NULL;
    if (lane)
        lane->users++;
    nw_unlock_process();
    return lane;
}

void nw_lane_give_back(nw_lane *lane) {
    nw_lock_process();
    lane->users--;
    unload_if_unused(lane);
    nw_unlock_process();
}

void nw_lane_assign(nw_game *game, nw_lane *lane) {
    nw_lane *old = game->host.lane;
    game->host.lane = lane;
    if (lane)
        lane->games++;
    if (old && --old->games == 0) {
        nw_lock_process();
        unload_if_unused(old);
        nw_unlock_process();
    }
}

nw_lane *nw_lane_at(size_t index) { return index < NW_MAX_THREADS ? lanes[index] : NULL; }

void nw_lanes_after_fork(void) {
    nw_lane *lane;
    for (size_t i = 0; (lane = nw_lane_at(i)); i++) {
        if (pthread_mutex_trylock(&lane->lock)) {
            if (lane->resident) {
                lane->resident->status = NW_GAME_FAULTED;
                snprintf(lane->resident->fault, NW_MESSAGE_SIZE,
                         "another thread was running it when the process forked");
            }
            lane->resident = NULL;
            lane->regular = NULL;  /* its code may be half rewritten */
            lane->patterns = NULL; /* libc may have one locked, so they can't even be freed */
            memset(lane->written, 0xff, sizeof lane->written);
            lane->runs = 0;
            pthread_mutex_init(&lane->lock, NULL);
        } else {
            pthread_mutex_unlock(&lane->lock);
        }
    }
}

/* ---- A lane with one game ----
 *
 * The detours to the statics take a twentieth of a step. A single env usually has its lane to
 * itself, so after a long streak the code is rewritten for that game, until another comes. */

#if NW_STATICS_IN_GAME

enum { LONG_STREAK = 4096 }; /* rewriting takes as long as some fifty steps */

/* It stays executable meanwhile, since a host may since have forbidden making it so again. */
static bool rewrite_code(nw_lane *lane, const nw_game *only_game) {
    if (mprotect(base_of(lane), DATA_START, PROT_READ | PROT_WRITE | PROT_EXEC))
        return false;
    lane->is_dedicated = true;
    if (only_game)
        nw_bypass_detours(lane->code, only_game);
    else
        nw_restore_detours(lane->code);
    mprotect(base_of(lane), DATA_START, PROT_READ | PROT_EXEC);
    lane->is_dedicated = only_game;
    return true;
}

bool nw_lane_fit_code(nw_game *game) {
    nw_lane *lane = game->host.lane;
    if (lane->regular != game) {
        if (NW_UNLIKELY(lane->is_dedicated) && !rewrite_code(lane, NULL))
            return false;
        lane->regular = game;
        lane->streak = 0;
    } else if (NW_UNLIKELY(++lane->streak == LONG_STREAK) && game->fast_paths & NW_FAST_OWN_CODE &&
               nw_can_bypass_detours(lane->code, game) && rewrite_code(lane, game)) {
        nw_note_path(game, NW_FAST_OWN_CODE);
    }
    return true;
}

#else

bool nw_lane_fit_code(nw_game *game) {
    (void)game;
    return true;
}

#endif

/* ---- Switching games ----
 *
 * The engine reaches its exported variables through pointers, which we point at the game. The
 * unexported ones are in the game too, where the code has been patched. Otherwise they are fixed in
 * the lane, and are swapped. A game never writes to most of them, so it remembers which lines it
 * has written, and only those move. */

/* Any wider, and the compiler would pass it through memory on most processors. */
typedef uint64_t quarter __attribute__((vector_size(16), may_alias));
typedef struct {
    quarter quarters[NW_CACHE_LINE / sizeof(quarter)];
} line;

/* The bits of word `word` that stand for the first `count` lines. */
static inline uint64_t first_lines(size_t count, size_t word) {
    return count >= 64 * (word + 1) ? ~0ULL : count <= 64 * word ? 0 : (1ULL << count % 64) - 1;
}

static inline quarter difference(const line *a, const line *b) {
    quarter bits = {0};
    for (size_t i = 0; i < NW_COUNT(a->quarters); i++)
        bits |= a->quarters[i] ^ b->quarters[i];
    return bits;
}

static void save_statics(const nw_lane *lane, nw_game *game) {
    const char *code = lane->code;
    for (size_t word = 0; word < NW_STATIC_WORDS; word++) {
        const uint32_t *addresses = nw_library.static_lines + 64 * word;
        const line *pristine = (const line *)lane->pristine + 64 * word;
        line *saved = (line *)game->statics + 64 * word;
        uint64_t unwritten =
            first_lines(nw_library.common_line_count, word) & ~game->written_statics[word];
        quarter differences = {0};
        NW_EACH_BIT (i, unwritten & lane->begin_as_zeros[word])
            differences |= difference((const line *)(code + addresses[i]), &(line){0});
        NW_EACH_BIT (i, unwritten & ~lane->begin_as_zeros[word])
            differences |= difference((const line *)(code + addresses[i]), &pristine[i]);
        if (NW_UNLIKELY(differences[0] | differences[1]))
            NW_EACH_BIT (i, unwritten)
                if (memcmp(code + addresses[i], &pristine[i], NW_CACHE_LINE))
                    game->written_statics[word] |= 1ULL << i;
        NW_EACH_BIT (i, game->written_statics[word])
            saved[i] = *(const line *)(code + addresses[i]);
    }
}

static void load_statics(const nw_lane *lane, const nw_game *game) {
    char *code = lane->code;
    for (size_t word = 0; word < NW_STATIC_WORDS; word++) {
        const uint32_t *addresses = nw_library.static_lines + 64 * word;
        const line *pristine = (const line *)lane->pristine + 64 * word;
        const line *saved = (const line *)game->statics + 64 * word;
        uint64_t stale = lane->written[word] & first_lines(nw_library.common_line_count, word) &
                         ~game->written_statics[word];
        NW_EACH_BIT (i, stale)
            *(line *)(code + addresses[i]) = pristine[i];
        NW_EACH_BIT (i, game->written_statics[word])
            *(line *)(code + addresses[i]) = saved[i];
    }
}

void nw_lane_start_statics(nw_game *game) {
    bool own_glyph_buffer = game->fast_paths & NW_FAST_GLYPH_BUFFER;
    size_t count = own_glyph_buffer ? nw_library.common_line_count : nw_library.static_line_count;
    if (!count)
        return;
    game->statics = nw_heap_reserve(game, count * NW_CACHE_LINE);
    memcpy(game->statics, game->host.lane->pristine, count * NW_CACHE_LINE);
    for (size_t word = 0; word < NW_STATIC_WORDS; word++)
        game->written_statics[word] =
            first_lines(count, word) & ~first_lines(nw_library.common_line_count, word);
}

NW_VECTORIZED(point_table_at, (intptr_t *restrict table, intptr_t game), (table, game)) {
    for (int i = 0; i < NW_POINTER_TABLE_LENGTH; i++)
        table[i] = game + nw_library.table_targets[i];
}

void nw_lane_admit(nw_game *game) {
    nw_lane *lane = game->host.lane;
    if (lane->resident == game)
        return;
    if (lane->resident)
        nw_lane_evict(lane->resident);
    if (NW_UNLIKELY(game->statics))
        load_statics(lane, game);
    char *code = lane->code;
    point_table_at((intptr_t *)(code + nw_library.table_start), (intptr_t)game);
    const nw_pointer *end = nw_library.game_pointers + nw_library.game_pointer_count;
    for (const nw_pointer *pointer = nw_library.game_pointers; pointer < end; pointer++)
        *(char **)(code + pointer->place) = (char *)game + pointer->target;
    atomic_store_explicit(&lane->resident, game, memory_order_release);
}

void nw_lane_save(nw_game *game) {
    if (game->host.lane->resident == game && game->statics)
        save_statics(game->host.lane, game);
}

void nw_lane_drop(nw_game *game) {
    nw_lane *lane = game->host.lane;
    if (lane->resident == game) {
        memset(lane->written, 0xff, sizeof lane->written);
        atomic_store_explicit(&lane->resident, NULL, memory_order_release);
    }
}

void nw_lane_evict(nw_game *game) {
    nw_lane *lane = game->host.lane;
    if (lane->resident == game) {
        if (NW_UNLIKELY(game->statics)) {
            save_statics(lane, game);
            memcpy(lane->written, game->written_statics, sizeof lane->written);
        }
        atomic_store_explicit(&lane->resident, NULL, memory_order_release);
    }
}

/* The level generator's random states are half of the statics, and only three functions use them.
 * So they are swapped around those, and only for a game with an `lgen` seed. */

static void load_level_rngs(const nw_game *game) {
    if (game->level_rngs)
        memcpy(game->code + NH_LEVEL_RNGS_ADDRESS, game->level_rngs, NH_LEVEL_RNGS_SIZE);
}

static void save_level_rngs(const nw_game *game) {
    if (game->level_rngs)
        memcpy(game->level_rngs, game->code + NH_LEVEL_RNGS_ADDRESS, NH_LEVEL_RNGS_SIZE);
}

void nw_seed_level_rngs(nw_game *game) {
    if (game->seeds.lgen_given && !game->level_rngs)
        game->level_rngs = nw_heap_reserve(game, NH_LEVEL_RNGS_SIZE);
    load_level_rngs(game);
    NH(game, nle_init_lgen_rng)();
    save_level_rngs(game);
}

static void swap_to_level_rng(int dungeon) {
    nw_game *game = nw_current();
    load_level_rngs(game);
    NH(game, nle_swap_to_lgen)(dungeon);
    save_level_rngs(game);
}

static void swap_to_core_rng(int dungeon) {
    nw_game *game = nw_current();
    load_level_rngs(game);
    NH(game, nle_swap_to_core)(dungeon);
    save_level_rngs(game);
}

const nw_binding nw_lane_bindings[] = {
    {"nle_swap_to_lgen", swap_to_level_rng},
    {"nle_swap_to_core", swap_to_core_rng},
    {0},
};
