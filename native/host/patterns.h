/* The regular expressions of an rc file, which the engine hands to libc. */
#pragma once

#include "engine/library.h"

extern const nw_binding nw_pattern_bindings[];
