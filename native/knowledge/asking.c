#include "knowledge/asking.h"

#include "engine/run.h"
#include "observe/look.h"

void nw_ask(nw_game *game, void (*question)(nw_game *, void *), void *argument) {
    nw_game_status before = game->status;
    nw_call(game, question, argument);
    if (NW_UNLIKELY(game->status != before)) {
        game->status = before;
        memset(game->fault, 0, sizeof game->fault);
    }
}

typedef struct {
    void (*question)(nw_game *, void *);
    void *argument;
    nw_undo undo;
} request;

static void ask_in_a_look(nw_game *game, void *untyped) {
    request *asked = untyped;
    nw_look_begin(game, nw_cell_at(game->u.x, game->u.y), &asked->undo);
    asked->question(game, asked->argument);
}

void nw_ask_and_undo(nw_game *game, void (*question)(nw_game *, void *), void *argument) {
    request asked; /* too large to clear */
    asked.question = question;
    asked.argument = argument;
    asked.undo.saved = asked.undo.in_progress = false;
    nw_ask(game, ask_in_a_look, &asked);
    if (asked.undo.in_progress)
        nw_look_undo(game, &asked.undo);
}
