/* The engine's routines that NW_FAST_TEXT replaces. */
#pragma once

#include "engine/library.h"

extern const nw_binding nw_text_bindings[];
