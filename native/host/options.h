/* How a configuration reaches the engine: its options and its rc file. */
#pragma once

#include "engine/library.h"

extern const nw_binding nw_option_bindings[];
