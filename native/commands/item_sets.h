/* Sorting objects by what can be done with them. */
#pragma once

#include "commands/scene.h"

/* Kinds that look alike are always in the same sets. The scene must have the hero's part. */
void nw_sort_pack(const nw_game *game, nw_scene *scene);
void nw_sort_underfoot(nw_game *game, nw_scene *scene);
