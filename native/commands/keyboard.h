/* Pressing keys for a command, wherever the game's options have put them. */
#pragma once

#include "game/game.h"

enum { NW_ENTER = '\r', NW_ESCAPE = 033 };

/* One step's keys so far. */
typedef struct {
    nw_game *game;
    size_t count;
    uint8_t keys[NW_MAX_COMMAND_KEYS];
} nw_keyboard;

/* A key's whole effect: on the game, on the step's messages, and on what is remembered of the way.
 * A replay has only the keys, and so gets all three from this. */
void nw_press_for_command(nw_game *game, uint8_t key);

/* These do nothing once the game is over or the keyboard is full. */
void nw_press(nw_keyboard *keyboard, uint8_t key);
void nw_type_line(nw_keyboard *keyboard, const char *text, size_t length);
void nw_press_count(nw_keyboard *keyboard, char digit);
/* Gives the command that NetHack calls `name`, by its key or else as an extended command. */
void nw_give(nw_keyboard *keyboard, const char *name, uint8_t usual_key);
/* False if the options have left that command no key. */
bool nw_can_give(const nw_game *game, const char *name, uint8_t usual_key);
/* If so, every command can be given. */
bool nw_has_extended_commands(const nw_game *game);

uint8_t nw_direction_key(const nw_game *game, nw_direction direction);
/* As the default options have it. */
uint8_t nw_usual_direction_key(nw_direction direction);

/* Whether the game goes on, and there is room for the longest answer. */
static inline bool nw_can_press(const nw_keyboard *keyboard) {
    return keyboard->game->status == NW_GAME_PLAYING &&
           keyboard->count < NW_MAX_COMMAND_KEYS - NH_LINE_SIZE;
}
