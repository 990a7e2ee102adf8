#include "observe/level_on_show.h"

#include "engine/fault.h"
#include "engine/image.h"
#include "observe/deeds.h"

static const nw_image *level_left(const nw_game *game) {
    return game->status == NW_GAME_FAULTED ? NULL
                                           : (const nw_image *)game->shared[NW_SHARED_LEVEL_LEFT];
}

/* The engine passes `is_leaving` once the hero is sure to go, and before it takes the level apart.
 */
static void note_room(int8_t is_leaving) {
    nw_game *game = nw_current();
    if (!is_leaving)
        nw_count_visit(game);
    NH(game, check_special_room)(is_leaving);
    if (NW_UNLIKELY(is_leaving) && !level_left(game)) {
        nw_image *image;
        NW_IN_LIBC(game, image = nw_image_capture(game));
        if (!image)
            nw_fault("there is no memory to leave the level");
        game->shared[NW_SHARED_LEVEL_LEFT] = &image->shared;
    }
}

void nw_forget_level_left(nw_game *game) {
    nw_shared **left = &game->shared[NW_SHARED_LEVEL_LEFT];
    if (*left)
        NW_IN_LIBC(game, nw_release(*left); *left = NULL);
}

const nw_game *nw_state_on_show(const nw_game *game) {
    return level_left(game) ? nw_image_state(level_left(game)) : game;
}

bool nw_view_level_on_show(nw_game *game, void (*view)(nw_game *, void *), void *argument) {
    const nw_image *left = level_left(game);
    if (!left) {
        view(game, argument);
        return true;
    }
    nw_image *present = nw_image_capture(game);
    if (!present)
        return false;
    uint64_t generation = game->host.generation;
    nw_image_restore(game, left);
    game->host.generation = generation; /* it is still the same game */
    /* Some of the old map can have been drawn after the copy was made. */
    const nw_game *now = nw_image_state(present);
    game->frame = now->frame;
    char *texts = (char *)game->frame.nle_descriptions; /* in the heap, at a fixed place */
    if (texts)
        memcpy(texts, nw_image_heap(present) + (texts - game->heap_bytes),
               NW_MAP_CELLS * NW_TEXT_SIZE);
    view(game, argument);
    nw_image_restore(game, present);
    game->host.generation = generation;
    nw_release(&present->shared);
    return true;
}

const nw_binding nw_level_on_show_bindings[] = {
    {"check_special_room", note_room},
    {0},
};
