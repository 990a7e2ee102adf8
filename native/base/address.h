/* Regions of addresses, for slots and lanes, chosen so that a pointer into one can be told from
 * other data. */
#pragma once

#include "base/core.h"

/* Maps a region, readable and writable from `start` to `end`. Returns its base, or NULL, and then
 * nw_mapping_failure says why. */
char *nw_region_map(size_t start, size_t end);
void nw_region_unmap(char *base, size_t start, size_t end);
