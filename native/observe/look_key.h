/* The key under which a cell's description is cached. */
#pragma once

#include "state/game.h"

/* Everything that the description of a drawn cell depends on, hashed. Equal keys mean equal texts.
 */
typedef struct {
    uint64_t hash;
    bool steady;      /* it can change only when the cell is drawn, or the context changes */
    bool uncacheable; /* it depends on more than the hash covers */
} nw_look_key;

/* The part of every key that is the same for all cells. */
uint64_t nw_look_context(const nw_game *game);
/* Runs on the game's stack. Returning the key would stall, since its flags are written singly. */
void nw_find_look_key(nw_game *game, uint64_t context, int cell, nw_look_key *key);
