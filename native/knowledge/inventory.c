#include "knowledge/inventory.h"

#include "knowledge/items.h"
#include "state/hero.h"

int nw_find_inventory(const nw_game *game, const nh_object *objects[NW_INVENTORY_SIZE]) {
    const nw_inventory *shown = &game->frame.inventory;
    const nh_object *expected = game->invent;
    int count = 0;
    for (; count < NW_INVENTORY_SIZE && shown->letters[count]; count++) {
        const nh_object *object = expected;
        if (NW_UNLIKELY(!object || object->id != shown->ids[count]))
            for (object = game->invent; object && object->id != shown->ids[count];)
                object = object->next;
        objects[count] = object;
        expected = object ? object->next : expected;
    }
    return count;
}

/* A hash that changes when the kinds that are identified may have. */
static uint64_t discoveries_key(const nw_game *game) {
    return nw_hash(1, game->host.generation << 32 | game->deeds.discoveries);
}

const uint8_t *nw_know_discoveries(nw_game *game) {
    nw_known *known = nw_known_of(game);
    if (known->discoveries_key != discoveries_key(game))
        for (int kind = 0; kind < NH_OBJECT_KINDS; kind++)
            known->discoveries[kind] = game->objects[kind].flags & NH_IDENTIFIED;
    known->discoveries_key = discoveries_key(game);
    return known->discoveries;
}

/* A hash of all that the object's row depends on, or 0 for the few that depend on more. */
static inline uint64_t key_of(const nh_object *object, uint64_t context) {
    if (NW_UNLIKELY(!object || object->contents || object->knowledge & NH_UNPAID ||
                    object->kind == NH_EGG))
        return 0;
    uint64_t identity = (uint64_t)(uint16_t)object->kind << 48 |
                        (uint64_t)object->more_traits << 32 | (object->eaten != 0) << 16 |
                        (uint16_t)object->monster;
    uint64_t key = nw_hash(nw_hash(context, identity), object->traits);
    return nw_hash(nw_hash(key, (uint64_t)object->quantity << 32 ^ object->worn), object->age) | 1;
}

static void set_row(nw_known *known, int row, const nw_item *item) {
    if (memcmp(&known->inventory[row], item, sizeof *item)) {
        known->inventory[row] = *item;
        known->changed_items |= 1ULL << row;
    }
}

nw_known *nw_know_inventory(nw_game *game) {
    nw_known *known = nw_known_of(game);
    const nh_object *objects[NW_INVENTORY_SIZE], *outdated[NW_INVENTORY_SIZE];
    nw_item items[NW_INVENTORY_SIZE];
    uint8_t rows[NW_INVENTORY_SIZE];
    int count = nw_find_inventory(game, objects), renewed = 0;
    uint64_t context =
        nw_hash(discoveries_key(game), nh_is_blind(game) << 1 | game->u.uses_two_weapons);
    for (int row = 0; row < count; row++) {
        uint64_t key = key_of(objects[row], context);
        if (key && key == known->item_keys[row])
            continue;
        known->item_keys[row] = key;
        rows[renewed] = row;
        outdated[renewed] = objects[row];
        items[renewed++] = objects[row] ? nw_item_of(game, objects[row], true)
                                        : (nw_item){.present = true,
                                                    .class = game->frame.inventory.classes[row],
                                                    .kind = -1};
    }
    if (renewed)
        nw_add_prices(game, outdated, items, renewed);
    for (int i = 0; i < renewed; i++)
        set_row(known, rows[i], &items[i]);
    for (int row = count; row < known->item_count; row++) {
        known->item_keys[row] = 0;
        set_row(known, row, &(nw_item){0});
    }
    known->item_count = count;
    return known;
}
