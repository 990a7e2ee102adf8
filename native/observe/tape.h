/* What a game tells its tape. Call these only if `host.tape` is set. */
#pragma once

#include "core.h"

void nw_tape_output(nw_game *game, const char *bytes, size_t size);
void nw_tape_key(nw_game *game, int key);
/* The engine has exited, and its xlogfile is still there. */
void nw_tape_ending(nw_game *game);
void nw_tape_drop(nw_game *game);
