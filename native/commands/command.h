/* Playing one command. */
#pragma once

#include "commands/masks.h"
#include "commands/walk.h"

/* What a step came to, besides its keys. */
typedef struct {
    nw_stop stop;
    uint8_t key; /* the one that stands for it under the usual bindings, or 0 if it was refused */
} nw_deed;

/* `line`, unless it is empty, is typed in answer to a question for text, in place of the order. */
nw_deed nw_play_command(nw_keyboard *keyboard, const nw_referee *referee, nw_order order,
                        const char *line, size_t length);
/* Reads past any text that the game is showing. */
void nw_read_on(nw_game *game);
