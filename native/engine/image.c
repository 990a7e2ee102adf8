#include "engine/image.h"

#include <stdlib.h>

#include "base/lock.h"
#include "base/vectors.h"

enum {
    STATE_START = offsetof(nw_game, stack_pointer),
    STATE_SIZE = offsetof(nw_game, vision_memo) - STATE_START,
    MAX_RECYCLED = 32,
    CAPACITY_STEP = 16 << 10
};

/* Copying into pages that have been touched before is some twenty times faster than into fresh
 * ones. */
static nw_image *recycled[MAX_RECYCLED];
static size_t recycled_count;

const nw_game *nw_image_state(const nw_image *image) {
    return (const nw_game *)((uintptr_t)image->bytes + image->stack_size - STATE_START);
}

const char *nw_image_heap(const nw_image *image) {
    return image->bytes + image->stack_size + STATE_SIZE;
}

static void release_shared(const nw_game *game) {
    for (size_t i = 0; i < NW_SHARED_COUNT; i++)
        nw_release(game->shared[i]);
}

static void retain_shared(const nw_game *game) {
    for (size_t i = 0; i < NW_SHARED_COUNT; i++)
        nw_retain(game->shared[i]);
}

static void destroy(nw_shared *shared) {
    nw_image *image = (nw_image *)shared, *dropped = NULL;
    release_shared(nw_image_state(image));
    nw_lock_process();
    if (recycled_count == MAX_RECYCLED) {
        dropped = recycled[0];
        memmove(recycled, recycled + 1, --recycled_count * sizeof *recycled);
    }
    recycled[recycled_count++] = image;
    nw_unlock_process();
    free(dropped);
}

static nw_image *allocate(size_t size) {
    nw_image *image = NULL;
    nw_lock_process();
    for (size_t i = recycled_count; i-- && !image;)
        if (recycled[i]->capacity >= size && recycled[i]->capacity <= size + 4 * CAPACITY_STEP) {
            image = recycled[i];
            memmove(recycled + i, recycled + i + 1, (--recycled_count - i) * sizeof *recycled);
        }
    nw_unlock_process();
    if (!image &&
        (image = aligned_alloc(NW_CACHE_LINE, sizeof *image + NW_ROUND_UP(size, CAPACITY_STEP))))
        image->capacity = NW_ROUND_UP(size, CAPACITY_STEP);
    return image;
}

static size_t stack_size(const nw_game *game) {
    return NW_ROUND_UP((size_t)((const char *)game - (const char *)game->stack_pointer),
                       NW_CACHE_LINE);
}

nw_image *nw_image_capture(nw_game *game) {
    nw_image *image = allocate(stack_size(game) + STATE_SIZE + game->heap.used);
    if (!image)
        return NULL;
    nw_lane_save(game);
    image->shared = (nw_shared){1, destroy};
    image->origin = game;
    image->stack_size = stack_size(game);
    memcpy(image->bytes, (char *)game - image->stack_size, image->stack_size);
    memcpy(image->bytes + image->stack_size, (char *)game + STATE_START, STATE_SIZE);
    memcpy(image->bytes + image->stack_size + STATE_SIZE, game->heap_bytes, game->heap.used);
    retain_shared(game);
    return image;
}

/* How far to move the words that point into a slot and into a lane. address.c says why this is
 * safe. */
typedef struct {
    uintptr_t old_slot, slot_shift, old_lane, lane_shift;
} move;

static move move_between(const nw_game *old_game, const char *old_code, const nw_game *game,
                         const char *code) {
    uintptr_t region = -(uintptr_t)NW_REGION_SIZE;
    return (move){(uintptr_t)old_game & region, (uintptr_t)game - (uintptr_t)old_game,
                  (uintptr_t)old_code & region, (uintptr_t)code - (uintptr_t)old_code};
}

/* `to` may be `from`. Sizes are multiples of 16. */
NW_VECTORIZED(copy_moved, (void *to, const void *from, size_t size, move by),
              (to, from, size, by)) {
    uintptr_t *moved = to;
    const uintptr_t *words = from;
#if !defined(__clang__)
#pragma GCC ivdep
#endif
    for (size_t i = 0; i < size / sizeof *words; i++) {
        uintptr_t word = words[i], region = word & -(uintptr_t)NW_REGION_SIZE;
        moved[i] = word + (region == by.old_slot ? by.slot_shift : 0) +
                   (region == by.old_lane ? by.lane_shift : 0);
    }
}

