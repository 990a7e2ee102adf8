#include "observe/questions.h"

#include "engine/library.h"

static void begin(nw_game *game, nw_question *question) {
    question->outer = game->question;
    question->subject = game->port.named;
    game->port.named = NULL;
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
    char text[NH_LINE_SIZE], taken[NH_LINE_SIZE];
    begin(game, &(nw_question){.kind = NW_ASKS_FOR_ITEM,
                               .text = keep(text, ""),
                               .answers = keep(taken, classes)});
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

int8_t nw_ask_to_confirm(int8_t in_full, const char *question) {
    nw_current()->port.confirming = true;
    int8_t confirmed = NH(nw_current(), paranoid_query)(in_full, question);
    nw_current()->port.confirming = false;
    return confirmed;
}

char *nw_name_in_question(char *text, const char *before, const char *after, nh_object *object,
                          void *namer, void *short_namer, const char *last_resort) {
    nw_game *game = nw_current();
    text = NH(game, safe_qbuf)(text, before, after, object, namer, short_namer, last_resort);
    game->port.named = object;
    return text;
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

static void log_line(nw_game *game, const char *line) {
    line += strspn(line, " ");
    log_message(game, line, strnlen(line, NH_LINE_SIZE - 1));
}

static void log_window(nw_game *game, const nh_window *window) {
    for (long line = 0; window->lines && line < window->line_count; line++)
        log_line(game, window->lines[line] ? window->lines[line] + 1 : "");
    if (!window->lines && window->line_count && window->picks == NH_PICK_NONE)
        for (const nh_menu_item *item = window->pages[0]; item; item = item->next)
            log_line(game, item->text);
}

static void unlog_question(nw_game *game, const char *text) {
    enum { LEAST_SHOWN = 100 }; /* the engine cuts a longer one short */
    size_t size = game->port.messages_size;
    const char *before = size ? memrchr(game->messages, '\0', size - 1) : NULL;
    const char *last = before ? before + 1 : game->messages;
    if (size && *text && !strncmp(last, text, strnlen(text, LEAST_SHOWN)))
        game->port.messages_size = last - game->messages;
}

void nw_log_as_answered(nw_game *game) {
    const nw_question *question = game->question;
    if (game->program_state.game_over || game->ttyDisplay->at_more)
        return;
    if (question->kind == NW_SHOWS_WINDOW && question->waits == 1)
        log_window(game, question->window);
    else if (question->kind != NW_SHOWS_WINDOW && question->kind != NW_SHOWS_MESSAGE)
        unlog_question(game, question->text ? question->text : "#");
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
