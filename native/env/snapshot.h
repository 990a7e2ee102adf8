/* A game and its episode at one moment. */
#pragma once

#include "engine/image.h"
#include "env/episode.h"

struct nw_snapshot {
    nw_shared shared;
    nw_image *image; /* NULL after a fault */
    nw_episode episode;
    double rule_memory[];
};

/* The game must be entered. NULL if there is no memory. */
nw_snapshot *nw_snapshot_capture(nw_game *game, const nw_episode *episode);
