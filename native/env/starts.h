/* Drawing how an episode begins. */
#pragma once

#include "env/snapshot.h"

/* Makes `*holder` a reference to `starts`. Either may be NULL. */
void nw_starts_assign(nw_starts **holder, nw_starts *starts);
/* Returns the position of the one for these seeds. With `keeps_seeds` it is never one that has
 * other seeds, and so may be -1. */
int32_t nw_starts_draw(const nw_starts *starts, const nw_seeds *seeds, bool keeps_seeds);
const nw_start *nw_start_at(const nw_starts *starts, int32_t position);
