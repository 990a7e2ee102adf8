/* Each struct here lists what the engine reads to describe one kind of thing, and is hashed whole.
 * What is rare and depends on more is marked uncacheable instead. An input that is missing gives
 * stale text, even from an earlier episode, so the tests compare with descriptions that are never
 * cached.
 *
 * An `episode` stands for whatever is fixed for one game but differs between games, such as a
 * shopkeeper's name. */
#include "observe/look_key.h"

#include "engine/library.h"
#include "state/hero.h"

/* Padding would be hashed too, so each struct fills whole words. */
#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wpadded"

typedef struct {
    bool intrinsic, extrinsic;
} sense;

typedef struct {
    uint64_t episode;
    nh_level_id where;
    int16_t form;
    int8_t role, race;
    uint8_t situation, saved_situation, terrain_mode, graphics;
    bool blind, hallucinating, game_over, wizard, identifies_all, hides_prices;
    sense sees_invisible, telepathic, warned, infravision, detects_monsters, invisible;
    bool invisibility_blocked, shows_detected_monsters;
    uint8_t unused[2];
} context_inputs;

typedef struct {
    uint32_t id, worn;
    uint16_t kind;
    uint8_t level, looks, manner, sight;
    bool tame, is_head, holds_hero, adjacent, in_telepathy_range;
    uint8_t unused[5];
} monster_inputs;

typedef struct {
    uint16_t drawn_as;
    uint8_t ground_flags;
    int8_t ground_type;
    bool hero_in_shop;
    uint8_t unused[3];
} place_inputs;

typedef struct {
    int16_t kind, appearance;
    bool identified;
    uint8_t unused[3];
} kind_inputs;

typedef struct {
    uint64_t traits;
    uint32_t quantity, weight;
    int32_t monster;
    uint16_t more_traits;
    uint8_t monster_flags; /* whether its eggs are known */
    bool eaten;
} object_inputs;

/* For what is remembered or mimicked, the engine makes an object up and describes that. */
typedef struct {
    uint64_t episode;
    uint32_t id, age;
    uint32_t mimic, mimicked;
    int32_t mimic_detail;
    uint32_t disguise;
} made_up_inputs;

typedef struct {
    uint64_t episode;
    int16_t helmet, shirt, suit, cloak;
    int16_t cell;
    uint8_t hunger, level, charisma, keeper_manner, keeper_room;
    uint8_t unused[1];
} price_inputs;

typedef struct {
    uint64_t type : 8, flags : 8, seen : 1, adjacent : 1, unused : 46; /* so built in a register */
} terrain_inputs;

/* The seed of the random numbers that a look is given. */
typedef struct {
    uint32_t turn, cell;
} chance_inputs;

#pragma GCC diagnostic pop

#define ADD(key, inputs)                                                        \
    do {                                                                        \
        _Static_assert(sizeof(inputs) % 8 == 0, "only whole words are hashed"); \
        (key)->hash = nw_hash_words((key)->hash, &(inputs), sizeof(inputs));    \
    } while (0)

static void add_number(nw_look_key *key, uint64_t number) {
    key->hash = nw_hash(key->hash, number);
}

static void add_text(nw_look_key *key, const char *text) {
    for (; text && *text; text++)
        add_number(key, (uint8_t)*text);
    add_number(key, 0);
}

static sense sense_of(const nw_game *game, int property) {
    return (sense){game->u.properties[property].intrinsic, game->u.properties[property].extrinsic};
}

