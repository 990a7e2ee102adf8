#include "env/ending.h"

enum { ESCAPE = 033, QUIT = 0x80 | 'q', MAX_PROMPTS = 10000 };

static void leave_prompts(nw_game *game) {
    nw_frame *frame = &game->frame;
    for (int keys = 0; game->status == NW_GAME_PLAYING && keys < MAX_PROMPTS &&
                       (frame->internal.at_more || frame->internal.reading_line);
         keys++)
        nw_game_press(game, frame->internal.at_more ? ' ' : ESCAPE);
    if (!frame->internal.asking)
        return;
    /* NLE fills its frame only while the game waits for a key. After wizard mode's last question
     * the game exits with no more waiting, so that question stays. */
    nw_frame asked = *frame;
    nw_game_press(game, ESCAPE);
    if (game->status != NW_GAME_ENDED)
        return;
    frame->internal = asked.internal;
    memcpy(frame->message, asked.message, sizeof asked.message);
    memcpy(frame->program_state, asked.program_state, sizeof asked.program_state);
}

/* NLE's keys, even where they don't end the game, as with two questions in a row. */
static void quit_as_nle_does(nw_game *game) {
    leave_prompts(game);
    nw_game_press(game, QUIT);
    nw_game_press(game, 'y');
    leave_prompts(game);
}

bool nw_env_show_ending(nw_env *env, const nw_arrays *arrays) {
    nw_game *game = env->game;
    nw_image *present = nw_image_capture(game);
    if (!present)
        return false;
    struct nw_ttyrec *ttyrec = game->host.ttyrec;
    game->host.ttyrec = NULL;
    const nw_image *ending = nw_game_ending(game);
    if (ending)
        nw_image_restore(game, ending);
    else
        quit_as_nle_does(game);
    if (game->status == NW_GAME_FAULTED)
        nw_image_restore(game, present);
    env->descriptions_follow = false;
    nw_env_show(env, arrays, 0);

    nw_image_restore(game, present);
    nw_release(&present->shared);
    game->host.ttyrec = ttyrec;
    game->host.changes.everything = true;
    env->descriptions_follow = false;
    if (arrays->serial)
        env->shown_serial = 0;
    return true;
}
