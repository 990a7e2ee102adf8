#include "host/repairs.h"

static const nh_shop *open_bill(const nh_monster *monster) {
    bool keeps_shop = monster->hp > 0 && monster->manner & NH_MONSTER_SHOPKEEPER &&
                      monster->extra && monster->extra->shop;
    return keeps_shop && monster->extra->shop->bill_length ? monster->extra->shop : NULL;
}

static bool is_on_bill(const nh_shop *shop, const nh_object *object) {
    for (int i = 0; i < shop->bill_length; i++)
        if (shop->bill[i].object_id == object->id)
            return true;
    return false;
}

/* The engine asks the first shopkeeper who has a bill, and if the object is not on it, asks the
 * same one again for ever. In that case the one who does bill it is put first. */
void nw_reprice(nh_object *object, long price) {
    nw_game *game = nw_current();
    bool passed_a_bill = false;
    for (nh_monster **link = &game->level.all_monsters, *keeper; (keeper = *link);
         link = &keeper->next) {
        const nh_shop *shop = open_bill(keeper);
        if (shop && is_on_bill(shop, object)) {
            if (passed_a_bill) {
                *link = keeper->next;
                keeper->next = game->level.all_monsters;
                game->level.all_monsters = keeper;
            }
            NH(game, alter_cost)(object, price);
            return;
        }
        passed_a_bill |= shop != NULL;
    }
}

/* A shop can go on pointing to a keeper whose records have been freed. */
int8_t nw_is_shop_tended(nh_room *shop) {
    const nh_monster *keeper = shop->resident;
    return keeper && keeper->extra && keeper->extra->shop && NH(nw_current(), tended_shop)(shop);
}

const nw_binding nw_repair_bindings[] = {
    {"alter_cost", nw_reprice}, {"tended_shop", nw_is_shop_tended}, {0}};