uint64_t nw_look_context(const nw_game *game) {
    bool is_plain = !game->u.where.dnum && game->u.where.dlevel <= NH_LAST_PLAIN_LEVEL;
    context_inputs inputs = {
        .episode = is_plain ? 0 : game->host.generation,
        .where = game->u.where,
        .form = game->u.form,
        .role = game->flags.role,
        .race = game->flags.race,
        .situation = game->u.situation,
        .saved_situation = game->iflags.saved_situation,
        .terrain_mode = game->iflags.terrain_mode,
        .graphics = game->currentgraphics,
        .blind = nh_is_blind(game),
        .hallucinating = nh_is_hallucinating(game),
        .game_over = game->program_state.game_over,
        .wizard = game->flags.wizard,
        .identifies_all = game->iflags.identify_all,
        .hides_prices = game->iflags.suppress_price,
        .sees_invisible = sense_of(game, NH_SEES_INVISIBLE),
        .telepathic = sense_of(game, NH_TELEPATHIC),
        .warned = sense_of(game, NH_WARNED_OF_MONSTERS),
        .infravision = sense_of(game, NH_INFRAVISION),
        .detects_monsters = sense_of(game, NH_DETECTS_MONSTERS),
        .invisible = sense_of(game, NH_INVISIBLE),
        .invisibility_blocked = nh_is_blocked(game, NH_INVISIBLE),
        .shows_detected_monsters =
            game->u.properties[NH_DETECTS_MONSTERS].extrinsic & NH_SPECIAL_SOURCE,
    };
    nw_look_key key = {.hash = 1};
    ADD(&key, inputs);
    return key.hash;
}

/* ---- Monsters ---- */

static void add_monster(const nw_game *game, const nh_monster *monster, int x, int y,
                        nw_look_key *key) {
    int dx = monster->at.x - game->u.x, dy = monster->at.y - game->u.y;
    monster_inputs inputs = {
        .id = monster->id,
        .worn = monster->worn,
        .kind = monster->kind - game->mons,
        .level = monster->level,
        .looks = monster->looks,
        .manner = monster->manner,
        .sight = game->viz_array[monster->at.y][monster->at.x],
        .tame = monster->tameness,
        .is_head = monster->at.x == x && monster->at.y == y,
        .holds_hero = monster == game->u.stuck_to,
        .adjacent = dx * dx + dy * dy <= NH_ADJACENT,
        .in_telepathy_range = dx * dx + dy * dy <= NH_TELEPATHY_RANGE,
    };
    ADD(key, inputs);
    if (monster->extra) { /* a shopkeeper's name or a priest's god goes with its id for one game */
        add_number(key, game->host.generation);
        add_text(key, monster->extra->name);
    }
    /* One out of sight is "it", unless part of its tail shows or the hero is warned of its kind. */
    bool in_sight = inputs.sight & NH_IN_SIGHT && !(monster->looks & NH_MONSTER_INVISIBLE);
    key->uncacheable |= monster->disguise || monster->looks & NH_MONSTER_HIDDEN ||
                        monster->manner & NH_MONSTER_TRAPPED ||
                        monster->tail & NH_TAIL_NUMBER_BITS ||
                        (!in_sight && nh_has(game, NH_WARNED_OF_MONSTERS));
}

/* ---- Objects ---- */

static void add_kind(const nw_game *game, int kind, nw_look_key *key) {
    const nh_object_kind *facts = &game->objects[kind];
    kind_inputs inputs = {
        .kind = kind, .appearance = facts->appearance, .identified = facts->flags & NH_IDENTIFIED};
    ADD(key, inputs);
    if (facts->called)
        add_text(key, facts->called);
    if (kind == NH_SLIME_MOLD) /* its name is in the game's list of fruits */
        add_number(key, game->host.generation);
}

static void add_object(const nw_game *game, const nh_object *object, bool priced,
                       nw_look_key *key) {
    bool is_of_monster = (unsigned)object->monster < NH_MONSTER_KINDS;
    object_inputs inputs = {
        .traits = object->traits,
        .quantity = object->quantity,
        .weight = object->weight,
        .monster = object->monster,
        .more_traits = object->more_traits,
        .monster_flags = is_of_monster ? game->mvitals[object->monster].flags : 0,
        .eaten = object->eaten,
    };
    ADD(key, inputs);
    if (object->class == NH_TOOL_CLASS || object->worn) {
        add_number(key, object->age);
        add_number(key, object->worn);
    }
    if (object->extra)
        add_text(key, *object->extra);
    if (priced || game->program_state.game_over) /* it picks a surcharge, and a shirt's slogan */
        add_number(key, object->id);
    for (const nh_object *inside = object->contents; inside; inside = inside->next) {
        add_number(key, inside->id);
        key->uncacheable |= inside->knowledge & NH_UNPAID;
        if (priced) { /* a container's price includes all that it holds */
            add_kind(game, inside->kind, key);
            add_object(game, inside, priced, key);
        }
    }
    /* These read a shop's bill, the list of discovered artifacts, and the leashed monster. */
    key->uncacheable |= object->knowledge & NH_UNPAID ||
                        (object->artifact && object->knowledge & NH_FULLY_KNOWN) ||
                        (object->kind == NH_LEASH && object->monster);
}

