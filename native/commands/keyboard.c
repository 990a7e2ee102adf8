#include "commands/keyboard.h"

#include <ctype.h>

#include "commands/obstacles.h"
#include "observe/questions.h"

enum { META = 0x80, CONTROL_BITS = 0x1f, REPEAT = 'A' & CONTROL_BITS };

void nw_press_for_command(nw_game *game, uint8_t key) {
    if (game->question)
        nw_log_as_answered(game);
    nw_obstacles_before_key(game, key);
    size_t said = game->port.messages_size;
    nw_game_press(game, key);
    if (game->status == NW_GAME_PLAYING)
        nw_obstacles_after_key(game, game->port.messages_size != said);
}

void nw_press(nw_keyboard *keyboard, uint8_t key) {
    if (keyboard->game->status != NW_GAME_PLAYING || keyboard->count == NW_MAX_COMMAND_KEYS)
        return;
    keyboard->keys[keyboard->count++] = key;
    nw_press_for_command(keyboard->game, key);
}

void nw_type_line(nw_keyboard *keyboard, const char *text, size_t length) {
    for (size_t i = 0; i < length; i++)
        nw_press(keyboard, (uint8_t)text[i]);
    nw_press(keyboard, NW_ENTER);
}

void nw_press_count(nw_keyboard *keyboard, char digit) {
    if (keyboard->game->Cmd.number_pad)
        nw_press(keyboard, keyboard->game->Cmd.count);
    nw_press(keyboard, (uint8_t)digit);
}

/* ---- Bindings ---- */

/* Whether the engine takes the key for a move, a count or a prefix, whatever is bound to it. */
static bool is_taken(const nh_key_bindings *bound, uint8_t key) {
    static const bool needs_number_pad[] = {0, 1, 0, 0, 1, 0, 0, 1};
    for (size_t i = 0; i < NW_COUNT(bound->steps); i++) {
        uint8_t step = bound->steps[i];
        if (bound->number_pad ? (key & ~META) == step
                              : (key | ' ') == step || key == (step & CONTROL_BITS))
            return true;
        if (key == bound->prefixes[i] && (bound->number_pad || !needs_number_pad[i]))
            return true;
    }
    if (bound->number_pad ? key == bound->count || (key & ~META) == '5' : isdigit(key))
        return true;
    return !key || key == 0xff || key == ' ' || key == NW_ESCAPE || key == REPEAT ||
           key == NW_ENTER;
}

static bool gives(const nw_game *game, uint8_t key, const char *name) {
    const nh_command *command = (const nh_command *)game->Cmd.commands[key];
    return command && !strcmp(command->name, name) && !is_taken(&game->Cmd, key);
}

/* 0 if it has none. */
static uint8_t key_for(const nw_game *game, const char *name, uint8_t usual_key) {
    if (gives(game, usual_key, name))
        return usual_key;
    for (int key = 1; key <= UINT8_MAX; key++)
        if (gives(game, (uint8_t)key, name))
            return (uint8_t)key;
    return 0;
}

/* The option extmenu turns the extended commands into menus that lack most of them. */
static uint8_t key_for_extended(const nw_game *game) {
    return game->iflags.extended_menu ? 0 : key_for(game, "#", '#');
}

bool nw_has_extended_commands(const nw_game *game) { return key_for_extended(game); }

bool nw_can_give(const nw_game *game, const char *name, uint8_t usual_key) {
    return !name || key_for(game, name, usual_key) || key_for_extended(game);
}

void nw_give(nw_keyboard *keyboard, const char *name, uint8_t usual_key) {
    uint8_t key = key_for(keyboard->game, name, usual_key);
    if (key) {
        nw_press(keyboard, key);
    } else if ((key = key_for_extended(keyboard->game))) {
        nw_press(keyboard, key);
        nw_type_line(keyboard, name, strlen(name));
    }
}

uint8_t nw_usual_direction_key(nw_direction direction) { return "kljhunby<>."[direction]; }

uint8_t nw_direction_key(const nw_game *game, nw_direction direction) {
    static const uint8_t clockwise_from_west[] = {2, 4, 6, 0, 3, 5, 7, 1};
    return direction < NW_UP      ? game->Cmd.steps[clockwise_from_west[direction]]
           : direction == NW_SELF ? game->Cmd.at_self
                                  : nw_usual_direction_key(direction);
}
