/* The open question and its answers. Its kind is that of the engine's routine that is asking, which
 * observe/questions.c has noted. */
#pragma once

#include "state/game.h"

typedef struct {
    const char *words; /* not always ended by a NUL */
    size_t length;
    const nh_object *object; /* or NULL */
    uint8_t key;
    int32_t page; /* of a menu */
    bool chosen;
} nw_option;

typedef struct {
    int32_t count;
    nw_option rows[NW_MAX_CHOICES];
} nw_options;

nw_question_kind nw_open_question(const nw_game *game);
const char *nw_question_text(const nw_game *game);
void nw_list_options(const nw_game *game, nw_options *options);

/* The page on show of the open menu, from 0. */
int nw_menu_page(const nw_game *game);
/* Finds the open menu's entry for an object or, if that is NULL, with a key. */
bool nw_find_in_menu(const nw_game *game, const nh_object *object, uint8_t key, nw_option *entry);

void nw_question_in_words(const nw_game *game, nw_question_words *words);

static inline bool nw_awaits_command(const nw_game *game) {
    return game->status == NW_GAME_PLAYING && !game->question && !game->xwaitingforspace;
}