static void add_made_up_object(const nw_game *game, int glyph, int kind, const nh_monster *mimic,
                               bool priced, nw_look_key *key) {
    bool is_tool = game->objects[kind].class == NH_TOOL_CLASS;
    made_up_inputs inputs = {
        .id = priced || game->program_state.game_over ? game->context.next_id : 0,
        .age = is_tool ? NW_MIN(game->moves, NH_LONGEST_CANDLE) : 0,
    };
    if (mimic) {
        inputs.episode = game->host.generation;
        inputs.mimic = mimic->id;
        inputs.mimicked = mimic->disguised_as;
        inputs.mimic_detail = mimic->extra ? mimic->extra->disguise_detail : -1;
        inputs.disguise = mimic->disguise;
    }
    ADD(key, inputs);
    /* The engine draws a title, or a monster of those that it would now generate. The glyph of a
     * corpse or a statue can override that monster, though not its weight. */
    bool names_monster = glyph != NH_GLYPH_OBJECT + kind && !game->iflags.shows_weights;
    key->uncacheable |= kind == NH_NOVEL || kind == NH_FIGURINE ||
                        ((kind == NH_CORPSE || kind == NH_STATUE) && !names_monster);
}

static int kind_worn(const nh_object *worn) { return worn ? worn->kind : -1; }

static void add_price(nw_game *game, const nh_monster *keeper, int cell, nw_look_key *key) {
    price_inputs inputs = {
        .episode = game->host.generation,
        .helmet = kind_worn(game->uarmh),
        .shirt = kind_worn(game->uarmu),
        .suit = kind_worn(game->uarm),
        .cloak = kind_worn(game->uarmc),
        .cell = cell,
        .hunger = game->u.hunger_state,
        .level = game->u.level,
        .charisma = NH(game, acurr)(NH_CHA),
        .keeper_manner = keeper->manner,
        .keeper_room = game->level.cells[keeper->at.x][keeper->at.y].room,
    };
    ADD(key, inputs);
}

static const nh_monster *shopkeeper_of(const nw_game *game, const nh_cell *ground) {
    unsigned room = (ground->room & NH_ROOM_NUMBER_BITS) - NH_FIRST_ROOM_NUMBER;
    bool is_shop = room < NW_COUNT(game->rooms) && game->rooms[room].type >= NH_FIRST_SHOP;
    return is_shop ? game->rooms[room].resident : NULL;
}

static const nh_object *find_object(const nw_game *game, int kind, int x, int y) {
    for (const nh_object *lying = game->level.objects[x][y]; lying; lying = lying->next_here)
        if (lying->kind == kind)
            return lying;
    for (const nh_object *buried = game->level.buried; buried; buried = buried->next)
        if (buried->kind == kind && buried->at.x == x && buried->at.y == y)
            return buried;
    return NULL;
}

static void add_object_cell(nw_game *game, int cell, nw_look_key *key) {
    int x = nw_cell_x(cell), y = nw_cell_y(cell);
    int drawn_as = game->frame.drawn_as[cell], glyph = drawn_as & NW_DRAWN_GLYPH;
    int kind = glyph >= NH_GLYPH_STATUE  ? NH_STATUE
               : glyph < NH_GLYPH_OBJECT ? NH_CORPSE
                                         : glyph - NH_GLYPH_OBJECT;
    const nh_cell *ground = &game->level.cells[x][y];
    /* An object is described from where it was drawn, unless the hero stands on it. */
    bool in_shop = nh_is_hero_at(game, x, y) ? *game->u.shops : drawn_as & NW_DRAWN_IN_SHOP;
    place_inputs place = {
        .drawn_as = drawn_as,
        .ground_flags = ground->flags & NH_CELL_FLAG_BITS,
        .ground_type = ground->type,
        .hero_in_shop = in_shop,
    };
    ADD(key, place);
    add_kind(game, kind, key);

    const nh_monster *keeper = in_shop ? shopkeeper_of(game, ground) : NULL;
    const nh_monster *monster = game->level.monsters[x][y];
    const nh_monster *mimic = monster && monster->disguise ? monster : NULL;
    const nh_object *object = find_object(game, kind, x, y);
    if (keeper)
        add_price(game, keeper, cell, key);
    if (object)
        add_object(game, object, keeper, key);
    if (!object || mimic)
        add_made_up_object(game, glyph, kind, mimic, keeper, key);
}

