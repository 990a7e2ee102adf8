/* The routines that the fast paths put in place of the engine's. */
#pragma once

#include "engine/library.h"

extern const nw_binding nw_dice_bindings[];
extern const nw_binding nw_glyph_buffer_bindings[];
extern const nw_binding nw_monster_check_bindings[];
extern const nw_binding nw_monster_path_bindings[];
extern const nw_binding nw_overview_bindings[];
extern const nw_binding nw_plural_bindings[];
extern const nw_binding nw_printing_bindings[];
extern const nw_binding nw_status_line_bindings[];
extern const nw_binding nw_text_bindings[];
extern const nw_binding nw_vision_bindings[];
