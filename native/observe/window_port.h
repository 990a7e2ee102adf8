/* Our window port. It keeps the frame, takes keys from the host, and leaves menus, messages and the pacing of
 * --More-- to the engine's own terminal port, as NLE does. */
#pragma once

#include "engine/library.h"

typedef enum {
    NW_WAITS_FOR_KEY,
    NW_WAITS_AT_BOOT,      /* the options are read and the character is not yet chosen */
    NW_WAITS_AT_LAST_FRAME /* the map is about to go, and the game's end has shown no frame of play */
} nw_wait;

typedef struct {
    nw_wait waits;
    bool asking, reading_line;
    uint16_t messages_size;
    char last_message[NH_LINE_SIZE];
} nw_port;

void nw_port_print_glyph(int window, int x, int y, int glyph, int background);
/* Stands in for the terminal port's drawing when no terminal is kept. */
void nw_port_leave_cursor(nw_game *game, int column, int row);

extern const nw_binding nw_port_bindings[];
