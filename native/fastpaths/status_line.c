/* The status line, compared as numbers.
 *
 * The engine formats every field as text each time, only to find out which changed, and flushes the
 * line if any did. The flush is all that the game or blstats can notice, and comparing the numbers
 * finds the same flushes. With a terminal, the engine still does the drawing, but only of a line
 * that has changed. Highlighting rules make the engine's own records of changes matter, so with
 * those it runs unaided. */
#include "fastpaths/status_line.h"

#include "observe/status.h"
#include "observe/window_port.h"
#include "state/hero.h"

enum { MOST_GOLD_SHOWN = 999999, STATUS_ROW = 23 };

static bool is_replaced(const nw_game *game) {
    return game->fast_paths & NW_FAST_STATUS && !game->iflags.highlight_turns &&
           !game->blstats[0][NH_STATUS_LEVEL].highlight_rules;
}

static int64_t conditions(const nw_game *game) {
    int sickness = nh_has_intrinsic(game, NH_SICK) ? game->u.sickness & 3 : 0;
    const nh_monster *steed = game->u.steed;
    bool flying = (nh_has(game, NH_FLYING) || (steed && steed->kind->flags1 & NH_FLIES)) &&
                  !nh_is_blocked(game, NH_FLYING);
    return nh_has_intrinsic(game, NH_STONED) | nh_has_intrinsic(game, NH_SLIMED) << 1 |
           nh_has_intrinsic(game, NH_STRANGLED) << 2 | sickness << 3 | nh_is_blind(game) << 5 |
           nh_has(game, NH_DEAF) << 6 | nh_has_intrinsic(game, NH_STUNNED) << 7 |
           nh_has_intrinsic(game, NH_CONFUSED) << 8 | nh_is_hallucinating(game) << 9 |
           nh_is_levitating(game) << 10 | flying << 11 | !!steed << 12;
}

static void update_names(nw_game *game, nw_status_memo *memo) {
    if (memo->level != game->u.level || memo->female != game->flags.female) {
        memo->level = game->u.level;
        memo->female = game->flags.female;
        memo->rank = NH(game, rank_of)(memo->level, game->urole.monster, memo->female);
    }
    if (!nh_same_level(memo->where, game->u.where)) {
        char name[NH_LINE_SIZE] = {0};
        NH(game, describe_level)(name);
        memo->where = game->u.where;
        memo->place_name =
            nw_hash_words(0, name, 32) >> 24; /* too short to be taken for an address */
    }
}

/* Turns blstats into what the line shows. Entries that it does not show carry its other parts
 * instead. */
static void as_shown(nw_game *game, int64_t *stats) {
    bool polymorphed = nh_is_polymorphed(game);
    update_names(game, &game->status_memo);
    stats[NW_STAT_X] = polymorphed ? game->u.form : (intptr_t)game->status_memo.rank;
    stats[NW_STAT_Y] = game->context.glyph_salt;
    stats[NW_STAT_DEPTH] = game->status_memo.place_name;
    stats[NW_STAT_DUNGEON] = game->currentgraphics;
    stats[NW_STAT_DUNGEON_LEVEL] = 0;
    stats[NW_STAT_GOLD] = NW_MIN(NW_MAX(stats[NW_STAT_GOLD], 0), MOST_GOLD_SHOWN);
    stats[NW_STAT_SCORE] *= !!game->flags.show_score;
    stats[NW_STAT_TIME] *= !!game->flags.show_time;
    stats[NW_STAT_LEVEL] *= !polymorphed;
    stats[NW_STAT_EXPERIENCE] *= game->flags.show_experience && !polymorphed;
}

static void compare_and_flush(nw_game *game) {
    nw_status_memo *memo = &game->status_memo;
    int64_t stats[NW_STAT_COUNT], shown[NW_STAT_COUNT];
    nw_status_read(game, stats);
    stats[NW_STAT_CONDITION] = conditions(game);
    memcpy(shown, stats, sizeof shown);
    as_shown(game, shown);
    bool time_changed = shown[NW_STAT_TIME] != memo->shown[NW_STAT_TIME];
    memo->shown[NW_STAT_TIME] = shown[NW_STAT_TIME];
    bool more_changed =
        memo->outdated || game->context.status_erased || memcmp(shown, memo->shown, sizeof shown);
    if (more_changed) {
        memcpy(memo->shown, shown, sizeof shown);
        memo->outdated = false;
    } else if (!time_changed) {
        return;
    }
    if (game->silent) {
        memcpy(game->frame.blstats, stats, sizeof stats);
        nw_port_leave_cursor(game, 0, STATUS_ROW);
    } else {
        (more_changed ? NH(game, bot) : NH(game, timebot))();
    }
}

void nw_status_line_update(void) {
    nw_game *game = nw_current();
    if (!is_replaced(game)) {
        NH(game, bot)();
        return;
    }
    if (game->u.hp != -1 && game->youmonst.kind && game->iflags.status_updates)
        compare_and_flush(game);
    game->context.status_changed = game->context.status_erased = game->iflags.time_changed = false;
}

void nw_status_line_update_time(void) {
    nw_game *game = nw_current();
    bool shows_time = game->flags.show_time && game->iflags.status_updates;
    if (shows_time)
        game->status_memo.shown[NW_STAT_TIME] = game->moves;
    if (shows_time && game->silent && is_replaced(game)) {
        nw_status_read(game, game->frame.blstats);
        nw_port_leave_cursor(game, 0, STATUS_ROW);
        game->iflags.time_changed = false;
    } else {
        NH(game, timebot)();
    }
}

const nw_binding nw_status_line_bindings[] = {
    {"bot", nw_status_line_update}, {"timebot", nw_status_line_update_time}, {0}};
