/* The open prompt, read off the notes of observe/questions.c and the engine's own windows. One pass
 * gives both the keys that it takes and, if there is room for them, its texts. */
#include <ctype.h>
#include <stdlib.h>

#include "env/env.h"
#include "views/layout.h"

#include "nlewrap_views.h"

_Static_assert((int)NW_MAX_MESSAGES_SIZE == NW_MESSAGES_SIZE,
               "callers must have room for the messages");

enum {
    ENTER = '\r',
    ESCAPE = 033,
    META = 0x80,
    RECORD_HEADER = 5,
    LONGEST_RECORD = 255,
    LINES_PER_PAGE = NW_TERMINAL_ROWS - 1
};

typedef struct {
    const nw_game *game;
    nw_prompt *prompt;
    char *records;
    size_t room;
    uint8_t letters[NW_INVENTORY_SIZE]; /* at a question for an item */
} reader;

/* Returns where the text went, or NULL. */
/* Inlined, it draws a false warning of an overread from GCC 12 on aarch64. */
__attribute__((noinline)) static char *record(reader *out, nw_record_role role, int key, int page,
                                              const char *text, size_t longest) {
    size_t length = out->records ? strnlen(text, NW_MIN(longest, LONGEST_RECORD)) : 0,
           start = out->prompt->size;
    if ((out->prompt->size += RECORD_HEADER + length) > out->room)
        return NULL;
    memcpy(out->records + start, (uint8_t[]){role, key, page, page >> 8, length}, RECORD_HEADER);
    return memcpy(out->records + start + RECORD_HEADER, text, length);
}

static void say(reader *out, nw_prompt_kind kind, const char *text) {
    out->prompt->kind = kind;
    record(out, NW_LINE, 0, 0, text, SIZE_MAX);
}

/* A key keeps its first meaning, as a menu's letter overrides a command. */
static void offer(reader *out, nw_record_role role, uint8_t key, const char *text) {
    if (key && !out->prompt->takes[key]) {
        out->prompt->takes[key] = true;
        record(out, role, key, out->prompt->page, text, NW_TEXT_SIZE);
    }
}

/* Enter and space do as Escape does here, and some tasks have no Escape. */
static void offer_to_cancel(reader *out) {
    offer(out, NW_CONTROL, ESCAPE, "cancel");
    out->prompt->takes[ENTER] = out->prompt->takes['\n'] = out->prompt->takes[' '] = true;
}

/* ---- One key ---- */

static const char *meaning_of(const char *answers, char answer) {
    if (!strcmp(answers, "rl"))
        return answer == 'r' ? "right" : "left";
    if (strncmp(answers, "yn", 2))
        return NULL;
    return answer == 'y'   ? "yes"
           : answer == 'n' ? "no"
           : answer == 'q' ? "quit"
           : answer == '#' ? "a count"
           : answer == 'a' ? "all"
                           : NULL;
}

static void read_yes_no(reader *out, const char *question, const char *answers, uint8_t preset) {
    say(out, NW_PROMPT_YES_NO, question);
    out->prompt->preset = preset;
    const char *answer = answers;
    for (; *answer && *answer != ESCAPE; answer++)
        if (*answer != ' ') /* it only parts groups of letters */
            offer(out, NW_CHOICE, *answer, meaning_of(answers, *answer) ?: (char[]){*answer, 0});
    offer_to_cancel(out);
    for (; *answer; answer++) /* those after an Escape are taken but not shown */
        out->prompt->takes[(uint8_t)*answer] = true;
    if (out->prompt->takes['#'])
        memset(&out->prompt->takes['0'], true, 10);
}

static void offer_letter(reader *out, char letter) {
    const nw_inventory *inventory = &out->game->frame.inventory;
    const uint8_t *row = out->prompt->kind == NW_PROMPT_ITEM
                             ? memchr(out->letters, letter, NW_INVENTORY_SIZE)
                             : NULL;
    offer(out, NW_CHOICE, letter,
          row             ? inventory->names[row - out->letters]
          : letter == '-' ? "nothing"
                          : (char[]){letter, 0});
}

