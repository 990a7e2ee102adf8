/* The levels that an env has ready for its next games. */
#pragma once

#include "state/files.h"

/* Each makes `*holder` a reference to its second argument. Either may be NULL. */
void nw_level_assign(nw_level **holder, nw_level *level);
void nw_levels_assign(nw_levels **holder, nw_levels *levels);

/* NULL if there is none for that seed, or no set. */
nw_level *nw_level_for(const nw_levels *levels, uint64_t core_seed);
bool nw_levels_depend_on_seed(const nw_levels *levels);
