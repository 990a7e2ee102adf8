/* The engine's routines that NW_FAST_OVERVIEW replaces. */
#pragma once

#include "engine/library.h"

extern const nw_binding nw_overview_bindings[];