/* Reads a list such as "[- $a-dg or ?*]". Returns whether it had any letter. */
static bool offer_listed_letters(reader *out, const char *question) {
    const char *list = strrchr(question, '[');
    bool any = false;
    for (const char *at = list ? list + 1 : "";
         *at && !strchr("]?*.", *at) && strncmp(at, " or ", 4); at++) {
        if (*at == '-' && at > list + 1) {
            for (char letter = at[-1] + 1; letter < at[1]; letter++)
                offer_letter(out, letter);
        } else if (*at != ' ') {
            offer_letter(out, *at);
            any = true;
        }
    }
    return any;
}

static void read_item(reader *out, const char *question) {
    say(out, NW_PROMPT_ITEM,
        *question ? question : "Which item?"); /* a repeated command asks in silence */
    nw_item_letters(out->game, out->letters);
    if (offer_listed_letters(out, question))
        offer(out, NW_CONTROL, '?', "list these");
    else /* nothing is suggested, and anything may be tried */
        for (int row = 0; row < NW_INVENTORY_SIZE && out->letters[row]; row++)
            offer_letter(out, out->letters[row]);
    offer(out, NW_CONTROL, '*', "list everything");
    offer_to_cancel(out);
}

static void offer_printable_keys(reader *out) {
    memset(&out->prompt->takes[' '], true, '~' - ' ' + 1);
}

static void read_any_key(reader *out, const char *question) {
    say(out, NW_PROMPT_KEY, question);
    bool listed = offer_listed_letters(out, question);
    if (listed)
        offer(out, NW_CONTROL, '?', "list");
    offer_to_cancel(out);
    if (!listed)
        memset(out->prompt->takes, true, sizeof out->prompt->takes);
}

static void offer_steps(reader *out, nw_record_role role) {
    static const char *const names[] = {"west", "northwest", "north", "northeast",
                                        "east", "southeast", "south", "southwest"};
    for (size_t i = 0; i < NW_COUNT(names); i++)
        offer(out, role, out->game->Cmd.steps[i], names[i]);
}

static void read_direction(reader *out, const char *question) {
    say(out, NW_PROMPT_DIRECTION, *question ? question : "In what direction?");
    offer_steps(out, NW_CHOICE);
    offer(out, NW_CHOICE, '<', "up");
    offer(out, NW_CHOICE, '>', "down");
    offer(out, NW_CHOICE, out->game->Cmd.at_self, "self");
    out->prompt->takes[out->game->Cmd.also_at_self] = true;
    offer_to_cancel(out);
}

static void read_position(reader *out, const char *goal) {
    const nh_key_bindings *keys = &out->game->Cmd;
    say(out, NW_PROMPT_POSITION, *goal ? goal : "desired location");
    out->prompt->x = out->game->ttyDisplay->cursor_x;
    out->prompt->y = out->game->ttyDisplay->cursor_y - 1;
    offer(out, NW_CHOICE, keys->pick[0], "pick");
    offer_steps(out, NW_CONTROL);
    offer(out, NW_CONTROL, keys->cursor_to_hero, "to self");
    offer(out, NW_CONTROL, keys->cursor_to_monster, "next monster");
    offer(out, NW_CONTROL, keys->cursor_to_object, "next object");
    offer(out, NW_CONTROL, keys->cursor_to_door, "next door");
    offer(out, NW_CONTROL, keys->cursor_to_unexplored, "next unexplored");
    offer(out, NW_CONTROL, '<', "stairs up");
    offer(out, NW_CONTROL, '>', "stairs down");
    offer(out, NW_CONTROL, ESCAPE, "cancel");
    for (size_t i = 0; i < NW_COUNT(keys->pick); i++)
        out->prompt->takes[keys->pick[i]] = true;
    for (size_t i = 0; i < NW_COUNT(keys->steps); i++) { /* these move the cursor further */
        out->prompt->takes[toupper(keys->letter_steps[i])] = true;
        out->prompt->takes[keys->steps[i] | META] |= keys->number_pad;
    }
}

