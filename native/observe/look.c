/* Describing a cell marks things as seen, makes and frees objects, recycles name buffers and draws
 * random numbers. All of that falls in the small variables, the statics, the top of the heap and
 * the cell's own contents, so those are put back. A test hashes the game's whole memory to check
 * it. */
#include "observe/look.h"

#include "engine/heap.h"
#include "engine/lane.h"
#include "state/hero.h"

enum { SUPPLIED_DRAWS = 64 };

typedef struct {
    void *place;
    size_t size; /* a multiple of eight; that many bytes follow */
} record;

static void remember(nw_undo *undo, void *place, size_t size) {
    if (undo->records) {
        record *added = (record *)(undo->records + undo->records_size);
        *added = (record){place, size};
        memcpy(added + 1, place, size);
    }
    undo->records_size += sizeof(record) + size;
}

/* Without room for records, this only measures them. */
static void remember_contents(nw_game *game, int x, int y, nw_undo *undo) {
    undo->records_size = 0;
    bool is_in_room = game->level.cells[x][y].room & NH_ROOM_NUMBER_BITS;
    /* Asking a price makes a shopkeeper whose mood has changed revise the bill. */
    for (nh_monster *keeper = is_in_room ? game->level.all_monsters : NULL; keeper;
         keeper = keeper->next)
        if (keeper->extra && keeper->extra->shop)
            remember(undo, keeper->extra->shop, sizeof(nh_shop));
    for (nh_object *object = game->level.objects[x][y]; object; object = object->next_here)
        remember(undo, object, sizeof *object);
    for (nh_object *object = game->level.buried; object; object = object->next)
        if (object->at.x == x && object->at.y == y)
            remember(undo, object, sizeof *object);
    nh_monster *monster = game->level.monsters[x][y];
    if (monster) {
        remember(undo, monster, sizeof *monster);
        for (nh_trap *trap = game->ftrap; trap; trap = trap->next)
            if (trap->at.x == monster->at.x && trap->at.y == monster->at.y)
                remember(undo, trap, sizeof *trap);
    }
}

/* Hallucinated names differ by cell and by turn, whichever cells were described before. */
static void supply_random_numbers(nw_game *game, int cell) {
    uint64_t draw = nw_hash(cell + 1, game->moves);
    for (nh_rng *rng = game->rnglist; rng < game->rnglist + NW_COUNT(game->rnglist); rng++)
        for (rng->left = 0; rng->left < SUPPLIED_DRAWS; rng->left++)
            rng->ready[rng->left] = draw = nw_hash(draw, rng->left + 1);
}

/* NLE describes an object when it is drawn, in more detail from beside it and with a price from
 * inside its shop. So the hero is put back in that position. */
static void stand_as_when_drawn(nw_game *game, int x, int y, uint16_t drawn_as) {
    game->u.x = drawn_as & NW_DRAWN_NEAR ? x - 1 : (x + NH_COLS / 2) % NH_COLS;
    game->u.y = y;
    memset(game->u.shops, 0, sizeof game->u.shops);
    if (drawn_as & NW_DRAWN_IN_SHOP)
        game->u.shops[0] = game->level.cells[x][y].room & NH_ROOM_NUMBER_BITS;
}

static bool is_object(int glyph) {
    return glyph >= NH_GLYPH_STATUE || (glyph >= NH_GLYPH_OBJECT && glyph < NH_GLYPH_TERRAIN) ||
           (glyph >= NH_GLYPH_BODY && glyph < NH_GLYPH_RIDDEN);
}

static bool is_cut_off(const nw_game *game) {
    return game->u.situation & (NH_SWALLOWED | NH_UNDERWATER);
}
static bool is_hero_at(const nw_game *game, int x, int y) {
    return game->u.x == x && game->u.y == y;
}

void nw_look(nw_game *game, int cell, nw_undo *undo, char text[NW_TEXT_SIZE]) {
    int x = nw_cell_x(cell), y = nw_cell_y(cell);
    if (!undo->saved) {
        nw_lane_save(game);
        memcpy(undo->variables, game->before_look, sizeof undo->variables);
        undo->saved = true;
    }
    undo->in_progress = game->host.looking = true;
    undo->records = NULL;
    remember_contents(game, x, y, undo);
    undo->records = nw_malloc(undo->records_size);
    remember_contents(game, x, y, undo);

    supply_random_numbers(game, cell);
    uint16_t drawn_as = game->frame.drawn_as[cell];
    if (is_object(drawn_as & NW_DRAWN_GLYPH) && !is_hero_at(game, x, y) && !is_cut_off(game))
        stand_as_when_drawn(game, x, y, drawn_as);
    char sentence[4 * NH_LINE_SIZE];
    const char *match = "";
    if (NH(game, do_screen_description)((nh_coord){x, y}, true, 0, sentence, &match, NULL))
        memcpy(text, match, strnlen(match, NW_TEXT_SIZE));
    nw_look_undo(game, undo);
}

