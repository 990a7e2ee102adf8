/* The status line, with NW_FAST_STATUS or without. */
#pragma once

#include "engine/library.h"

/* Updates whatever the engine has marked as changed. */
void nw_status_line_catch_up(nw_game *game);
