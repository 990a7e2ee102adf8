#pragma once

#include "engine/library.h"

extern const nw_binding nw_dice_bindings[];
