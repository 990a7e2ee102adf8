/* Ending a game's ttyrec, and handing its records to the caller. */
#include "env/recording.h"

#include <stdlib.h>

#include "observe/ttyrec.h"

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

/* ---- Handing over ---- */

void nw_ttyrec_piece_free(nw_ttyrec_piece *piece) {
    free(piece->records);
    free(piece->xlog_line);
    *piece = (nw_ttyrec_piece){0};
}

static void hand_over(nw_ttyrec *ttyrec, nw_ttyrec_piece *piece) {
    *piece = (nw_ttyrec_piece){.records = ttyrec->records,
                               .size = ttyrec->size,
                               .xlog_line = ttyrec->xlog_line,
                               .overflowed = ttyrec->overflowed};
    *ttyrec = (nw_ttyrec){.with_records = ttyrec->with_records && !piece->overflowed};
}

void nw_recording_take(nw_game *game, nw_ttyrec_piece *piece) {
    if (game->host.ttyrec)
        hand_over(game->host.ttyrec, piece);
}

void nw_recording_stop(nw_game *game, bool quit, nw_ttyrec_piece *piece) {
    if (!game->host.ttyrec)
        return;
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

bool nw_recording_switch(nw_game *game, const nw_ttyrec_switch *change) {
    nw_ttyrec *next = NULL;
    if (change->record_next) {
        if (!(next = calloc(1, sizeof *next)))
            return false;
        next->with_records = change->with_records;
    }
    nw_recording_stop(game, change->quit, change->rest);
    game->host.ttyrec = next;
    return true;
}
