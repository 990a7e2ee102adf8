/* Blocks come in size classes, and a freed one is reused only for its own class. The engine has
 * bugs that use freed memory, so freeing writes to the header alone and leaves the contents as they
 * were. */
#include "engine/heap.h"

#include "engine/fault.h"

typedef struct {
    uint32_t state, size_class, size, next_free;
} header;

enum { IN_USE = 0x11ea9a11, FREED = 0x0f4eeb10, EXACT_CLASSES = 32, GRAIN = 16 };

/* Steps of 16 bytes up to 512, then two classes for each doubling. */
static uint32_t class_of(size_t size, size_t *rounded) {
    if (size <= EXACT_CLASSES * GRAIN) {
        *rounded = NW_ROUND_UP(size, GRAIN);
        return *rounded / GRAIN;
    }
    int shift = 62 - __builtin_clzll(size - 1);
    size_t halves = ((size - 1) >> shift) + 1;
    *rounded = halves << shift;
    return EXACT_CLASSES + 2 * (shift - 8) + halves - 2;
}

void *nw_heap_reserve(nw_game *game, size_t size) {
    size_t start = NW_ROUND_UP(game->heap.used, NW_CACHE_LINE);
    memset(game->heap_bytes + game->heap.used, 0,
           start - game->heap.used + NW_ROUND_UP(size, GRAIN));
    game->heap.used = start + NW_ROUND_UP(size, GRAIN);
    return game->heap_bytes + start;
}

void *nw_malloc(size_t size) {
    nw_game *game = nw_current();
    nw_heap *heap = &game->heap;
    size_t rounded;
    uint32_t size_class = class_of(NW_MIN(size, NW_HEAP_SIZE), &rounded);
    header *block;
    /* Looking takes from the top only, so that putting `used` back undoes it. */
    if (heap->free_blocks[size_class] && !game->host.looking) {
        block = (header *)(game->heap_bytes + heap->free_blocks[size_class]);
        heap->free_blocks[size_class] = block->next_free;
    } else {
        if (heap->used + sizeof *block + rounded > NW_HEAP_SIZE)
            nw_fault("its heap of %d MiB is exhausted", NW_HEAP_SIZE >> 20);
        block = (header *)(game->heap_bytes + heap->used);
        heap->used += sizeof *block + rounded;
    }
    *block = (header){IN_USE, size_class, rounded, 0};
    /* Zeros make a read of uninitialised memory repeatable, and leave no stale pointer to confuse a
     * move. */
    return memset(block + 1, 0, rounded);
}

static header *header_of(const nw_game *game, void *memory) {
    header *block = (header *)memory - 1;
    if ((uintptr_t)block - (uintptr_t)game->heap_bytes >= game->heap.used ||
        (uintptr_t)block % GRAIN || (block->state != IN_USE && block->state != FREED))
        nw_fault("it freed memory that it had not allocated, or overran a block");
    return block;
}

static void heap_free(void *memory) {
    nw_game *game = nw_current();
    if (!memory || game->host.looking)
        return;
    header *block = header_of(game, memory);
    if (block->state == FREED)
        return;
    block->state = FREED;
    block->next_free = game->heap.free_blocks[block->size_class];
    game->heap.free_blocks[block->size_class] = (char *)block - game->heap_bytes;
}

static void *heap_calloc(size_t count, size_t size) {
    size_t total;
    return nw_malloc(__builtin_mul_overflow(count, size, &total) ? SIZE_MAX : total);
}

static void *heap_realloc(void *memory, size_t size) {
    void *moved = nw_malloc(size);
    if (memory) {
        memcpy(moved, memory, NW_MIN(size, header_of(nw_current(), memory)->size));
        heap_free(memory);
    }
    return moved;
}

const nw_binding nw_heap_bindings[] = {
    {"malloc", nw_malloc},
    {"calloc", heap_calloc},
    {"realloc", heap_realloc},
    {"free", heap_free},
    {0},
};