/* ---- Terrain ---- */

static bool is_drawbridge(const nw_game *game, int x, int y) {
    int type = (unsigned)x < NH_COLS && (unsigned)y < NH_ROWS ? game->level.cells[x][y].type : 0;
    return type == NH_RAISED_DRAWBRIDGE || type == NH_LOWERED_DRAWBRIDGE;
}

static void add_terrain(const nw_game *game, int glyph, int x, int y, nw_look_key *key) {
    /* A bear trap's glyph also stands for a trapped chest or door, and any trap can be hallucinated
     * to be one. */
    bool is_trap = glyph >= NH_GLYPH_FIRST_TRAP && glyph <= NH_GLYPH_LAST_TRAP;
    bool may_be_bear_trap = glyph == NH_GLYPH_BEAR_TRAP || (is_trap && nh_is_hallucinating(game));
    if (glyph != NH_GLYPH_STONE && glyph != NH_GLYPH_DOORWAY && glyph != NH_GLYPH_ALTAR &&
        !may_be_bear_trap) {
        key->steady = true;
        return;
    }
    const nh_cell *ground = &game->level.cells[x][y];
    const nh_monster *monster = game->level.monsters[x][y];
    terrain_inputs inputs = {
        .type = ground->type,
        .flags = ground->flags & NH_CELL_FLAG_BITS,
        .seen = ground->seen_from != 0,
        .adjacent = glyph == NH_GLYPH_ALTAR && nh_is_next_to(game, x, y),
    };
    ADD(key, inputs);
    if (glyph == NH_GLYPH_DOORWAY) /* beside a drawbridge it is the portcullis */
        key->uncacheable |= is_drawbridge(game, x - 1, y) || is_drawbridge(game, x + 1, y) ||
                            is_drawbridge(game, x, y - 1) || is_drawbridge(game, x, y + 1);
    else if (glyph == NH_GLYPH_ALTAR)
        key->uncacheable |= monster && monster->disguise;
    else if (may_be_bear_trap)
        key->uncacheable |= game->level.objects[x][y] || monster || nh_is_hero_at(game, x, y);
}

/* ---- A cell ---- */

static void add_hero(const nw_game *game, nw_look_key *key) {
    ADD(key, game->plname);
    key->steady = false;
    key->uncacheable |= game->u.situation & NH_HIDING || game->youmonst.disguise;
    if (game->u.steed)
        add_monster(game, game->u.steed, game->u.x, game->u.y, key);
}

void nw_find_look_key(nw_game *game, uint64_t context, int cell, nw_look_key *key) {
    int x = nw_cell_x(cell), y = nw_cell_y(cell);
    int glyph = game->frame.drawn_as[cell] & NW_DRAWN_GLYPH;
    *key = (nw_look_key){.hash = nw_hash(context, glyph)};
    if (nh_is_object_glyph(glyph))
        add_object_cell(game, cell, key);
    else if (glyph >= NH_GLYPH_TERRAIN)
        add_terrain(game, glyph, x, y, key);
    else if (game->level.monsters[x][y])
        add_monster(game, game->level.monsters[x][y], x, y, key);
    if (nh_is_hero_at(game, x, y))
        add_hero(game, key);
    if (NW_UNLIKELY(nh_is_cut_off(game))) {
        key->steady = false;
        key->uncacheable = true;
    }
    if (NW_UNLIKELY(nh_is_hallucinating(game)) && !key->steady) {
        chance_inputs chance = {game->moves, cell};
        ADD(key, chance);
    }
}
