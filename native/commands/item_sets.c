#include "commands/item_sets.h"

#include "knowledge/floor.h"
#include "knowledge/inventory.h"

static inline bool is_between(int kind, int first, int last) {
    return kind >= first && kind <= last;
}

static bool is_known_cursed(const nh_object *object) {
    return object->knowledge & NH_BLESSING_KNOWN && object->knowledge & NH_CURSED;
}

static bool is_two_handed(const nw_game *game, const nh_object *object) {
    return (object->class == NH_WEAPON_CLASS || object->class == NH_TOOL_CLASS) &&
           game->objects[object->kind].build & NH_BULKY;
}

static bool is_weapon(const nw_game *game, const nh_object *object) {
    return object && (object->class == NH_WEAPON_CLASS ||
                      (object->class == NH_TOOL_CLASS && game->objects[object->kind].skill));
}

static bool may_be_oil(const nw_game *game, const nh_object *potion) {
    bool is_known =
        potion->knowledge & NH_SEEN_CLOSELY &&
        (game->objects[potion->kind].flags | game->objects[NH_OIL].flags) & NH_IDENTIFIED;
    return !is_known || potion->kind == NH_OIL;
}

static void sort_tool(int kind, uint64_t bit, nw_item_sets *sets) {
    sets->tools |= bit;
    sets->usable |= bit;
    if (is_between(kind, NH_LARGE_BOX, NH_BAG_OF_TRICKS))
        sets->containers |= bit;
    if (is_between(kind, NH_LARGE_BOX, NH_CHEST))
        sets->boxes |= bit;
    if (sets->containers & bit || is_between(kind, NH_TOOLED_HORN, NH_HORN_OF_PLENTY) ||
        kind == NH_CAN_OF_GREASE)
        sets->tippable |= bit;
    if (is_between(kind, NH_BRASS_LANTERN, NH_MAGIC_LAMP))
        sets->rubbable |= bit;
    if (kind == NH_CREDIT_CARD || kind == NH_MAGIC_MARKER)
        sets->readable |= bit;
    if (kind == NH_CRYSTAL_BALL) {
        sets->invocable |= bit;
        sets->readable |= bit; /* one is signed */
    }
}

static void sort(const nw_game *game, const nh_object *object, uint64_t bit, nw_item_sets *sets) {
    enum {
        APPLIED = 1 << NH_AXE_SKILL | 1 << NH_PICK_AXE_SKILL | 1 << NH_POLEARMS_SKILL |
        1 << NH_LANCE_SKILL | 1 << NH_WHIP_SKILL
    };
    int kind = object->kind;
    sets->all |= bit;
    sets->stacks |= object->quantity > 1 ? bit : 0;
    switch (object->class) {
    case NH_WEAPON_CLASS:
        sets->usable |= APPLIED >> NW_MAX(game->objects[kind].skill, 0) & 1 ? bit : 0;
        break;
    case NH_ARMOR_CLASS: sets->readable |= kind == NH_T_SHIRT || kind == NH_APRON ? bit : 0; break;
    case NH_AMULET_CLASS:
        sets->offerings |= is_between(kind, NH_FAKE_AMULET, NH_REAL_AMULET) ? bit : 0;
        break;
    case NH_TOOL_CLASS: sort_tool(kind, bit, sets); break;
    case NH_FOOD_CLASS:
        sets->food |= bit;
        sets->corpses |= kind == NH_CORPSE ? bit : 0;
        sets->usable |= kind == NH_CREAM_PIE || kind == NH_EUCALYPTUS_LEAF ? bit : 0;
        sets->readable |= is_between(kind, NH_CANDY_BAR, NH_FORTUNE_COOKIE) ? bit : 0;
        break;
    case NH_POTION_CLASS:
        sets->potions |= bit;
        sets->usable |= may_be_oil(game, object) ? bit : 0;
        break;
    case NH_SCROLL_CLASS:
    case NH_SPELLBOOK_CLASS:
    case NH_COIN_CLASS: sets->readable |= bit; break;
    case NH_WAND_CLASS:
        sets->wands |= bit;
        sets->usable |= bit; /* which breaks it */
        break;
    case NH_GEM_CLASS:
        if (is_between(kind, NH_LUCKSTONE, NH_FLINT) || !(object->knowledge & NH_SEEN_CLOSELY)) {
            sets->rubbable |= bit;
            sets->usable |= bit;
        }
        break;
    }
    if (object->artifact || !(object->knowledge & NH_SEEN_CLOSELY)) /* its name shows when seen */
        sets->invocable |= bit;
}

/* ---- Clothes ---- */

