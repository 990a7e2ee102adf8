/* The rest of what the engine asks of its system: the time, the user, sorting, and ways to die. */
#pragma once

#include "engine/library.h"

/* Once for the process. */
bool nw_system_start(void);

extern const nw_binding nw_system_bindings[];