void nw_look_undo(nw_game *game, nw_undo *undo) {
    for (size_t at = 0; undo->records && at < undo->records_size;) {
        const record *saved = (const record *)(undo->records + at);
        memcpy(saved->place, saved + 1, saved->size);
        at += sizeof *saved + saved->size;
    }
    memcpy(game->before_look, undo->variables, sizeof undo->variables);
    nw_lane_drop(game);
    nw_lane_admit(game);
    undo->in_progress = game->host.looking = false;
}

/* ---- What a description depends on ---- */

static uint64_t hash_text(uint64_t hash, const char *text) {
    for (; text && *text; text++)
        hash = nw_hash(hash, (uint8_t)*text);
    return nw_hash(hash, 1);
}

uint64_t nw_look_context(const nw_game *game) {
    static const int senses[] = {NH_SEES_INVISIBLE, NH_TELEPATHIC,       NH_WARNED_OF_MONSTERS,
                                 NH_INFRAVISION,    NH_DETECTS_MONSTERS, NH_INVISIBLE};
    uint64_t bits = nh_is_blind(game) | nh_is_hallucinating(game) << 1 |
                    nh_is_blocked(game, NH_INVISIBLE) << 2 | game->program_state.game_over << 3 |
                    !!game->iflags.identify_all << 4 | !!game->iflags.suppress_price << 5;
    for (size_t i = 0; i < NW_COUNT(senses); i++)
        bits = bits << 2 | !!game->u.properties[senses[i]].intrinsic << 1 |
               !!game->u.properties[senses[i]].extrinsic;
    bits = bits << 16 | game->u.situation << 8 | game->iflags.saved_situation;
    bits = bits << 16 | game->iflags.terrain_mode << 8 | game->currentgraphics;
    uint64_t hash = nw_hash(nw_hash(1, bits),
                            (uint64_t)game->u.form << 32 | (uint8_t)game->flags.role << 24 |
                                (uint8_t)game->flags.race << 16 | (uint8_t)game->u.where.dnum << 8 |
                                (uint8_t)game->u.where.dlevel);
    /* Which numbers mean the special levels differs between games. */
    return game->u.where.dnum || game->u.where.dlevel > 10 ? nw_hash(hash, game->host.generation)
                                                           : hash;
}

static void add_monster(const nw_game *game, const nh_monster *monster, int x, int y,
                        nw_look_key *key) {
    int dx = monster->at.x - game->u.x, dy = monster->at.y - game->u.y,
        distance = dx * dx + dy * dy;
    uint64_t placement = game->viz_array[monster->at.y][monster->at.x] << 4 |
                         (monster->at.x == x && monster->at.y == y) << 3 |
                         (monster == game->u.stuck_to) << 2 | (distance <= 64) << 1 |
                         (distance <= 2);
    key->hash = nw_hash(key->hash, (uint64_t)monster->id << 32 |
                                       (uint64_t)(monster->kind - game->mons) << 16 |
                                       monster->level << 8 | placement);
    key->hash = nw_hash(key->hash, (uint64_t)monster->worn << 24 | !!monster->tameness << 16 |
                                       monster->looks << 8 | monster->manner);
    if (monster->extra) /* a shopkeeper's name or a priest's god goes with its id for one game */
        key->hash = hash_text(nw_hash(key->hash, game->host.generation), monster->extra->name);
    key->uncacheable |= monster->disguise || monster->looks & NH_MONSTER_HIDDEN ||
                        monster->manner & NH_MONSTER_TRAPPED;
}

static void add_price(nw_game *game, int x, int y, nw_look_key *key) {
    unsigned room = (game->level.cells[x][y].room & NH_ROOM_NUMBER_BITS) - NH_FIRST_ROOM_NUMBER;
    const nh_monster *keeper =
        room < NW_COUNT(game->rooms) && game->rooms[room].type >= NH_FIRST_SHOP
            ? game->rooms[room].resident
            : NULL;
    if (!keeper)
        return;
    const nh_object *clothes[] = {game->uarmh, game->uarmu, game->uarm, game->uarmc};
    for (size_t i = 0; i < NW_COUNT(clothes); i++)
        key->hash = nw_hash(key->hash, clothes[i] ? clothes[i]->kind : 0);
    key->hash = nw_hash(key->hash, game->host.generation << 16 | nw_cell_at(x, y));
    key->hash = nw_hash(key->hash, (uint64_t)game->u.hunger_state << 32 | game->u.level << 24 |
                                       NH(game, acurr)(NH_CHA) << 16 | keeper->manner << 8 |
                                       game->level.cells[keeper->at.x][keeper->at.y].room);
}

