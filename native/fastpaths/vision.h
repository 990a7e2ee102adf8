#pragma once

#include "engine/library.h"

extern const nw_binding nw_vision_bindings[];
