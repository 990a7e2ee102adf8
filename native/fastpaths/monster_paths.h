/* The engine's routines that NW_FAST_MONSTER_PATHS replaces. */
#pragma once

#include "engine/library.h"

extern const nw_binding nw_monster_path_bindings[];
