/* Starting and stopping an env's ttyrec, and handing its records to the caller. */
#include <stdlib.h>

#include "env/env.h"
#include "observe/ttyrec.h"

#include "nlewrap_tape.h"

/* ---- Quitting, which is how an episode that was cut short gets its line in the xlogfile ---- */

enum { ESCAPE = 033, QUIT = 0x80 | 'q', MAX_QUITTING_KEYS = 1000 };

/* Where NLE's way to quit works, these are its keys. */
static void press_keys_to_quit(nw_game *game) {
    const nw_frame *frame = &game->frame;
    for (int keys = 0; game->status == NW_GAME_PLAYING && keys < MAX_QUITTING_KEYS; keys++) {
        if (frame->internal.at_more) {
            nw_game_press(game, ' ');
        } else if (frame->internal.asking || frame->internal.reading_line ||
                   game->program_state.game_over) {
            nw_game_press(game, ESCAPE);
        } else {
            nw_game_press(game, QUIT);
            bool asked =
                strstr(game->toplines, "Really quit") || strstr(frame->message, "Really quit");
            /* In a half-typed command, the first escape only clears the text. */
            const char *answer = !asked ? "\033\033" : frame->internal.reading_line ? "yes\n" : "y";
            while (*answer)
                nw_game_press(game, *answer++);
        }
    }
}

/* ---- Starting and stopping ---- */

void nw_tape_piece_free(nw_tape_piece *piece) {
    free(piece->records);
    free(piece->xlog_line);
    *piece = (nw_tape_piece){0};
}

static void hand_over(nw_ttyrec *ttyrec, nw_tape_piece *piece) {
    *piece = (nw_tape_piece){.records = ttyrec->records,
                             .size = ttyrec->size,
                             .xlog_line = ttyrec->xlog_line,
                             .overflowed = ttyrec->overflowed};
    *ttyrec = (nw_ttyrec){.with_records = ttyrec->with_records && !piece->overflowed};
}

nw_status nw_env_start_tape(nw_env *env, bool with_records) {
    if (!nw_env_open(env))
        return NW_BUSY;
    nw_ttyrec_drop(env->game);
    nw_ttyrec *ttyrec = env->game->host.ttyrec = calloc(1, sizeof *ttyrec);
    if (ttyrec)
        ttyrec->with_records = with_records;
    nw_env_close(env);
    return ttyrec ? NW_OK : NW_NO_MEMORY;
}

nw_status nw_env_take_tape(nw_env *env, nw_tape_piece *piece) {
    if (!nw_env_open(env))
        return NW_BUSY;
    if (env->game->host.ttyrec)
        hand_over(env->game->host.ttyrec, piece);
    nw_env_close(env);
    return NW_OK;
}

nw_status nw_env_stop_tape(nw_env *env, bool quit, nw_tape_piece *piece) {
    if (!nw_env_open(env))
        return NW_BUSY;
    nw_game *game = env->game;
    if (game->host.ttyrec) {
        nw_image *before = quit && game->status == NW_GAME_PLAYING ? nw_image_capture(game) : NULL;
        if (before)
            press_keys_to_quit(game);
        if (game->status != NW_GAME_ENDED)
            nw_ttyrec_add_score(game);
        if (before) {
            nw_image_restore(game, before);
            nw_release(&before->shared);
            game->host.changes.everything = true;
        }
        hand_over(game->host.ttyrec, piece);
        nw_ttyrec_drop(game);
    }
    nw_env_close(env);
    return NW_OK;
}
