/* The engine's routines that NW_FAST_STATUS replaces. */
#pragma once

#include "engine/library.h"

/* Updates whatever the engine has marked as changed. */
void nw_status_line_catch_up(nw_game *game);

extern const nw_binding nw_status_line_bindings[];