/* ---- A line ---- */

static void read_text_entry(reader *out, const char *question) {
    say(out, NW_PROMPT_TEXT_ENTRY, question);
    /* The top line has the question, a space, and what Enter would send. */
    const char *line = out->game->toplines;
    record(out, NW_TYPED, 0, 0, line + strnlen(line, strlen(question) + 1), SIZE_MAX);
    offer(out, NW_CONTROL, ENTER, "confirm");
    offer(out, NW_CONTROL, '\b', "erase");
    offer_to_cancel(out);
    offer_printable_keys(out);
}

/* ---- Waiting for the reader ---- */

static void offer_to_continue(reader *out) {
    offer(out, NW_CHOICE, ' ', "continue");
    offer(out, NW_CONTROL, ESCAPE, "skip the rest");
    out->prompt->takes[ENTER] = out->prompt->takes['\n'] = true;
}

static void read_text_window(reader *out, const nh_window *window, int waits) {
    nw_prompt *prompt = out->prompt;
    prompt->kind = NW_PROMPT_TEXT_WINDOW;
    prompt->page = waits - 1;
    for (long line = 0; line < window->line_count; line++) {
        int page = window->left ? 0 : line / LINES_PER_PAGE;
        prompt->page_count = page + 1;
        record(out, NW_LINE, 0, page, window->lines[line] ? window->lines[line] + 1 : "", SIZE_MAX);
    }
    offer_to_continue(out);
}

/* Options can give a menu's command more keys, and its usual key to another command. A window's
 * `answers` have the command of each such key. */
static void offer_menu_command(reader *out, char command, const char *text) {
    const char *aliases = out->game->mapped_menu_cmds, *commands = out->game->question->answers;
    bool offered = false;
    if (!strchr(aliases, command) && !out->prompt->takes[(uint8_t)command]) {
        offer(out, NW_CONTROL, command, text);
        offered = true;
    }
    for (int i = 0; aliases[i]; i++) {
        uint8_t key = aliases[i];
        if (commands[i] != command || out->prompt->takes[key])
            continue;
        if (!offered)
            offer(out, NW_CONTROL, key, text);
        offered = out->prompt->takes[key] = true;
    }
}

static void read_menu(reader *out, const nh_window *window) {
    nw_prompt *prompt = out->prompt;
    prompt->kind = NW_PROMPT_TEXT_WINDOW; /* until there is an item */
    prompt->picks = window->picks;
    prompt->page_count = NW_MAX(window->page_count, 1);
    prompt->page = window->page_count > 1 ? atoi(window->footer + 1) - 1 : 0;
    for (int page = 0; page < window->page_count; page++)
        for (const nh_menu_item *item = window->pages[page]; item != window->pages[page + 1];
             item = item->next) {
            char *line = record(out, NW_LINE, 0, page, item->text, SIZE_MAX);
            if (!item->identifier)
                continue;
            if (line && item->selected)
                line[NH_MENU_MARK] = '+';
            prompt->kind = NW_PROMPT_MENU;
            prompt->takes[item->key] |= page == prompt->page && window->picks != NH_PICK_NONE;
            record(out, item->selected ? NW_SELECTED_CHOICE : NW_CHOICE, item->key, page,
                   item->text + NH_MENU_LABEL, SIZE_MAX);
        }
    bool is_last_page = prompt->page == prompt->page_count - 1;
    if (prompt->kind == NW_PROMPT_TEXT_WINDOW)
        offer(out, NW_CHOICE, ' ', "continue");
    else if (window->picks == NH_PICK_NONE)
        offer(out, NW_CONTROL, ' ', "continue");
    else
        offer(out, NW_CONTROL, ENTER, "confirm");
    if (!is_last_page)
        offer_menu_command(out, '>', "next page");
    if (prompt->page)
        offer_menu_command(out, '<', "previous page");
    if (prompt->kind == NW_PROMPT_MENU && window->picks == NH_PICK_ANY) {
        offer_menu_command(out, '.', "select all");
        offer_menu_command(out, '-', "select none");
    }
    if (prompt->kind == NW_PROMPT_MENU && window->picks != NH_PICK_NONE)
        offer_menu_command(out, ':', "search");
    offer_to_cancel(out);
    /* Enter turns the pages of a menu that is only for reading, but does not close it. */
    prompt->takes[ENTER] = prompt->takes['\n'] = window->picks != NH_PICK_NONE || !is_last_page;
}

