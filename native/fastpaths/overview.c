/* The dungeon overview, worked out when it can be seen.
 *
 * After every change of view the engine walks the whole map, to note the terrain in sight and to
 * count the fountains, altars and so on that are known. Each count replaces the last, and one is
 * read only after the engine has asked for a fresh one: to show the overview, or on leaving the
 * level. So between those we note the terrain in sight and nothing else. Whatever else it records
 * lasts, so it runs in full whenever one of those facts can have changed. */
#include "fastpaths/overview.h"

#include "state/hero.h"

enum { SEE_NOTHING = 2 };

static bool is_replaced(const nw_game *game) { return game->fast_paths & NW_FAST_OVERVIEW; }

/* A shopkeeper or priest can leave at any time. */
static bool in_tended_room(const nw_game *game) {
    for (size_t i = 0; i < sizeof game->u.rooms; i++) {
        int type = game->u.rooms[i] ? game->rooms[game->u.rooms[i] - NH_FIRST_ROOM_NUMBER].type : 0;
        if (type == NH_TEMPLE || type >= NH_FIRST_SHOP)
            return true;
    }
    return false;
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
           !memcmp(memo->rooms, game->u.rooms, sizeof memo->rooms) &&
           memo->blind == nh_is_blind(game) && !memo->in_tended_room && !has_false_furniture(game);
}

/* Returns false at a raised drawbridge, which is noted as what lies under it. */
static bool note_terrain_in_sight(nw_game *game) {
    bool plain = true;
    for (int y = 0; y < NH_ROWS; y++) {
        const uint8_t *sight = game->viz_array[y];
        for (int x = NW_MAX(game->viz_rmin[y], 1), last = game->viz_rmax[y]; x <= last; x++)
            if (sight[x] & NH_IN_SIGHT)
                plain &= (game->lastseentyp[x][y] = game->level.cells[x][y].type) !=
                         NH_RAISED_DRAWBRIDGE;
    }
    int x = game->u.x, y = game->u.y;
    if (x > 0 && !nh_is_levitating(game))
        plain &= (game->lastseentyp[x][y] = game->level.cells[x][y].type) != NH_RAISED_DRAWBRIDGE;
    return plain;
}

static void recalculate(void) {
    nw_game *game = nw_current();
    nw_overview_memo *memo = &game->overview_memo;
    if (can_wait(game) && note_terrain_in_sight(game))
        return;
    NH(game, recalc_mapseen)();
    if (!is_replaced(game))
        return;
    /* Seeing the castle's or the fort's entrance is recorded for good. */
    memo->current = !nh_same_level(game->u.where, game->dungeon_topology.castle) &&
                    !nh_same_level(game->u.where, game->dungeon_topology.fort);
    memo->where = game->u.where;
    memcpy(memo->rooms, game->u.rooms, sizeof memo->rooms);
    memo->blind = nh_is_blind(game);
    memo->in_tended_room = in_tended_room(game);
}

/* The engine blanks the view last thing before it leaves a level. */
static void recalculate_vision(int control) {
    nw_game *game = nw_current();
    game->overview_memo.may_wait = control != SEE_NOTHING;
    NH(game, vision_recalc)(control);
    game->overview_memo.may_wait = false;
}

static nw_game *outdated(void) {
    nw_current()->overview_memo.current = false;
    return nw_current();
}

static void start_level(nh_level_id *level) { NH(outdated(), init_mapseen)(level); }
static void forget_level(int level) { NH(outdated(), forget_mapseen)(level); }
static void close_dungeon(int dungeon) { NH(outdated(), remdun_mapseen)(dungeon); }

const nw_binding nw_overview_bindings[] = {
    {"recalc_mapseen", recalculate},   {"vision_recalc", recalculate_vision},
    {"init_mapseen", start_level},     {"forget_mapseen", forget_level},
    {"remdun_mapseen", close_dungeon}, {0},
};
