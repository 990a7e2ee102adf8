/* What would make a player look up from a move of many turns. */
#pragma once

#include "knowledge/monsters.h"

/* How things stand after one key, to compare with after the next. */
typedef struct {
    int32_t health, form;
    int64_t hunger, burden, conditions;
    nh_level_id level;
    int count;
    nw_monster monsters[NW_MONSTER_ROWS];
    uint32_t ids[NW_MONSTER_ROWS];
} nw_lookout;

void nw_look_around(nw_game *game, nw_lookout *now);
/* NW_STOP_DONE if there is nothing. */
nw_stop nw_cause_to_stop(const nw_lookout *before, const nw_lookout *now);
/* The monster that a cell shows, or NULL. */
const nw_monster *nw_monster_in(const nw_lookout *now, int cell);