static void read_prompt(const nw_game *game, nw_prompt *prompt, char *records, size_t room) {
    *prompt = (nw_prompt){.page_count = 1, .picks = NH_PICK_ONE};
    reader *out = &(reader){game, prompt, records, room, {0}};
    const nw_question *question = game->question;
    if (game->status != NW_GAME_PLAYING)
        return;
    if (game->xwaitingforspace) {
        if (game->ttyDisplay->at_more || !question || question->kind != NW_SHOWS_WINDOW) {
            say(out, NW_PROMPT_MORE, game->toplines);
            offer_to_continue(out);
        } else if (question->window->lines || !question->window->line_count) {
            read_text_window(out, question->window, question->waits);
        } else {
            read_menu(out, question->window);
        }
        return;
    }
    switch (question ? question->kind : NW_SHOWS_MESSAGE) {
    case NW_ASKS_FOR_KEY:
        if (question->answers)
            read_yes_no(out, question->text, question->answers, question->preset);
        else
            read_any_key(out, question->text);
        break;
    case NW_ASKS_FOR_ITEM: read_item(out, question->text); break;
    case NW_ASKS_FOR_DIRECTION: read_direction(out, question->text); break;
    case NW_ASKS_FOR_POSITION: read_position(out, question->text); break;
    case NW_ASKS_FOR_LINE: read_text_entry(out, question->text); break;
    case NW_ASKS_FOR_COMMAND: read_text_entry(out, "#"); break;
    case NW_ASKS_FOR_CHARACTER:
        read_yes_no(out, "Shall I pick the rest of your character?", "ynaq", 'y');
        break;
    case NW_SHOWS_WINDOW:
    case NW_SHOWS_MESSAGE: break;
    }
}

/* ---- For callers ---- */

/* Everything is in the game's own memory, so these leave the lane to the threads that play on it.
 */

nw_status nw_env_prompt(nw_env *env, nw_prompt *prompt, char *records, size_t room) {
    nw_status status = nw_env_check_game(env);
    if (status != NW_OK)
        return status;
    read_prompt(env->game, prompt, records, room);
    return NW_OK;
}

nw_status nw_env_messages(nw_env *env, char *messages, size_t *size) {
    nw_status status = nw_env_check_game(env);
    if (status != NW_OK)
        return status;
    /* A fault may have left anything in the size. */
    *size = NW_MIN(env->game->port.messages_size, NW_MESSAGES_SIZE);
    memcpy(messages, env->game->messages, *size);
    return NW_OK;
}

nw_status nw_env_action_mask(nw_env *env, const uint8_t *keys, int32_t key_count, bool *mask) {
    nw_prompt prompt;
    nw_status status = nw_env_prompt(env, &prompt, NULL, 0);
    bool any = false;
    for (int32_t i = 0; status == NW_OK && prompt.kind != NW_PROMPT_NONE && i < key_count; i++)
        any |= mask[i] = prompt.takes[keys[i] ? keys[i] : ESCAPE];
    if (!any)
        memset(mask, true, key_count);
    return status;
}
