/* The engine's routines that NW_FAST_GLYPH_BUFFER replaces. */
#pragma once

#include "engine/library.h"

extern const nw_binding nw_glyph_buffer_bindings[];
