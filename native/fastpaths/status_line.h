/* The engine's routines that NW_FAST_STATUS replaces. */
#pragma once

#include "engine/library.h"

void nw_status_line_update(void);
void nw_status_line_update_time(void);

extern const nw_binding nw_status_line_bindings[];
