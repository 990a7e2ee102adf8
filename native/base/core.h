/* The public header, with the standard headers and small helpers that every native file needs. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <time.h>

#include "nlewrap.h"
#include "nlewrap_commands.h"
#include "nlewrap_env.h"
#include "nlewrap_knowledge.h"
#include "nlewrap_levels.h"
#include "nlewrap_pool.h"
#include "nlewrap_rules.h"
#include "nlewrap_starts.h"
#include "nlewrap_testing.h"

#define NW_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define NW_MIN(a, b) ((a) < (b) ? (a) : (b))
#define NW_MAX(a, b) ((a) > (b) ? (a) : (b))
#define NW_ROUND_UP(value, unit) (((value) + (unit) - 1) / (unit) * (unit))
#define NW_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

enum { NW_CACHE_LINE = 64 };

typedef struct nw_game nw_game;

/* Loops `bit` over the set bits of a 64-bit mask, lowest first. */
#define NW_EACH_BIT(bit, mask)                                                                    \
    for (uint64_t bit##_left = (mask), bit; bit##_left && (bit = __builtin_ctzll(bit##_left), 1); \
         bit##_left &= bit##_left - 1)

/* setup/extension.py has the same function, for the engine's fingerprint. */
static inline uint64_t nw_hash(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
    return hash ^ hash >> 32;
}

/* Hashes the whole words of `size` bytes. */
static inline uint64_t nw_hash_words(uint64_t hash, const void *bytes, size_t size) {
    for (size_t at = 0; at + 8 <= size; at += 8) {
        uint64_t word;
        memcpy(&word, (const char *)bytes + at, 8);
        hash = nw_hash(hash, word);
    }
    return hash;
}

static inline double nw_seconds(clockid_t clock) {
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Immutable memory that games and snapshots share, freed with its last reference. */
typedef struct nw_shared {
    atomic_size_t references;
    void (*destroy)(struct nw_shared *);
} nw_shared;

static inline void nw_retain(nw_shared *shared) {
    if (shared)
        atomic_fetch_add_explicit(&shared->references, 1, memory_order_relaxed);
}

static inline void nw_release(nw_shared *shared) {
    if (shared && atomic_fetch_sub(&shared->references, 1) == 1)
        shared->destroy(shared);
}
