#include "commands/dialogue.h"

#include <ctype.h>
#include <stdlib.h>

/* ---- One answer ---- */

static bool is_menu(nw_question_kind kind) {
    return kind == NW_QUESTION_MENU || kind == NW_QUESTION_CHECKLIST;
}

static void choose_in_menu(nw_keyboard *keyboard, const nw_option *entry, bool only_one) {
    const nw_game *game = keyboard->game;
    for (int turns = abs(entry->page - nw_menu_page(game)); turns; turns--)
        nw_press(keyboard, entry->page > nw_menu_page(game) ? ' ' : '<');
    if (entry->page != nw_menu_page(game))
        return;
    if (only_one)
        nw_press(keyboard, '1');
    nw_press(keyboard, entry->key);
}

void nw_choose(nw_keyboard *keyboard, const nw_option *option) {
    if (is_menu(nw_open_question(keyboard->game)))
        choose_in_menu(keyboard, option, false);
    else if (keyboard->game->question->kind == NW_ASKS_FOR_LINE)
        nw_type_line(keyboard, option->words, option->length);
    else
        nw_press(keyboard, option->key);
}

void nw_confirm(nw_keyboard *keyboard) {
    switch (nw_open_question(keyboard->game)) {
    case NW_QUESTION_YES_NO:
        return nw_choose(keyboard, &(nw_option){.words = "yes", .length = 3, .key = 'y'});
    case NW_QUESTION_MORE: return nw_press(keyboard, ' ');
    default: return nw_press(keyboard, NW_ENTER);
    }
}

static void read_on(nw_keyboard *keyboard) {
    while (nw_can_press(keyboard) && nw_open_question(keyboard->game) == NW_QUESTION_MORE)
        nw_press(keyboard, ' ');
}

/* The cursor's key for a step towards a cell, in strides of eight where they fit. */
static uint8_t cursor_key(const nw_game *game, int dx, int dy) {
    enum { STRIDE = 8 };
    static const uint8_t clockwise_from_west[3][3] = {{1, 2, 3}, {0, 0, 4}, {7, 6, 5}};
    bool far = !game->iflags.cursor_skips && NW_MAX(abs(dx), abs(dy)) >= STRIDE;
    if (far) {
        dx /= STRIDE;
        dy /= STRIDE;
    }
    int way = clockwise_from_west[1 + (dy > 0) - (dy < 0)][1 + (dx > 0) - (dx < 0)];
    return far ? toupper(game->Cmd.letter_steps[way]) : game->Cmd.steps[way];
}

void nw_point(nw_keyboard *keyboard, int cell) {
    const nw_game *game = keyboard->game;
    for (int moves = 0; moves < NH_COLS && nw_open_question(game) == NW_QUESTION_POSITION;
         moves++) {
        int dx = cell % NW_MAP_WIDTH - game->ttyDisplay->cursor_x;
        int dy = cell / NW_MAP_WIDTH - (game->ttyDisplay->cursor_y - 1);
        if (!dx && !dy)
            return nw_press(keyboard, game->Cmd.pick[0]);
        nw_press(keyboard, cursor_key(game, dx, dy));
        read_on(keyboard);
    }
}

/* ---- The answers in hand. Each function returns whether it had one. ---- */

static bool press(nw_keyboard *keyboard, uint8_t key) {
    nw_press(keyboard, key);
    return true;
}

/* Its letter is read only now, since the game may deal the letters afresh as it asks. */
static uint8_t item_key(const nw_game *game, const nw_answers *answers) {
    for (const nh_object *item = game->invent; item; item = item->next)
        if (item == answers->carried)
            return item->letter;
    return answers->bare_hands ? '-' : 0;
}

static bool give_item(nw_keyboard *keyboard, nw_answers *answers) {
    uint8_t key = item_key(keyboard->game, answers);
    if (answers->underfoot) /* the game would not take that, and turns to the pack */
        return press(keyboard, NW_ESCAPE);
    if (!key)
        return false;
    if (answers->only_one)
        nw_press(keyboard, '1');
    answers->carried = NULL;
    answers->bare_hands = answers->not_the_floor = false;
    return press(keyboard, key);
}

