/* What the game is asking and what it has said. Each routine that asks leaves a note on its own
 * stack frame, so an answered question is gone, and a snapshot carries an open one. views/prompt.c
 * reads the notes. */
#pragma once

#include "state/game.h"

/* These run on the game's stack, each around the engine's routine for the same job. */

int nw_ask_for_key(nw_game *game, const char *question, const char *answers, int preset);
nh_object *nw_ask_for_item(const char *classes, const char *verb);
int nw_ask_for_direction(const char *question);
int nw_ask_for_position(nh_coord *position, int insist, const char *goal);
void nw_ask_for_line(const char *question, char *line);
int8_t nw_ask_to_confirm(int8_t in_full, const char *question);
char *nw_name_in_question(char *text, const char *before, const char *after, nh_object *object,
                          void *namer, void *short_namer, const char *last_resort);
int nw_ask_for_command(void);
void nw_ask_for_character(nw_game *game);
void nw_display_window(int window, int blocking);
void nw_wait_for_reader(const char *keys);
void nw_tell(nw_game *game, int attributes, const char *message, size_t length);

/* For a key that a command is about to press, at the open question. A window of text joins the
 * step's messages, and a question that is answered within the step leaves them. */
void nw_log_as_answered(nw_game *game);
