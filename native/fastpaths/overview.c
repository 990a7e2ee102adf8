/* The dungeon overview, worked out when it can be seen.
 *
 * After every change of view the engine walks the whole map, to note the terrain in sight and to
 * count the fountains, altars and so on that are known. Each count replaces the last, and one is
 * read only after the engine has asked for a fresh one: to show the overview, or on leaving the
 * level. So between those we note the terrain in sight and nothing else. Whatever else it records
 * lasts, so it runs in full whenever one of those facts can have changed. */
#include "fastpaths/overview.h"

#include "engine/foresight.h"
#include "fastpaths/bindings.h"
#include "state/hero.h"

static bool is_replaced(const nw_game *game) { return game->fast_paths & NW_FAST_OVERVIEW; }

/* The rooms that the hero is in, a bit for each. With `plain`, not those that have a shopkeeper or
 * a priest, who can leave at any time. */
static uint64_t heros_rooms(const nw_game *game, bool plain) {
    uint64_t rooms = 0;
    for (size_t i = 0; i < sizeof game->u.rooms; i++) {
        int number = game->u.rooms[i] & NH_ROOM_NUMBER_BITS;
        int type = number && plain ? game->rooms[number - NH_FIRST_ROOM_NUMBER].type : 0;
        rooms |= (uint64_t)(number && type != NH_TEMPLE && type < NH_FIRST_SHOP) << number;
    }
    return rooms;
}

static bool has_false_furniture(const nw_game *game) {
    for (const nh_monster *monster = game->level.all_monsters; monster; monster = monster->next)
        if ((monster->disguise & NH_DISGUISE_KIND) == NH_DISGUISED_AS_FURNITURE)
            return true;
    return false;
}

static bool can_wait(const nw_game *game) {
    const nw_overview_memo *memo = &game->overview_memo;
    return memo->may_wait && memo->current && nh_same_level(memo->where, game->u.where) &&
           !(heros_rooms(game, false) & ~memo->plain_rooms) && memo->blind == nh_is_blind(game) &&
           !has_false_furniture(game);
}

/* These two return false at a raised drawbridge, which is noted as what lies under it. */
static bool note_terrain_in_sight(nw_game *game) {
    bool plain = true;
    for (int y = 0; y < NH_ROWS; y++) {
        const uint8_t *sight = game->viz_array[y];
        for (int x = NW_MAX(game->viz_rmin[y], 1), last = game->viz_rmax[y]; x <= last; x++)
            if (sight[x] & NH_IN_SIGHT)
                plain &= (game->lastseentyp[x][y] = game->level.cells[x][y].type) !=
                         NH_RAISED_DRAWBRIDGE;
    }
    return plain;
}

static bool note_terrain_underfoot(nw_game *game) {
    int x = game->u.x, y = game->u.y;
    return x <= 0 || nh_is_levitating(game) ||
           (game->lastseentyp[x][y] = game->level.cells[x][y].type) != NH_RAISED_DRAWBRIDGE;
}

static void work_out_in_full(nw_game *game) {
    nw_overview_memo *memo = &game->overview_memo;
    NH(game, recalc_mapseen)();
    if (!is_replaced(game))
        return;
    if (!memo->current || !nh_same_level(memo->where, game->u.where))
        memo->plain_rooms = 0;
    memo->plain_rooms |= heros_rooms(game, true);
    /* Seeing the castle's or the fort's entrance is recorded for good. */
    memo->current = !nh_same_level(game->u.where, game->dungeon_topology.castle) &&
                    !nh_same_level(game->u.where, game->dungeon_topology.fort);
    memo->where = game->u.where;
    memo->blind = nh_is_blind(game);
}

static void recalculate(void) {
    nw_game *game = nw_current();
    if (!can_wait(game) || !note_terrain_in_sight(game) || !note_terrain_underfoot(game))
        work_out_in_full(game);
    else
        nw_note_path(game, NW_FAST_OVERVIEW);
}

void nw_overview_after_noted_view(nw_game *game) {
    if (!can_wait(game) || !note_terrain_underfoot(game))
        work_out_in_full(game);
}

/* The engine blanks the view last thing before it leaves a level, and first thing in a redraw. */
void nw_overview_begin_view(nw_game *game, bool is_blank) {
    game->overview_memo.may_wait = !is_blank || game->overview_memo.redrawing;
    game->overview_memo.redrawing = false;
}

void nw_overview_end_view(nw_game *game) { game->overview_memo.may_wait = false; }

static void redraw(void) {
    nw_game *game = nw_current();
    nw_foresee(game, NW_PART_MAP);
    game->overview_memo.redrawing = true;
    NH(game, docrt)();
    game->overview_memo.redrawing = false;
}

static nw_game *outdated(void) {
    nw_current()->overview_memo.current = false;
    return nw_current();
}

static void start_level(nh_level_id *level) { NH(outdated(), init_mapseen)(level); }
static void forget_level(int level) { NH(outdated(), forget_mapseen)(level); }
static void close_dungeon(int dungeon) { NH(outdated(), remdun_mapseen)(dungeon); }

const nw_binding nw_overview_bindings[] = {
    {"recalc_mapseen", recalculate},   {"docrt", redraw},
    {"init_mapseen", start_level},     {"forget_mapseen", forget_level},
    {"remdun_mapseen", close_dungeon}, {0},
};