/* With the option force_invmenu, a menu of the likely items stands for the question. */
static bool give_item_in_menu(nw_keyboard *keyboard, nw_answers *answers) {
    const nw_game *game = keyboard->game;
    uint8_t key = item_key(game, answers);
    nw_option entry;
    if (!key)
        return answers->underfoot && press(keyboard, NW_ESCAPE);
    if (nw_find_in_menu(game, NULL, key, &entry)) {
        answers->carried = NULL;
        answers->bare_hands = answers->not_the_floor = false;
    } else if (!nw_find_in_menu(game, NULL, '*', &entry)) {
        return false;
    }
    choose_in_menu(keyboard, &entry, answers->only_one && entry.key == key);
    return true;
}

static bool answer_menu(nw_keyboard *keyboard, nw_answers *answers, nw_question_kind kind) {
    const nw_game *game = keyboard->game;
    nw_option entry;
    if (game->question->outer && game->question->outer->kind == NW_ASKS_FOR_ITEM)
        return give_item_in_menu(keyboard, answers);
    if (answers->not_the_floor) { /* the menu of containers here has the pack as its default */
        answers->not_the_floor = false;
        return press(keyboard, NW_ENTER);
    }
    if (!nw_find_in_menu(game, answers->underfoot, answers->spell_key, &entry))
        return false;
    answers->underfoot = NULL;
    answers->spell_key = 0;
    choose_in_menu(keyboard, &entry, answers->only_one);
    return kind == NW_QUESTION_MENU || press(keyboard, NW_ENTER);
}

static bool answer_yes_or_no(nw_keyboard *keyboard, nw_answers *answers) {
    const nh_object *subject = keyboard->game->question->subject;
    if (answers->yes || (subject && subject == answers->underfoot)) {
        answers->yes = false;
        answers->underfoot = NULL;
        return press(keyboard, 'y');
    }
    return (answers->not_the_floor || answers->line || (subject && answers->underfoot)) &&
           press(keyboard, 'n');
}

static bool use_key(nw_keyboard *keyboard, uint8_t *kept) {
    uint8_t key = *kept;
    *kept = 0;
    return key && press(keyboard, key);
}

static bool write_line(nw_keyboard *keyboard, nw_answers *answers) {
    if (!answers->line)
        return false;
    nw_type_line(keyboard, answers->line, strlen(answers->line));
    answers->line = NULL;
    return true;
}

static bool answer(nw_keyboard *keyboard, nw_answers *answers, nw_question_kind kind) {
    switch (kind) {
    case NW_QUESTION_MORE: return press(keyboard, ' ');
    case NW_QUESTION_YES_NO: return answer_yes_or_no(keyboard, answers);
    case NW_QUESTION_LETTER: return use_key(keyboard, &answers->spell_key);
    case NW_QUESTION_ITEM: return give_item(keyboard, answers);
    case NW_QUESTION_DIRECTION: return use_key(keyboard, &answers->direction_key);
    case NW_QUESTION_TEXT: return write_line(keyboard, answers);
    case NW_QUESTION_MENU:
    case NW_QUESTION_CHECKLIST: return answer_menu(keyboard, answers, kind);
    default: return false;
    }
}

void nw_converse(nw_keyboard *keyboard, nw_answers answers) {
    const nw_game *game = keyboard->game;
    int64_t turn = game->moves;
    while (nw_can_press(keyboard) && !nw_awaits_command(game)) {
        if (game->moves != turn) /* whatever is asked now is no part of the command */
            answers = (nw_answers){0};
        if (game->program_state.game_over)
            nw_press(keyboard, NW_ESCAPE);
        else if (!answer(keyboard, &answers, nw_open_question(game)))
            return;
    }
}
