/* Which commands are possible, by the table of verbs. */
#pragma once

#include "state/game.h"

typedef struct {
    nw_verb verb;
    int choice;
    nw_direction direction;
    int cell;
} nw_order;

static inline nw_order nw_order_in(uint32_t code) {
    return (nw_order){
        code % (1u << NW_CODE_STOP) >> NW_CODE_VERB, code % (1u << NW_CODE_VERB) >> NW_CODE_CHOICE,
        code % (1u << NW_CODE_CHOICE) >> NW_CODE_DIRECTION, code % (1u << NW_CODE_DIRECTION)};
}

/* Whether the masks allow it. */
bool nw_allows(nw_game *game, nw_order order);

/* What each verb allows. It is kept until the next key. Once the game is over, that is to wait. */
const nw_leave *nw_know_masks(nw_game *game);
