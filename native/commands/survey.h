/* Reading the scene off what the player knows. */
#pragma once

#include "commands/scene.h"

/* The game must be playing. */
void nw_survey(nw_game *game, nw_scene *scene);
