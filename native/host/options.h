/* How a configuration reaches the engine: its options, its rc file, and the patterns in that file.
 */
#pragma once

#include "engine/library.h"

extern const nw_binding nw_option_bindings[];
