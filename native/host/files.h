/* The engine's files, all in memory: constant data, and what one game writes, such as the levels it
 * has left. */
#pragma once

#include "engine/library.h"

/* The game's own file of that name, or NULL. */
const nw_file *nw_file_named(const nw_game *game, const char *name);

extern const nw_binding nw_file_bindings[];
