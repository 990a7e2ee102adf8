/* Saved games from which new episodes begin. */
#pragma once

#include "env/snapshot.h"

/* Makes `*holder` a reference to `origins`. Either may be NULL. */
void nw_origins_assign(nw_origins **holder, nw_origins *origins);
/* Returns the position of the one for this seed. */
int32_t nw_origins_draw(const nw_origins *origins, uint64_t core_seed);
const nw_origin *nw_origin_at(const nw_origins *origins, int32_t position);
