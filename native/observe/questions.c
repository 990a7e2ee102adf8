#include "observe/questions.h"

#include "engine/library.h"

static void begin(nw_game *game, nw_question *question) {
    question->outer = game->question;
    game->question = question;
}

static void end(nw_game *game) {
    game->host.changes.play_went_on = true;
    game->question = game->question->outer;
}

/* Texts are copied because some lie in the engine's statics. The engine may reuse those meanwhile,
 * and where they are not in the game, another game may have the lane by the time they are read. */
static char *keep(char copy[NH_LINE_SIZE], const char *text) {
    size_t length = strnlen(text, NH_LINE_SIZE - 1);
    copy[length] = '\0';
    return memcpy(copy, text, length);
}

/* ---- Questions ---- */

int nw_ask_for_key(nw_game *game, const char *question, const char *answers, int preset) {
    nw_question *outer = game->question;
    if (!answers && outer &&
        (outer->kind == NW_ASKS_FOR_ITEM || outer->kind == NW_ASKS_FOR_DIRECTION)) {
        keep(outer->text, question);
        return NH(game, tty_yn_function)(question, answers, preset);
    }
    char text[NH_LINE_SIZE], keys[NH_LINE_SIZE];
    begin(game, &(nw_question){.kind = NW_ASKS_FOR_KEY,
                               .text = keep(text, question),
                               .answers = answers ? keep(keys, answers) : NULL,
                               .preset = preset});
    int answer = NH(game, tty_yn_function)(question, answers, preset);
    end(game);
    return answer;
}

nh_object *nw_ask_for_item(const char *classes, const char *verb) {
    nw_game *game = nw_current();
    char text[NH_LINE_SIZE];
    begin(game, &(nw_question){.kind = NW_ASKS_FOR_ITEM, .text = keep(text, "")});
    nh_object *item = NH(game, getobj)(classes, verb);
    end(game);
    return item;
}

int nw_ask_for_direction(const char *question) {
    nw_game *game = nw_current();
    char text[NH_LINE_SIZE];
    begin(game, &(nw_question){.kind = NW_ASKS_FOR_DIRECTION, .text = keep(text, "")});
    int result = NH(game, getdir)(question);
    end(game);
    return result;
}

int nw_ask_for_position(nh_coord *position, int insist, const char *goal) {
    nw_game *game = nw_current();
    char text[NH_LINE_SIZE];
    begin(game, &(nw_question){.kind = NW_ASKS_FOR_POSITION, .text = keep(text, goal ? goal : "")});
    int result = NH(game, getpos)(position, insist, goal);
    end(game);
    return result;
}

void nw_ask_for_line(const char *question, char *line) {
    nw_game *game = nw_current();
    char text[NH_LINE_SIZE];
    begin(game, &(nw_question){.kind = NW_ASKS_FOR_LINE, .text = keep(text, question)});
    NH(game, tty_getlin)(question, line);
    end(game);
}

int nw_ask_for_command(void) {
    nw_game *game = nw_current();
    begin(game, &(nw_question){.kind = NW_ASKS_FOR_COMMAND});
    int command = NH(game, tty_get_ext_cmd)();
    end(game);
    return command;
}

void nw_ask_for_character(nw_game *game) {
    begin(game, &(nw_question){.kind = NW_ASKS_FOR_CHARACTER});
    NH(game, tty_player_selection)();
    end(game);
}

void nw_display_window(int window, int blocking) {
    nw_game *game = nw_current();
    if (window == game->WIN_MAP || window == game->WIN_MESSAGE || window < 0) {
        NH(game, tty_display_nhwindow)(window, blocking);
        return;
    }
    char commands[NH_MENU_ALIASES] = {0}; /* the engine's own list is among its statics */
    for (int i = 0; game->mapped_menu_cmds[i]; i++)
        commands[i] = NH(game, map_menu_cmd)(game->mapped_menu_cmds[i]);
    begin(game, &(nw_question){
                    .kind = NW_SHOWS_WINDOW, .answers = commands, .window = game->wins[window]});
    NH(game, tty_display_nhwindow)(window, blocking);
    end(game);
}

/* ---- Messages ---- */

static void log_message(nw_game *game, const char *message, size_t length) {
    if (!length || NW_UNLIKELY(game->host.looking))
        return;
    size_t size = game->port.messages_size;
    while (NW_UNLIKELY(size + length >= NW_MESSAGES_SIZE)) {
        size_t oldest = strlen(game->messages) + 1;
        memmove(game->messages, game->messages + oldest, size -= oldest);
    }
    memcpy(game->messages + size, message, length);
    game->messages[size + length] = '\0';
    game->port.messages_size = size + length + 1;
}

/* A message is logged once it is on show, which can be after a --More-- for the one before. */
void nw_tell(nw_game *game, int attributes, const char *message, size_t length) {
    nw_question showing = {.kind = NW_SHOWS_MESSAGE, .text = (char *)message};
    begin(game, &showing);
    NH(game, tty_putstr)(game->WIN_MESSAGE, attributes, message);
    end(game);
    if (!showing.waits)
        log_message(game, message, length);
}

/* A message too long for one line has a --More-- of its own. The top line has it with breaks for
 * some spaces. */
static bool is_wrapped_on_top_line(const nw_game *game, const char *message) {
    size_t at = 0;
    while (message[at] && (game->toplines[at] == message[at] || game->toplines[at] == '\n'))
        at++;
    return !message[at] && at >= NW_TERMINAL_COLS;
}

void nw_wait_for_reader(const char *keys) {
    nw_game *game = nw_current();
    nw_question *question = game->question;
    if (question && question->kind == NW_SHOWS_WINDOW && !game->ttyDisplay->at_more) {
        question->waits++;
    } else if (question && question->kind == NW_SHOWS_MESSAGE && !question->waits &&
               is_wrapped_on_top_line(game, question->text)) {
        question->waits++;
        log_message(game, question->text, strnlen(question->text, NH_LINE_SIZE - 1));
    }
    NH(game, xwaitforspace)(keys);
}
