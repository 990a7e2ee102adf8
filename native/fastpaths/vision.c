/* What the hero sees from a place where they have stood before.
 *
 * The first time, the engine works the view out, and we keep it with the state in which that left
 * each of its cells. Until something starts or stops blocking light, and while those cells are in
 * that state, the engine would find the same view and learn nothing new from it. All that is left
 * to do is to redraw the cells that come into view or leave it, in the engine's order. */
#include "engine/foresight.h"
#include "fastpaths/bindings.h"
#include "fastpaths/overview.h"
#include "state/hero.h"

enum { SEE_NOTHING = 2, MAX_FRONTS = 32 };

/* A cell's type, angles and flags as one word, whose last byte is free for how it is seen. */
typedef uint32_t note;
enum {
    TYPE = 0xff,
    ANGLES = 0xff << 8,
    LIGHT = (NH_CELL_LIT | NH_CELL_WAS_LIT) << 16,
    SIGHT_SHIFT = 24
};

/* Whether a lit wall is seen depends on the light in front of it. Where that is outside the view,
 * it has one of these. */
typedef struct {
    nh_coord at;
    uint16_t light;
} front;

typedef struct {
    nh_coord from;
    int8_t first_x[NH_ROWS], last_x[NH_ROWS];
    uint16_t cell_count, front_count;
    note notes[]; /* for each row's span in turn, and then the fronts */
} view;

static note note_of(const nw_game *game, int x, int y) {
    note word;
    memcpy(&word, &game->level.cells[x][y].type, sizeof word);
    return word;
}

static uint16_t *index_entry(nw_game *game) {
    return &game->vision_memo.index[game->u.y % NW_VIEW_ROWS][game->u.x % NW_VIEW_COLUMNS];
}

static nw_game *forget_views(nw_game *game) {
    nw_forget_views(&game->vision_memo);
    return game;
}

static bool is_running(const nw_game *game) {
    return game->fast_paths & NW_FAST_VISION && !game->in_mklev && game->iflags.vision_ready &&
           !game->program_state.panicking && game->u.x > 0 && !game->host.looking;
}

/* Whether the view depends on nothing but the hero's place and the level. */
static bool has_plain_sight(nw_game *game) {
    return !nh_is_cut_off(game) && !nh_is_blind(game) &&
           !(game->u.turns_trapped && game->u.trap_kind == NH_TRAPPED_IN_PIT) &&
           game->u.night_vision == 1 && game->u.xray_vision < 0 &&
           !nh_same_level(game->u.where, game->dungeon_topology.rogue) &&
           !NH(game, any_light_source)();
}

/* ---- Keeping a view ---- */

static front front_of(const nw_game *game, int x, int y) {
    x += (game->u.x > x) - (game->u.x < x);
    y += (game->u.y > y) - (game->u.y < y);
    return (front){{x, y}, game->level.cells[x][y].flags & NH_CELL_LIT};
}

/* Returns false if the view is not fit to keep. */
static bool take_notes(const nw_game *game, view *kept) {
    note *next = kept->notes;
    front *fronts = (front *)(kept->notes + kept->cell_count);
    const int8_t *first_x = game->viz_rmin, *last_x = game->viz_rmax;
    for (int y = 0; y < NH_ROWS; y++) {
        const uint8_t *sight = game->viz_array[y];
        for (int x = first_x[y], last = last_x[y]; x <= last; x++) {
            note cell = note_of(game, x, y);
            *next++ = (cell & (TYPE | ANGLES | LIGHT)) | (note)sight[x] << SIGHT_SHIFT;
            if ((cell & TYPE) > NH_DOOR)
                continue;
            front ahead = front_of(game, x, y);
            if ((cell & TYPE) == NH_RAISED_DRAWBRIDGE || kept->front_count == MAX_FRONTS)
                return false;
            if (ahead.at.x < first_x[ahead.at.y] || ahead.at.x > last_x[ahead.at.y])
                if (cell & NH_CELL_LIT << 16)
                    fronts[kept->front_count++] = ahead;
        }
    }
    return true;
}

static size_t size_of(size_t cell_count, size_t front_count) {
    return sizeof(view) + cell_count * sizeof(note) + front_count * sizeof(front);
}

static void keep_view(nw_game *game) {
    nw_vision_memo *memo = &game->vision_memo;
    size_t cell_count = 0;
    for (int y = 0; y < NH_ROWS; y++)
        cell_count += NW_MAX(game->viz_rmax[y] - game->viz_rmin[y] + 1, 0);
    if (memo->used + size_of(cell_count, MAX_FRONTS) > NW_ROOM_FOR_VIEWS)
        forget_views(game);
    view *kept = (view *)(memo->views + memo->used);
    *kept = (view){.from = {game->u.x, game->u.y}, .cell_count = cell_count};
    memcpy(kept->first_x, game->viz_rmin, NH_ROWS);
    memcpy(kept->last_x, game->viz_rmax, NH_ROWS);
    if (take_notes(game, kept)) {
        *index_entry(game) = memo->used + 1;
        memo->used += size_of(cell_count, kept->front_count);
    }
}