/* The places where an object is worn, as the bits of `worn`, or 0. */
static long places_for(const nw_game *game, const nh_object *object) {
    static const long by_slot[] = {NH_ON_BODY, NH_AS_SHIELD, NH_ON_HEAD, NH_ON_HANDS,
                                   NH_ON_FEET, NH_AS_CLOAK,  NH_AS_SHIRT};
    if (object->class == NH_ARMOR_CLASS)
        return by_slot[game->objects[object->kind].skill];
    return object->class == NH_RING_CLASS || object->kind == NH_MEAT_RING ? NH_ON_FINGERS
           : object->class == NH_AMULET_CLASS                             ? NH_ON_NECK
           : is_between(object->kind, NH_LENSES, NH_TOWEL)                ? NH_ON_EYES
                                                                          : 0;
}

static long places_over(long place) {
    return place == NH_AS_SHIRT ? NH_ON_BODY | NH_AS_CLOAK : place == NH_ON_BODY ? NH_AS_CLOAK : 0;
}

static void sort_by_use(const nw_game *game, const nh_object *object, uint64_t bit, long worn,
                        nw_scene *scene) {
    nw_item_sets *sets = &scene->pack;
    long places = places_for(game, object);
    bool is_covered = worn & places_over(places), is_gold = object->class == NH_COIN_CLASS;
    sets->not_gold |= is_gold ? 0 : bit;
    sets->quivered |= object->worn & NH_QUIVERED ? bit : 0;
    if (object->worn & NH_WORN_AS_CLOTHING) {
        sets->removable |= is_covered || is_known_cursed(object) ? 0 : bit;
        return;
    }
    bool needs_both_hands = places == NH_AS_SHIELD && scene->weapon &&
                            (is_two_handed(game, scene->weapon) || game->u.uses_two_weapons);
    sets->loose |= bit;
    if (places & ~worn && !is_covered && !needs_both_hands &&
        (scene->has_hands || object->class != NH_ARMOR_CLASS))
        sets->wearable |= bit;
    if (object != scene->weapon && !is_gold &&
        !(worn & NH_AS_SHIELD && is_two_handed(game, object)))
        sets->wieldable |= bit;
}

static bool can_pair(const nw_game *game, const nw_scene *scene, long worn) {
    return is_weapon(game, scene->weapon) && is_weapon(game, scene->second_weapon) &&
           !is_two_handed(game, scene->weapon) && !is_two_handed(game, scene->second_weapon) &&
           !(worn & NH_AS_SHIELD);
}

void nw_sort_pack(const nw_game *game, nw_scene *scene) {
    const nh_object *objects[NW_INVENTORY_SIZE];
    nw_item_sets *sets = &scene->pack;
    int count = nw_find_inventory(game, objects);
    long worn = 0;
    for (int row = 0; row < count; row++)
        if (objects[row]) {
            worn |= objects[row]->worn;
            scene->weapon = objects[row]->worn & NH_WIELDED ? objects[row] : scene->weapon;
            if (objects[row]->worn & NH_SECOND_WEAPON)
                scene->second_weapon = objects[row];
        }
    for (int row = 0; row < count; row++)
        if (objects[row]) {
            sort(game, objects[row], 1ULL << row, sets);
            sort_by_use(game, objects[row], 1ULL << row, worn, scene);
        }
    sets->offerings |= sets->corpses;
    sets->rubbable |= sets->rubbable ? sets->tools : 0; /* once the game asks, it takes any */
    if (scene
            ->polymorphed) /* some forms eat metal or wood, and what a thing is made of is hidden */
        sets->food = sets->all;
    bool is_welded = is_weapon(game, scene->weapon) && is_known_cursed(scene->weapon);
    scene->can_wield = scene->has_hands && !is_welded;
    scene->can_pair_weapons = game->u.uses_two_weapons || can_pair(game, scene, worn);
    scene->has_ammunition = sets->quivered || game->flags.fills_quiver;
}

void nw_sort_underfoot(nw_game *game, nw_scene *scene) {
    const nh_object *objects[NW_UNDERFOOT_ROWS];
    int count = nw_find_underfoot(game, objects, NW_UNDERFOOT_ROWS);
    for (int row = 0; row < count; row++) {
        bool is_fetter = objects[row]->class == NH_CHAIN_CLASS && objects[row]->worn & NH_CHAINED;
        sort(game, objects[row], 1ULL << row, &scene->here);
        scene->here.loose |= is_fetter ? 0 : 1ULL << row;
    }
    if (scene->polymorphed)
        scene->here.food = scene->here.all;
}
