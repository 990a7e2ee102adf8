/* Rows of the engine's tables, in structs that do not depend on its layout. */
#include "engine/library.h"

#include "nlewrap_views.h"

nw_permonst nw_monster_kind(int index) {
    const nh_monster_kind *kind = &nw_pristine.mons[index];
    return (nw_permonst){
        .mname = kind->name,
        .mlet = kind->symbol,
        .mlevel = kind->level,
        .mmove = kind->speed,
        .ac = kind->armor_class,
        .mr = kind->magic_resistance,
        .geno = kind->generation,
        .cwt = kind->weight,
        .cnutrit = kind->nutrition,
        .msound = kind->sound,
        .msize = kind->size,
        .mresists = kind->resists,
        .mconveys = kind->conveys,
        .mflags1 = kind->flags1,
        .mflags2 = kind->flags2,
        .mflags3 = kind->flags3,
        .difficulty = kind->difficulty,
        .mcolor = kind->color,
    };
}

nw_objclass nw_object_kind(int index) {
    const nh_object_kind *kind = &nw_pristine.objects[index];
    /* The engine numbers names and appearances only when a game starts, just before it shuffles
     * them. */
    return (nw_objclass){
        .oc_class = kind->class,
        .oc_name_idx = index,
        .oc_descr_idx = index,
        .oc_oprop = kind->property,
        .oc_delay = kind->delay,
        .oc_color = kind->color,
        .oc_prob = kind->probability,
        .oc_weight = kind->weight,
        .oc_cost = kind->cost,
    };
}

nw_object_uses nw_object_uses_of(int index) {
    const nh_object_kind *kind = &nw_pristine.objects[index];
    return (nw_object_uses){kind->skill,           kind->bonus,        kind->level,
                            kind->small_damage,    kind->large_damage, kind->nutrition,
                            kind->build & NH_BULKY};
}

nw_objdescr nw_object_names(int index) {
    return (nw_objdescr){nw_pristine.obj_descr[index].name,
                         nw_pristine.obj_descr[index].appearance};
}

static nw_class_sym class_row(const nh_class_symbol *row) {
    return (nw_class_sym){row->symbol, row->name, row->meaning};
}

nw_class_sym nw_monster_class(int index) { return class_row(&nw_pristine.def_monsyms[index]); }
nw_class_sym nw_object_class(int index) { return class_row(&nw_pristine.def_oc_syms[index]); }

nw_symdef nw_map_symbol(int index) {
    const nh_map_symbol *row = &nw_pristine.defsyms[index];
    return (nw_symdef){row->symbol, row->meaning, row->color};
}