/* ---- Using one ---- */

/* A cell may since have been seen from more angles, but not from fewer. */
static const view *find_view(nw_game *game) {
    if (!*index_entry(game))
        return NULL;
    const view *kept = (const view *)(game->vision_memo.views + *index_entry(game) - 1);
    if (!nh_is_hero_at(game, kept->from.x, kept->from.y))
        return NULL;
    const note *next = kept->notes;
    note changed = 0, lost = 0;
    for (int y = 0; y < NH_ROWS; y++)
        for (int x = kept->first_x[y]; x <= kept->last_x[y]; x++, next++) {
            note now = note_of(game, x, y);
            changed |= *next ^ now;
            lost |= *next & ~now;
        }
    for (const front *ahead = (const front *)next, *end = ahead + kept->front_count; ahead < end;
         ahead++)
        if ((game->level.cells[ahead->at.x][ahead->at.y].flags & NH_CELL_LIT) != ahead->light)
            return NULL;
    return changed & (TYPE | LIGHT) || lost & ANGLES ? NULL : kept;
}

/* Lists the cells from `first` to `last` that are seen differently in two rows. One that is in
 * sight in both is not, whatever its other bits. */
static nh_coord *list_changes(const uint8_t *old, const uint8_t *new, int first, int last, int y,
                              nh_coord *list) {
    const uint64_t each_byte = 0x0101010101010101;
    for (int start = first & -8; start <= last; start += 8) {
        uint64_t before, after;
        memcpy(&before, old + start, 8);
        memcpy(&after, new + start, 8);
        uint64_t differences = (before | (before >> 1 & each_byte)) ^ after;
        NW_EACH_BIT (bit, (differences | differences >> 1) & each_byte) {
            int x = start + bit / 8;
            *list = (nh_coord){x, y};
            list += x >= first && x <= last;
        }
    }
    return list;
}

static void show_view(nw_game *game, const view *kept) {
    nh_coord changes[NH_ROWS * NH_COLS + 1], *end = changes;
    const note *next = kept->notes;
    uint8_t *shown = game->viz_array[0]; /* the rows follow one another */
    int8_t *old_first = game->viz_rmin, *old_last = game->viz_rmax;
    for (int y = 0; y < NH_ROWS; y++, shown += NH_COLS) {
        int first = kept->first_x[y], last = kept->last_x[y];
        if (first > last && old_first[y] > old_last[y]) {
            memset(shown, 0, NH_COLS); /* it can have light, or a cell that was forced into sight */
            continue;
        }
        uint8_t row[NH_COLS] = {0};
        for (int x = first; x <= last; x++, next++)
            if ((row[x] = *next >> SIGHT_SHIFT) & NH_IN_SIGHT && x)
                game->lastseentyp[x][y] = (int8_t)*next;
        end = list_changes(shown, row, NW_MIN(first, old_first[y]), NW_MAX(last, old_last[y]), y,
                           end);
        memcpy(shown, row, NH_COLS);
    }
    memcpy(old_first, kept->first_x, NH_ROWS);
    memcpy(old_last, kept->last_x, NH_ROWS);
    game->vision_full_recalc = false;
    if (game->host.foresight.cold_parts)
        nw_foresee_cells(game, changes, end);
    for (const nh_coord *at = changes; at < end; at++)
        NH(game, newsym)(at->x, at->y);
    NH(game, newsym)(game->u.x, game->u.y);
}

static void update_view(int control) {
    nw_game *game = nw_current();
    static const view blank = {.first_x = {[0 ... NH_ROWS - 1] = NH_COLS - 1}};
    nw_foresee(game, NW_PART_VIEW);
    bool is_plain = control != SEE_NOTHING && is_running(game) && has_plain_sight(game);
    const view *kept = is_plain                                     ? find_view(game)
                       : control == SEE_NOTHING && is_running(game) ? &blank
                                                                    : NULL;
    nw_overview_begin_view(game, control == SEE_NOTHING);
    if (kept) {
        if (kept != &blank)
            nw_note_path(game, NW_FAST_VISION);
        show_view(game, kept);
        nw_overview_after_noted_view(game);
    } else {
        nw_foresee(game, NW_PART_SIGHT);
        NH(game, vision_recalc)(control);
        if (is_plain)
            keep_view(game);
    }
    nw_overview_end_view(game);
}

static void block(int x, int y) { NH(forget_views(nw_current()), block_point)(x, y); }
static void unblock(int x, int y) { NH(forget_views(nw_current()), unblock_point)(x, y); }
static void start_level(void) { NH(forget_views(nw_current()), vision_reset)(); }

const nw_binding nw_vision_bindings[] = {
    {"vision_recalc", update_view},
    {"block_point", block},
    {"unblock_point", unblock},
    {"vision_reset", start_level},
    {0},
};
