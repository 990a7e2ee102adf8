/* Each column is set only where the name that NetHack gives the object would show it. The tests
 * compare with those names. */
#include "knowledge/items.h"

#include "engine/library.h"
#include "knowledge/asking.h"
#include "state/hero.h"

/* For each row of the engine's table of appearances, the first of its class that reads the same. */
static int16_t first_alike[NH_OBJECT_KINDS];

static bool read_alike(int one, int other) {
    const char *first = nw_pristine.obj_descr[one].appearance,
               *second = nw_pristine.obj_descr[other].appearance;
    return nw_pristine.objects[one].class == nw_pristine.objects[other].class && first && second &&
           !strcmp(first, second);
}

void nw_prepare_items(void) {
    for (int row = 0; row < NH_OBJECT_KINDS; row++) {
        int first = 0;
        while (first < row && !read_alike(first, row))
            first++;
        first_alike[row] = first;
    }
}

static bool is_between(int value, int first, int last) { return value >= first && value <= last; }

/* Whether, without a close look, it is only "a potion", "a gem", "a shield" or the like. */
static bool is_vague_from_afar(const nh_object *object) {
    enum {
        CLASSES = 1 << NH_RING_CLASS | 1 << NH_AMULET_CLASS | 1 << NH_POTION_CLASS |
        1 << NH_SCROLL_CLASS | 1 << NH_SPELLBOOK_CLASS | 1 << NH_WAND_CLASS | 1 << NH_GEM_CLASS
    };
    return CLASSES >> object->class & 1 ||
           is_between(object->kind, NH_ELVEN_SHIELD, NH_ORCISH_SHIELD) ||
           object->kind == NH_SHIELD_OF_REFLECTION;
}

static void add_identity(const nw_game *game, const nh_object *object, bool is_seen, bool is_known,
                         nw_item *row) {
    const nh_object_kind *kind = &game->objects[object->kind];
    row->kind = -1;
    if (!is_seen && is_vague_from_afar(object))
        return;
    row->appearance = first_alike[kind->appearance];
    bool is_named = !nw_pristine.obj_descr[kind->appearance].appearance ||
                    (kind->flags & NH_IDENTIFIED && (is_seen || object->class == NH_ARMOR_CLASS));
    if (object->kind == NH_FAKE_AMULET || object->kind == NH_REAL_AMULET) /* each on its own */
        is_named = is_known;
    if (is_named)
        row->kind = object->kind;
    if (is_seen)
        row->artifact = object->artifact;
}

static void add_wear(const nh_object_kind *kind, const nh_object *object, nw_item *row) {
    int material = kind->make >> NH_MATERIAL_SHIFT & NH_MATERIAL_BITS;
    bool erodes = is_between(material, NH_WAX, NH_WOOD) || material == NH_PLASTIC ||
                  material == NH_IRON || material == NH_COPPER;
    if (erodes) {
        row->erosion = object->condition & NH_EROSION_BITS;
        row->corrosion = object->condition >> NH_CORROSION_SHIFT & NH_EROSION_BITS;
    }
    row->erodeproof = (erodes || object->kind == NH_CRYSKNIFE) &&
                      object->knowledge & NH_PROOFING_KNOWN && object->condition & NH_PROOFED;
}

static void add_enchantment(const nh_object *object, bool is_known, nw_item *row) {
    row->enchantment_known = is_known;
    row->enchantment = is_known ? object->enchantment : 0;
}

static void add_charges(const nh_object *object, bool is_known, nw_item *row) {
    row->charges_known = is_known;
    row->charges = is_known ? NW_MAX(object->enchantment, -1) : 0;
    row->recharges = is_known ? object->more_traits & NH_RECHARGE_BITS : 0;
}

static void add_state(const nh_object_kind *kind, const nh_object *object, bool is_seen,
                      bool is_known, nw_item *row) {
    enum { TURNS_OF_CANDLE_FOR_A_COIN = 20 };
    bool is_lit = object->more_traits & NH_LIT;
    switch (object->class == NH_TOOL_CLASS && kind->skill ? NH_WEAPON_CLASS : object->class) {
    case NH_WEAPON_CLASS:
        row->poisoned = is_between(-kind->skill, NH_BOW_SKILL, NH_SHURIKEN_SKILL) &&
                        object->condition & NH_POISONED;
        /* fall through */
    case NH_ARMOR_CLASS:
        add_enchantment(object, is_known, row);
        /* fall through */
    case NH_BALL_CLASS:
    case NH_CHAIN_CLASS: add_wear(kind, object, row); break;
    case NH_RING_CLASS: add_enchantment(object, is_known && kind->flags & NH_CHARGED, row); break;
    case NH_WAND_CLASS: add_charges(object, is_known, row); break;
    case NH_TOOL_CLASS:
        add_charges(object, is_known && kind->flags & NH_CHARGED, row);
        row->lit = is_lit;
        row->partly_used = is_between(object->kind, NH_TALLOW_CANDLE, NH_WAX_CANDLE) &&
                           object->age < TURNS_OF_CANDLE_FOR_A_COIN * kind->cost;
        break;
    case NH_POTION_CLASS:
        row->lit = is_lit;
        row->partly_used = is_seen && object->condition & NH_EROSION_BITS;
        break;
    case NH_FOOD_CLASS: row->partly_used = object->eaten != 0; break;
    }
}

