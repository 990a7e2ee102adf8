#include "engine/heap.h"
#include "harness.h"

static void release(void *memory) { ((void (*)(void *))bound(nw_heap_bindings, "free"))(memory); }

static void *resize(void *memory, size_t size) {
    return ((void *(*)(void *, size_t))bound(nw_heap_bindings, "realloc"))(memory, size);
}

static bool is_all(const char *bytes, char value, size_t size) {
    return !size || (*bytes == value && !memcmp(bytes, bytes + 1, size - 1));
}

/* As in a game, whose statics come first. A free list could not name a block at offset 0. */
static void begin(nw_game *game) { nw_heap_reserve(game, 1); }

static void blocks_are_zeroed_aligned_and_apart(nw_game *game) {
    struct {
        char *bytes, mark;
        size_t size;
    } blocks[64] = {0};
    begin(game);
    for (int round = 0; round < 50000; round++) {
        __auto_type block = &blocks[below(NW_COUNT(blocks))];
        size_t size = below((size_t)1 << below(15)), kept = 0;
        CHECK(is_all(block->bytes, block->mark, block->size));
        if (below(2)) {
            kept = NW_MIN(size, block->size);
            block->bytes = resize(block->bytes, size);
            CHECK(is_all(block->bytes, block->mark, kept));
        } else {
            release(block->bytes);
            block->bytes = nw_malloc(size);
        }
        CHECK((uintptr_t)block->bytes % 16 == 0);
        CHECK(is_all(block->bytes + kept, 0, size - kept));
        block->size = size;
        block->mark = 1 + round % 127;
        memset(block->bytes, block->mark, size);
    }
    CHECK(game->heap.used < 2 << 20); /* some 60 MB have been asked for */
}

static void a_freed_block_keeps_its_contents_and_is_reused_once(nw_game *game) {
    begin(game);
    char *block = strcpy(nw_malloc(100), "still here");
    release(block);
    release(block);
    CHECK(!strcmp(block, "still here"));
    CHECK(nw_malloc(200) != block);
    CHECK(nw_malloc(100) == block);
    CHECK(nw_malloc(100) != block);
}

static void looking_changes_only_the_top(nw_game *game) {
    begin(game);
    char *kept = nw_malloc(40);
    release(nw_malloc(40));
    nw_heap before = game->heap;
    game->host.looking = true;
    CHECK((char *)nw_malloc(40) > game->heap_bytes + before.used);
    release(kept);
    game->heap.used = before.used;
    CHECK(!memcmp(&before, &game->heap, sizeof before));
}

static void ask_for_everything(nw_game *game) {
    begin(game);
    nw_malloc(SIZE_MAX);
}

static void ask_for_a_product_that_overflows(nw_game *game) {
    begin(game);
    ((void *(*)(size_t, size_t))bound(nw_heap_bindings, "calloc"))((size_t)1 << 32,
                                                                   (size_t)1 << 32);
}

static void free_the_middle_of_a_block(nw_game *game) {
    begin(game);
    release((char *)nw_malloc(100) + 32);
}

static void overrun_into_a_header(nw_game *game) {
    begin(game);
    char *first = nw_malloc(16), *second = nw_malloc(16);
    memset(first, 'x', 20);
    release(second);
}

int main(void) {
    run(blocks_are_zeroed_aligned_and_apart, NULL);
    run(a_freed_block_keeps_its_contents_and_is_reused_once, NULL);
    run(looking_changes_only_the_top, NULL);
    run(ask_for_everything, "exhausted");
    run(ask_for_a_product_that_overflows, "exhausted");
    run(free_the_middle_of_a_block, "had not allocated");
    run(overrun_into_a_header, "overran");
}
