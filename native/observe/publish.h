/* Copying the frame to a caller's arrays. */
#pragma once

#include "state/game.h"

/* Descriptions are written as the last nw_descriptions_update found them. */

static inline bool nw_has_descriptions(const nw_arrays *arrays) {
    return (arrays->wholes | arrays->crops) >> NW_FIELD_screen_descriptions & 1;
}

/* Writes row `row` of each array whole. */
void nw_publish_whole(nw_game *game, const nw_arrays *arrays, size_t row);
/* Brings arrays that hold the last frame published up to date. */
void nw_publish_changes(nw_game *game, const nw_arrays *arrays, size_t row);
/* Between arrays of the same keys. */
void nw_copy_row(const nw_arrays *to, size_t to_row, const nw_arrays *from, size_t row);
void nw_forget_changes(nw_game *game);

/* Writes what a frame alone holds: no computed field, and no crop. */
void nw_publish_frame(const nw_frame *frame, const nw_arrays *arrays, size_t row);