static void copy_back(void *to, const void *from, size_t size, move by) {
    if (by.slot_shift || by.lane_shift)
        copy_moved(to, from, size, by);
    else
        memcpy(to, from, size);
}

void nw_image_restore(nw_game *game, const nw_image *image) {
    const nw_game *state = nw_image_state(image);
    /* The game may hold the only reference to the image. */
    nw_retain((nw_shared *)&image->shared);
    retain_shared(state);
    release_shared(game);
    nw_lane_drop(game);
    game->host.generation++;
    move by = move_between(image->origin, state->code, game, game->host.lane->code);
    copy_back((char *)game - image->stack_size, image->bytes, image->stack_size, by);
    copy_back((char *)game + STATE_START, image->bytes + image->stack_size, STATE_SIZE, by);
    copy_back(game->heap_bytes, nw_image_heap(image), state->heap.used, by);
    nw_forget_views(&game->vision_memo);
    nw_release((nw_shared *)&image->shared);
}

/* Most lines have no pointer into the lane. Leaving those unwritten spares taking them from the
 * core that had the game. */
NW_VECTORIZED(repoint, (char *start, char *end, move by), (start, end, by)) {
    typedef uintptr_t half __attribute__((vector_size(NW_CACHE_LINE / 2), may_alias));
    for (half *line = (half *)start; line < (half *)end; line += 2) {
        half first = (half)((line[0] & -(uintptr_t)NW_REGION_SIZE) == by.old_lane);
        half second = (half)((line[1] & -(uintptr_t)NW_REGION_SIZE) == by.old_lane);
        half any = first | second;
        if (any[0] | any[1] | any[2] | any[3]) {
            line[0] += first & by.lane_shift;
            line[1] += second & by.lane_shift;
        }
    }
}

static char *line_of(const void *address) {
    return (char *)((uintptr_t)address & -(uintptr_t)NW_CACHE_LINE);
}

void nw_game_rebase(nw_game *game, nw_lane *lane) {
    nw_lane_assign(game, lane);
    if (game->status == NW_GAME_EMPTY || game->status == NW_GAME_FAULTED)
        return;
    move by = move_between(game, game->code, game, lane->code);
    repoint((char *)game - stack_size(game), (char *)game, by);
    /* Half of a game is known to hold no address in the lane. These are in order. */
    const struct {
        const void *start;
        size_t size;
    } skipped[] = {
        {game->rnglist[0].ready, sizeof game->rnglist[0].ready},
        {game->rnglist[1].ready, sizeof game->rnglist[1].ready},
        {&game->glyph_buffer, sizeof game->glyph_buffer},
        {game->plurals, sizeof game->plurals},
        {&game->frame, sizeof game->frame},
        {&game->level, sizeof game->level},
        {game->rooms, sizeof game->rooms},
        {game->objects, sizeof game->objects},
        {game->messages, sizeof game->messages},
        {&game->vision_memo, sizeof game->vision_memo},
    };
    char *next = (char *)game + STATE_START;
    for (size_t i = 0; i < NW_COUNT(skipped); i++) {
        repoint(next, (char *)skipped[i].start, by);
        next = line_of((const char *)skipped[i].start + skipped[i].size);
    }
    repoint(next, game->heap_bytes + game->heap.used, by);
}

void nw_game_clear(nw_game *game) {
    release_shared(game);
    nw_lane_drop(game);
    game->host.generation++;
    memset((char *)game + STATE_START, 0, STATE_SIZE);
    nw_forget_views(&game->vision_memo);
}

uint64_t nw_game_hash(nw_game *game) {
    nw_lane_save(game);
    uint64_t hash =
        nw_hash_words(0, game->stack_pointer, (char *)game - (char *)game->stack_pointer);
    hash = nw_hash_words(hash, (char *)game + STATE_START, STATE_SIZE);
    return nw_hash_words(hash, game->heap_bytes, game->heap.used);
}

size_t nw_image_size(const nw_image *image, bool with_files) {
    const nw_game *state = nw_image_state(image);
    size_t size = sizeof *image + image->capacity;
    for (size_t i = 0; with_files && i < NW_MAX_FILES; i++)
        size += state->shared[i] ? ((const nw_file *)state->shared[i])->size : 0;
    return size;
}
