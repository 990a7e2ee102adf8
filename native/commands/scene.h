/* All that masks read: what the player knows of the hero, the pack and the neighbouring cells.
 *
 * Where the truth is hidden, a condition is true if it might be. So a command can be allowed and
 * then fail, but one that is masked could not have worked. */
#pragma once

#include "knowledge/paths.h"

/* Sets of directions. */
enum {
    AROUND = (1 << NW_UP) - 1,
    AWAY = (1 << NW_SELF) - 1,
    ANY_WAY = (1 << NW_DIRECTION_COUNT) - 1
};

/* Sets of rows of `inventory` or of `underfoot`. */
typedef struct {
    uint64_t all, stacks, not_gold, loose, quivered, wearable, removable, wieldable;
    uint64_t food, corpses, offerings, potions, dippable, readable, wands;
    uint64_t tools, usable, rubbable, invocable, containers, boxes, tippable;
} nw_item_sets;

typedef struct {
    nw_question_kind question;
    uint64_t options;
    bool can_confirm;

    /* The rest is false or empty while a question is open. */
    nw_item_sets pack, here;
    uint64_t spells;
    struct {
        uint16_t move, throws, strangers, closed_doors, open_doors, traps, listeners, saddled;
    } ways;
    const nh_object *weapon, *second_weapon;
    bool blind, confused, polymorphed, riding, engulfed, overtaxed, has_hands, reaches_floor;
    bool can_go_up, can_go_down, at_altar, at_spring;
    bool can_sit, can_kick, can_take, can_swallow, can_eat, can_wield, can_pair_weapons, can_throw,
        has_ammunition;
    bool can_write, can_write_in_dust, can_advance, can_turn_undead;
    bool may_owe, may_jump, may_teleport;
} nw_scene;

static inline bool nw_has_hands(const nw_game *game) {
    return !(game->youmonst.kind->flags1 & NH_HANDLESS);
}

static inline bool nw_shows(const nw_game *game, unsigned conditions) {
    return game->frame.blstats[NW_STAT_CONDITION] & conditions;
}

/* Conditions under which a step may go astray, or a pet be taken for a foe. */
enum { NW_GIDDY = 1 << NH_SHOWS_STUNNED | 1 << NH_SHOWS_CONFUSED };
