#include "knowledge/floor.h"

#include "engine/library.h"
#include "knowledge/asking.h"
#include "knowledge/items.h"
#include "state/hero.h"

/* ---- On the map, as looking with `;` describes them ---- */

static const nh_object *find_object(const nw_game *game, int kind, int x, int y) {
    for (const nh_object *lying = game->level.objects[x][y]; lying; lying = lying->next_here)
        if (lying->kind == kind)
            return lying;
    return NULL;
}

/* For a mimic, or a thing that is no longer there, the game describes a plain new object. */
static nh_object made_up_object(const nw_game *game, int kind) {
    const nh_object_kind *facts = &game->objects[kind];
    enum {
        SEEN_AT_ONCE = 1 << NH_ARMOR_CLASS | 1 << NH_AMULET_CLASS | 1 << NH_FOOD_CLASS |
        1 << NH_ROCK_CLASS | 1 << NH_BALL_CLASS | 1 << NH_CHAIN_CLASS
    };
    bool is_seen = SEEN_AT_ONCE >> facts->class & 1 && !(facts->flags & NH_STACKS) &&
                   (kind < NH_ELVEN_SHIELD || kind > NH_ORCISH_SHIELD) &&
                   kind != NH_SHIELD_OF_REFLECTION;
    nh_object object = {0};
    object.kind = kind;
    object.class = facts->class;
    object.quantity = facts->class == NH_COIN_CLASS ? 2 : 1;
    object.knowledge =
        (is_seen ? NH_SEEN_CLOSELY : 0) | (facts->flags & NH_HAS_SECRET ? 0 : NH_FULLY_KNOWN);
    object.monster = -1;
    object.age = game->moves;
    return object;
}

/* The map marks a pile when it draws the cell, and never under a boulder. */
static bool shows_pile(const nw_game *game, int cell, int glyph) {
    enum { PILE_MARK = 0x40 };
    if ((game->frame.drawn_as[cell] & NW_DRAWN_GLYPH) == glyph &&
        nw_cells_have(&game->frame.drawn, cell))
        return game->frame.specials[cell] & PILE_MARK;
    const nh_object *top = game->level.objects[nw_cell_x(cell)][nw_cell_y(cell)];
    return top && top->next_here && top->kind != NH_BOULDER && nw_is_visible(game, cell) &&
           !nh_is_hallucinating(game);
}

static nw_item object_at(const nw_game *game, int cell) {
    int x = nw_cell_x(cell), y = nw_cell_y(cell), glyph = nw_remembered_glyph(game, cell);
    int kind = glyph >= NH_GLYPH_STATUE  ? NH_STATUE
               : glyph < NH_GLYPH_OBJECT ? NH_CORPSE
                                         : glyph - NH_GLYPH_OBJECT;
    const nh_monster *monster = game->level.monsters[x][y];
    bool is_mimic = monster && (monster->disguise & NH_DISGUISE_KIND) == NH_DISGUISED_AS_OBJECT &&
                    (int)monster->disguised_as == kind;
    const nh_object *real = is_mimic ? NULL : find_object(game, kind, x, y);
    nh_object object = real ? *real : made_up_object(game, kind);
    if ((is_mimic && monster->disguise & NH_DISGUISE_SEEN) ||
        (nh_is_next_to(game, x, y) && !nh_is_blind(game) && !nh_is_hallucinating(game)))
        object.knowledge |= NH_SEEN_CLOSELY;
    if (glyph != NH_GLYPH_OBJECT + kind)
        object.monster = glyph - (kind == NH_STATUE ? NH_GLYPH_STATUE : NH_GLYPH_BODY);
    nw_item row = nw_item_of(game, &object, false);
    row.x = x - 1;
    row.y = y;
    row.pile = shows_pile(game, cell, glyph);
    return row;
}

int nw_list_objects(nw_game *game, nw_item *rows, int room) {
    int cells[NW_MAP_CELLS];
    int count = nw_nearest_cells(&nw_know_map(game)->objects, nw_heros_cell(game), cells, room);
    for (int i = 0; i < count; i++)
        rows[i] = object_at(game, cells[i]);
    return count;
}

/* ---- Under the hero, as looking with `:` finds them ---- */

static void ask_reach(nw_game *game, void *reaches) {
    *(bool *)reaches = NH(game, can_reach_floor)(true);
}

static bool can_sense_floor(nw_game *game) {
    bool senses = !nh_is_blind(game);
    if (!senses)
        nw_ask(game, ask_reach, &senses);
    return senses;
}

static bool hides_objects(const nw_game *game, const nh_cell *ground) {
    int under = ground->type == NH_RAISED_DRAWBRIDGE ? ground->flags & NH_CELL_FLAG_BITS : 0;
    if (ground->type == NH_LAVA || under & NH_OVER_LAVA)
        return true;
    return ground->type >= NH_POOL && ground->type < NH_LAVA &&
           !(under & (NH_OVER_ICE | NH_OVER_FLOOR)) && !(game->u.situation & NH_UNDERWATER);
}

/* A blind hero who feels through a pile gets no further than this. */
static bool is_fatal_to_feel(const nw_game *game, const nh_object *object) {
    return object->kind == NH_CORPSE &&
           (object->monster == NH_COCKATRICE || object->monster == NH_CHICKATRICE) &&
           nh_is_blind(game) && !game->uarmg && !nh_has(game, NH_RESISTS_STONING);
}

int nw_find_underfoot(nw_game *game, const nh_object **objects, int room) {
    int count = 0, x = game->u.x, y = game->u.y;
    if (NW_UNLIKELY(game->u.situation & NH_SWALLOWED)) {
        const nh_monster *engulfer = game->u.stuck_to;
        for (const nh_object *object = engulfer ? engulfer->carried : NULL; object && count < room;
             object = object->next)
            objects[count++] = object;
        return count;
    }
    const nh_object *object = game->level.objects[x][y];
    if (!object || hides_objects(game, &game->level.cells[x][y]) || !can_sense_floor(game))
        return 0;
    for (; object && count < room;
         object = is_fatal_to_feel(game, object) ? NULL : object->next_here)
        objects[count++] = object;
    return count;
}

int nw_list_underfoot(nw_game *game, nw_item *rows, int room) {
    const nh_object *objects[NW_INVENTORY_SIZE];
    int count = nw_find_underfoot(game, objects, NW_MIN(room, NW_INVENTORY_SIZE));
    for (int i = 0; i < count; i++) {
        rows[i] = nw_item_of(game, objects[i], true);
        rows[i].x = game->u.x - 1;
        rows[i].y = game->u.y;
        rows[i].pile = count > 1;
    }
    if (count && !(game->u.situation & NH_SWALLOWED))
        nw_add_prices(game, objects, rows, count);
    return count;
}

static void ask_engraving(nw_game *game, void *found) {
    *(const nh_engraving **)found = NH(game, engr_at)(game->u.x, game->u.y);
}

const nh_engraving *nw_engraving_underfoot(nw_game *game) {
    const nh_engraving *found = NULL;
    if (!(game->u.situation & NH_SWALLOWED))
        nw_ask(game, ask_engraving, &found);
    if (!found || !*found->text)
        return NULL;
    bool is_cut =
        found->kind == NH_ENGRAVED || found->kind == NH_BURNED || found->kind == NH_HEADSTONE;
    return !nh_is_blind(game) || (is_cut && can_sense_floor(game)) ? found : NULL;
}
