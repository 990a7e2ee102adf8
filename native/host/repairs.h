/* Known faults of the engine, prevented. Each repair acts only where NLE would hang or crash. */
#pragma once

#include "engine/library.h"

void nw_reprice(nh_object *object, long price);
int8_t nw_is_shop_tended(nh_room *shop);

extern const nw_binding nw_repair_bindings[];
