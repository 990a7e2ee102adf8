/* The status line, compared as numbers.
 *
 * The engine formats every field as text each time, only to find out which changed, and flushes the
 * line if any did. The flush is all that the game or blstats can notice, and comparing the numbers
 * finds the same flushes. With a terminal, the engine still does the drawing, but only of a line
 * that has changed. Highlighting rules make the engine's own records of changes matter, so with
 * those it runs unaided. */
#include "fastpaths/status_line.h"

#include "fastpaths/bindings.h"
#include "fastpaths/turn_counter.h"
#include "observe/status.h"
#include "observe/window_port.h"
#include "state/hero.h"

enum { MOST_GOLD_SHOWN = 999999, STATUS_ROW = 23 };

static bool is_replaced(const nw_game *game) {
    return game->fast_paths & NW_FAST_STATUS && !game->iflags.highlight_turns &&
           !game->blstats[0][NH_STATUS_LEVEL].highlight_rules;
}

/* The bits of the conditions shown. They must be those of bot_via_windowport in NetHack's botl.c,
 * which this follows test by test. */
static int64_t conditions(const nw_game *game) {
    int sickness = nh_has_intrinsic(game, NH_SICK) ? game->u.sickness : 0;
    const nh_monster *steed = game->u.steed;
    bool flying = (nh_has(game, NH_FLYING) || (steed && steed->kind->flags1 & NH_FLIES)) &&
                  !nh_is_blocked(game, NH_FLYING);
    int64_t bits = 0;
    bits |= nh_has_intrinsic(game, NH_STONED) << NH_SHOWS_STONED;
    bits |= nh_has_intrinsic(game, NH_SLIMED) << NH_SHOWS_SLIMED;
    bits |= nh_has_intrinsic(game, NH_STRANGLED) << NH_SHOWS_STRANGLED;
    bits |= !!(sickness & NH_FOOD_POISONING) << NH_SHOWS_FOOD_POISONING;
    bits |= !!(sickness & NH_ILLNESS) << NH_SHOWS_ILLNESS;
    bits |= nh_is_blind(game) << NH_SHOWS_BLIND;
    bits |= nh_has(game, NH_DEAF) << NH_SHOWS_DEAF;
    bits |= nh_has_intrinsic(game, NH_STUNNED) << NH_SHOWS_STUNNED;
    bits |= nh_has_intrinsic(game, NH_CONFUSED) << NH_SHOWS_CONFUSED;
    bits |= nh_is_hallucinating(game) << NH_SHOWS_HALLUCINATING;
    bits |= nh_is_levitating(game) << NH_SHOWS_LEVITATING;
    bits |= flying << NH_SHOWS_FLYING;
    bits |= !!steed << NH_SHOWS_RIDING;
    return bits;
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
        memcpy(memo->place, name, sizeof memo->place);
    }
}

static void lay_out(nw_game *game, const int64_t *stats, nw_status_line *line) {
    bool polymorphed = nh_is_polymorphed(game);
    update_names(game, &game->status_memo);
    line->rank = polymorphed ? NULL : game->status_memo.rank;
    line->form = game->u.form;
    line->glyph_salt = game->context.glyph_salt;
    line->graphics = game->currentgraphics;
    line->unused = 0;
    memcpy(line->place, game->status_memo.place, sizeof line->place);

    int64_t *shown = memcpy(line->stats, stats, sizeof line->stats);
    shown[NW_STAT_X] = shown[NW_STAT_Y] = 0;
    shown[NW_STAT_DEPTH] = shown[NW_STAT_DUNGEON] = shown[NW_STAT_DUNGEON_LEVEL] = 0;
    shown[NW_STAT_GOLD] = NW_MIN(NW_MAX(stats[NW_STAT_GOLD], 0), MOST_GOLD_SHOWN);
    shown[NW_STAT_SCORE] *= !!game->flags.show_score;
    shown[NW_STAT_TIME] *= !!game->flags.show_time;
    shown[NW_STAT_LEVEL] *= !polymorphed;
    shown[NW_STAT_EXPERIENCE] *= game->flags.show_experience && !polymorphed;
}

static void compare_and_flush(nw_game *game) {
    nw_status_memo *memo = &game->status_memo;
    int64_t stats[NW_STAT_COUNT];
    nw_status_line line;
    nw_note_path(game, NW_FAST_STATUS);
    nw_status_read(game, stats);
    stats[NW_STAT_CONDITION] = conditions(game);
    lay_out(game, stats, &line);
    bool time_changed = line.stats[NW_STAT_TIME] != memo->shown.stats[NW_STAT_TIME];
    memo->shown.stats[NW_STAT_TIME] = line.stats[NW_STAT_TIME];
    bool more_changed =
        memo->outdated || game->context.status_erased || memcmp(&line, &memo->shown, sizeof line);
    if (more_changed) {
        memo->shown = line;
        memo->outdated = false;
    } else if (!time_changed) {
        return;
    }
    if (game->silent) {
        nw_note_path(game, NW_FAST_SILENCE);
        memcpy(game->frame.blstats, stats, sizeof stats);
        nw_port_leave_cursor(game, 0, STATUS_ROW);
    } else if (more_changed) {
        NH(game, bot)();
    } else if (nw_advance_turn_counter(game)) {
        memcpy(game->frame.blstats, stats, sizeof stats);
    } else {
        NH(game, timebot)();
    }
}

/* When there is a line to show is for the engine's bot(), in botl.c, to say. Saving sets the hit
 * points to -1. */
static bool has_line(const nw_game *game) {
    return game->iflags.status_updates && game->youmonst.kind && game->u.hp != -1;
}

/* With updates off, the engine's routine draws nothing and only marks the line as up to date. */
static void mark_up_to_date(nw_game *game) {
    int8_t updates = game->iflags.status_updates;
    game->iflags.status_updates = false;
    NH(game, bot)();
    game->iflags.status_updates = updates;
}

static void update(void) {
    nw_game *game = nw_current();
    if (is_replaced(game) && has_line(game)) {
        compare_and_flush(game);
        mark_up_to_date(game);
    } else {
        NH(game, bot)();
    }
}

static void update_time(void) {
    nw_game *game = nw_current();
    bool shows_time = game->flags.show_time && game->iflags.status_updates;
    if (shows_time)
        game->status_memo.shown.stats[NW_STAT_TIME] = game->moves;
    bool is_ours = shows_time && is_replaced(game);
    if (is_ours && game->silent) {
        nw_port_leave_cursor(game, 0, STATUS_ROW);
    } else if (!is_ours || game->status_memo.outdated || !nw_advance_turn_counter(game)) {
        NH(game, timebot)();
        return;
    }
    nw_status_read(game, game->frame.blstats);
    game->iflags.time_changed = false;
}

void nw_status_line_catch_up(nw_game *game) {
    if (game->context.status_changed || game->context.status_erased)
        update();
    else if (game->iflags.time_changed)
        update_time();
}

const nw_binding nw_status_line_bindings[] = {{"bot", update}, {"timebot", update_time}, {0}};