/* In a tin's `enchantment`. */
enum { SPINACH = 1 };

static bool shows_species(const nw_game *game, const nh_object *object, bool is_known) {
    if ((unsigned)object->monster >= NH_MONSTER_KINDS)
        return false;
    switch (object->kind) {
    case NH_CORPSE:
    case NH_STATUE:
    case NH_FIGURINE: return true;
    case NH_TIN: return is_known && object->enchantment != SPINACH;
    case NH_EGG: return is_known || game->mvitals[object->monster].flags & NH_EGGS_KNOWN;
    default: return false;
    }
}

static void add_contents(const nh_object *object, bool is_known, nw_item *row) {
    if (is_between(object->kind, NH_LARGE_BOX, NH_CHEST) && object->more_traits & NH_LOCK_KNOWN) {
        row->lock_known = true;
        row->locked = (object->condition & (NH_LOCKED | NH_LOCK_BROKEN)) == NH_LOCKED;
    }
    if (object->kind == NH_TIN) {
        row->contents_known = is_known;
        row->contents = is_known && (object->enchantment == SPINACH || object->monster >= 0);
        return;
    }
    if (!(object->more_traits & NH_CONTENTS_KNOWN))
        return;
    row->contents_known =
        object->kind == NH_BAG_OF_TRICKS
            ? !object->enchantment && !is_known
            : is_between(object->kind, NH_LARGE_BOX, NH_BAG_OF_TRICKS) || object->kind == NH_STATUE;
    for (const nh_object *inside = object->contents; inside && row->contents < UINT8_MAX;
         inside = inside->next)
        row->contents++;
}

static bool is_unpaid(const nh_object *object) {
    bool unpaid = object->knowledge & NH_UNPAID;
    for (const nh_object *inside = object->contents; inside && !unpaid; inside = inside->next)
        unpaid = is_unpaid(inside);
    return unpaid;
}

nw_item nw_item_of(const nw_game *game, const nh_object *object, bool is_examined) {
    const nh_object_kind *kind = &game->objects[object->kind];
    bool is_seen = object->knowledge & NH_SEEN_CLOSELY || (is_examined && !nh_is_blind(game));
    bool is_known =
        object->knowledge & NH_FULLY_KNOWN &&
        (kind->flags & (NH_IDENTIFIED | NH_HAS_SECRET | NH_UNIQUE)) != (NH_HAS_SECRET | NH_UNIQUE);
    bool shows_blessing =
        (object->knowledge & NH_BLESSING_KNOWN || game->flags.role == NH_PRIEST) &&
        object->class != NH_COIN_CLASS;
    nw_item row = {
        .present = true,
        .class = object->class,
        .count = is_seen || is_examined || object->quantity == 1
                     ? NW_MIN(object->quantity, INT16_MAX)
                     : 0,
        .blessed = shows_blessing && object->knowledge & NH_BLESSED,
        .uncursed = shows_blessing && !(object->knowledge & (NH_BLESSED | NH_CURSED)),
        .cursed = shows_blessing && object->knowledge & NH_CURSED,
        .worn = !!(object->worn & NH_WORN_AS_CLOTHING),
        .wielded = object->worn & NH_WIELDED ||
                   (object->worn & NH_SECOND_WEAPON && game->u.uses_two_weapons),
        .alternate = !!(object->worn & NH_SECOND_WEAPON),
        .quivered = !!(object->worn & NH_QUIVERED),
        .greased = !!(object->more_traits & NH_GREASED),
        .species_known = shows_species(game, object, is_known),
        .unpaid = is_unpaid(object),
    };
    row.species = row.species_known ? object->monster : 0;
    add_identity(game, object, is_seen, is_known, &row);
    add_state(kind, object, is_seen, is_known, &row);
    add_contents(object, is_known, &row);
    return row;
}

/* ---- Prices ---- */

typedef struct {
    const nh_object *const *objects;
    nw_item *rows;
    int count;
} price_list;

static void ask_prices(nw_game *game, void *untyped) {
    const price_list *list = untyped;
    for (int i = 0; i < list->count; i++) {
        if (!list->objects[i] || list->objects[i]->worn & NH_CHAINED)
            continue;
        nh_object object = *list->objects[i];
        if (!nh_is_blind(game)) /* a shopkeeper charges more for what the hero hasn't seen */
            object.knowledge |= NH_SEEN_CLOSELY;
        int is_free;
        long price = list->rows[i].unpaid ? NH(game, unpaid_cost)(&object, true)
                                          : NH(game, get_cost_of_shop_item)(&object, &is_free);
        list->rows[i].price = NW_MAX(NW_MIN(price, INT16_MAX), 0);
    }
}

void nw_add_prices(nw_game *game, const nh_object *const *objects, nw_item *rows, int count) {
    bool has_price = false;
    for (int i = 0; i < count; i++)
        has_price |= rows[i].unpaid ||
                     (*game->u.shops && objects[i] && objects[i]->whereabouts != NH_IN_INVENTORY);
    if (has_price)
        nw_ask_and_undo(game, ask_prices, &(price_list){objects, rows, count});
}
