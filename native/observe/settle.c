/* The small fields, which are read off the engine whenever it waits for a key. What each entry
 * holds, and when it lags, is NLE's observation format, which its winrl.cc defines. */
#include "observe/settle.h"

#include "observe/deeds.h"
#include "observe/inventory.h"
#include "state/hero.h"

static int deepest_level(const nw_game *game) {
    int deepest = 0;
    for (int8_t dungeon = 0; dungeon < game->n_dgns; dungeon++)
        if (game->dungeons[dungeon].deepest_reached)
            deepest = NW_MAX(
                deepest,
                nh_depth(game, (nh_level_id){dungeon, game->dungeons[dungeon].deepest_reached}));
    return deepest;
}

static bool is_under_hero(const nw_game *game, const nh_stairs *stairs) {
    return stairs->x == game->u.x && stairs->y == game->u.y;
}

static void settle_flags(nw_game *game) {
    nw_frame *frame = &game->frame;
    const nh_program_state *state = &game->program_state;
    int32_t program_state[] = {state->game_over,    state->panicking,     state->exiting,
                               state->in_move_loop, state->in_impossible, state->worth_saving};
    memcpy(frame->program_state, program_state, sizeof program_state);
    frame->internal.deepest = deepest_level(game);
    frame->internal.asking = game->port.asking;
    frame->internal.reading_line = game->port.reading_line;
    frame->internal.at_more = game->xwaitingforspace;
    frame->internal.on_stairs_down = is_under_hero(game, &game->dnstair) ||
                                     (is_under_hero(game, &game->sstairs) && !game->sstairs.up);
    frame->internal.nutrition = game->u.nutrition;
    frame->internal.points = (int32_t)game->u.points;
}

static void settle_message(nw_game *game) {
    /* A question joins the top line only once it is answered. */
    const char *message = game->port.asking            ? game->port.last_message
                          : game->ttyDisplay->top_line ? game->toplines
                                                       : "";
    char *shown = game->frame.message;
    if (*message || *shown) {
        size_t length = strnlen(message, NH_LINE_SIZE);
        memset(shown, 0, NH_LINE_SIZE);
        memcpy(shown, message, length);
        game->host.changes.fields |= 1u << NW_FIELD_message;
    }
}

void nw_frame_settle(nw_game *game) {
    nw_frame *frame = &game->frame;
    settle_flags(game);
    bool in_play = (game->program_state.worth_saving || game->program_state.in_move_loop) &&
                   game->iflags.windows_ready;
    game->host.changes.everything |= in_play != frame->in_play;
    frame->in_play = in_play;
    if (!in_play)
        return;
    settle_message(game);
    nw_count_visit(game); /* the hero can be moved without a step, as by a recoil */
    /* On the stairs the hero is already on a level that is not yet shown, so these wait for the
     * status line. */
    if (!game->u.dz) {
        frame->blstats[NW_STAT_X] = game->u.x - 1;
        frame->blstats[NW_STAT_Y] = game->u.y;
        frame->blstats[NW_STAT_TIME] = game->moves;
    }
    if (frame->inventory_pending)
        nw_inventory_settle(game);
}
