/* The engine's routines that NW_FAST_STATUS replaces. */
#pragma once

#include "engine/library.h"

extern const nw_binding nw_status_line_bindings[];