static void add_object(nw_game *game, int glyph, int x, int y, nw_look_key *key) {
    int kind = glyph >= NH_GLYPH_STATUE  ? NH_STATUE
               : glyph < NH_GLYPH_OBJECT ? NH_CORPSE
                                         : glyph - NH_GLYPH_OBJECT;
    const nh_object_kind *facts = &game->objects[kind];
    const nh_cell *ground = &game->level.cells[x][y];
    const nh_monster *monster = game->level.monsters[x][y];
    key->hash = nw_hash(key->hash, (uint64_t)facts->appearance << 32 | (facts->flags & 1) << 16 |
                                       (ground->flags & 31) << 8 | ground->type);
    if (facts->called)
        key->hash = hash_text(key->hash, facts->called);
    if (monster && monster->disguise)
        key->hash =
            nw_hash(nw_hash(key->hash, game->host.generation),
                    (uint64_t)monster->id << 32 | monster->disguised_as << 8 | monster->disguise);
    const nh_object *object = game->level.objects[x][y];
    while (object && object->kind != kind)
        object = object->next_here;
    for (const nh_object *buried = game->level.buried; buried && !object; buried = buried->next)
        if (buried->kind == kind && buried->at.x == x && buried->at.y == y)
            object = buried;
    if (kind == NH_SLIME_MOLD)
        key->hash = nw_hash(key->hash, game->host.generation);
    if (!object)
        return;
    key->hash = nw_hash(nw_hash(key->hash, object->traits),
                        (uint64_t)object->quantity << 32 | object->weight);
    key->hash = nw_hash(
        key->hash,
        (uint64_t)object->monster << 32 | object->more_traits << 16 | !!object->eaten << 8 |
            ((unsigned)object->monster < NH_MONSTER_KINDS ? game->mvitals[object->monster][2] : 0));
    if (object->class == NH_TOOL_CLASS || object->worn)
        key->hash = nw_hash(nw_hash(key->hash, object->age), object->worn);
    if (object->extra)
        key->hash = hash_text(key->hash, *object->extra);
    for (const nh_object *inside = object->contents; inside; inside = inside->next)
        key->hash = nw_hash(nw_hash(key->hash, inside->id), inside->quantity);
    if (game->frame.drawn_as[nw_cell_at(x, y)] & NW_DRAWN_IN_SHOP) {
        key->hash = nw_hash(key->hash, object->id);
        add_price(game, x, y, key);
    }
}

static void add_terrain(const nw_game *game, int glyph, int x, int y, nw_look_key *key) {
    const nh_cell *ground = &game->level.cells[x][y];
    if (glyph == NH_GLYPH_STONE || glyph == NH_GLYPH_DOORWAY) {
        key->hash = nw_hash(key->hash,
                            !!ground->seen_from << 16 | (ground->flags & 31) << 8 | ground->type);
        /* A doorway beside a drawbridge is its portcullis. */
        for (int side = 0; glyph == NH_GLYPH_DOORWAY && side < 4; side++) {
            int beside_x = x + (side == 0) - (side == 1), beside_y = y + (side == 2) - (side == 3);
            int type = beside_x < NH_COLS && beside_y >= 0 && beside_y < NH_ROWS
                           ? game->level.cells[beside_x][beside_y].type
                           : 0;
            key->uncacheable |= type == NH_RAISED_DRAWBRIDGE || type == NH_LOWERED_DRAWBRIDGE;
        }
    } else if (glyph == NH_GLYPH_ALTAR) {
        const nh_monster *monster = game->level.monsters[x][y];
        key->hash = nw_hash(key->hash, ground->flags << 1 | nh_is_next_to(game, x, y));
        key->uncacheable |= monster && monster->disguise;
    } else if (glyph == NH_GLYPH_BEAR_TRAP) { /* also stands for a trapped chest or door */
        key->hash = nw_hash(key->hash, ground->flags << 8 | ground->type);
        key->uncacheable |=
            game->level.objects[x][y] || game->level.monsters[x][y] || is_hero_at(game, x, y);
    } else {
        key->steady = true;
    }
}

nw_look_key nw_look_key_of(nw_game *game, uint64_t context, int cell) {
    int x = nw_cell_x(cell), y = nw_cell_y(cell), drawn_as = game->frame.drawn_as[cell],
        glyph = drawn_as & NW_DRAWN_GLYPH;
    nw_look_key key = {.hash = nw_hash(context, glyph)};
    if (is_object(glyph)) {
        key.hash = nw_hash(key.hash, drawn_as);
        add_object(game, glyph, x, y, &key);
    } else if (glyph >= NH_GLYPH_TERRAIN) {
        add_terrain(game, glyph, x, y, &key);
    } else if (game->level.monsters[x][y]) {
        add_monster(game, game->level.monsters[x][y], x, y, &key);
    }
    if (is_hero_at(game, x, y)) {
        key.hash = nw_hash(key.hash, game->youmonst.disguise + 1);
        key.steady = false;
        key.uncacheable |= game->u.situation & NH_HIDING || game->youmonst.disguise;
        if (game->u.steed)
            add_monster(game, game->u.steed, x, y, &key);
    }
    if (NW_UNLIKELY(is_cut_off(game))) {
        key.steady = false;
        key.uncacheable = true;
    }
    if (NW_UNLIKELY(nh_is_hallucinating(game)) &&
        (!key.steady || (glyph >= NH_GLYPH_FIRST_TRAP && glyph <= NH_GLYPH_LAST_TRAP))) {
        key.hash = nw_hash(key.hash, (uint64_t)game->moves << 16 | cell);
        key.steady = false;
    }
    return key;
}
