/* The hero's visits, prayers and discoveries. They are counted in every game, since a key can be
 * selected later, for a snapshot. These run on the game's stack. */
#pragma once

#include "engine/library.h"

void nw_count_new_visit(nw_game *game);

/* Counts the hero's cell, unless it is the one that was counted last. */
static inline void nw_count_visit(nw_game *game) {
    const nw_deeds *deeds = &game->deeds;
    if (deeds->at.x != game->u.x || deeds->at.y != game->u.y ||
        memcmp(&deeds->where, &game->u.where, sizeof deeds->where))
        nw_count_new_visit(game);
}

extern const nw_binding nw_deed_bindings[];
