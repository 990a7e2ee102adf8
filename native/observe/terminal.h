#pragma once

#include "engine/library.h"

void nw_terminal_start(nw_game *game);
/* Does nothing unless the configuration has a terminal. */
void nw_terminal_put(nw_game *game, const char *text);

extern const nw_binding nw_terminal_bindings[];
