/* What follows a command's key: reading on past text, and answering what its arguments fit. */
#pragma once

#include "commands/keyboard.h"
#include "commands/question.h"

/* The answers in hand. Each is used once. */
typedef struct {
    const nh_object *carried, *underfoot;
    bool bare_hands; /* in place of an item */
    bool only_one;   /* of a stack */
    uint8_t spell_key, direction_key;
    bool yes;           /* to the first question, which only asks if the command is meant */
    bool not_the_floor; /* no, until the game asks for the carried item */
    const char *line;   /* to write in place of what is there */
} nw_answers;

/* Presses on until the game awaits a command, or asks what these don't answer. */
void nw_converse(nw_keyboard *keyboard, nw_answers answers);

/* The agent's answers to the open question. */
void nw_choose(nw_keyboard *keyboard, const nw_option *option);
void nw_point(nw_keyboard *keyboard, int cell);
void nw_confirm(nw_keyboard *keyboard);
