/* What the window port remembers: what the game waits for, and which questions are open. */
#pragma once

#include "base/core.h"
#include "state/abi.h"

typedef enum {
    NW_WAITS_FOR_KEY,
    NW_WAITS_AT_BOOT,      /* the options are read and the character is not yet chosen */
    NW_WAITS_AT_LAST_FRAME /* the map is about to go, and the game's end has shown no frame of play
                            */
} nw_wait;

typedef struct {
    nw_wait waits;
    bool asking, reading_line;
    bool confirming; /* the line is for "yes" or "no" */
    uint16_t messages_size;
    const nh_object *named; /* in the text of a question that is about to be asked */
    char last_message[NH_LINE_SIZE];
} nw_port;

enum { NW_MESSAGES_SIZE = 4096 };

typedef enum {
    NW_ASKS_FOR_KEY,
    NW_ASKS_FOR_ITEM,
    NW_ASKS_FOR_DIRECTION,
    NW_ASKS_FOR_POSITION,
    NW_ASKS_FOR_LINE,
    NW_ASKS_FOR_COMMAND,
    NW_ASKS_FOR_CHARACTER,
    NW_SHOWS_WINDOW,
    NW_SHOWS_MESSAGE
} nw_asking;

typedef struct nw_question {
    struct nw_question *outer;
    nw_asking kind;
    int32_t waits; /* how often a window or a message has waited for its reader */
    char *text;
    const char *answers; /* NULL if any key will do. For an item, the classes that it may be of */
    uint8_t preset;
    const nh_window *window;
    const nh_object *subject; /* that its text names, or NULL. It may be gone */
} nw_question;
