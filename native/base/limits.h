/* Telling which of the host's limits refused a mapping. nw_mapping_failure is in nlewrap.h. */
#pragma once

#include "base/core.h"

/* Gives nw_mapping_failure its answer, for a caller that knows the cause. NW_OK withdraws it. */
void nw_note_mapping_failure(nw_status cause);
/* Whether `ulimit -v` or `ulimit -d` leaves no room for another game or thread. */
bool nw_is_at_address_limit(void);
