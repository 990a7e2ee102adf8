/* The one table of verbs. Their numbers are stored in replays and learnt by models, so add new ones
 * at the end. A row has:
 *
 *     the verb's name
 *     NetHack's name for its command and that command's usual key, or NULL if commands/command.c
 *         has the verb's keys
 *     the rows that it can choose: ITEMS, HERE, SPELLS or OPTIONS of a set, or NO_CHOICE
 *     its directions: WAYS of a set, or NO_WAY
 *     what else it needs, to be possible
 *     how it answers the game, as flags of commands/command.c
 *     its description
 *
 * The sets and conditions read `s`, the scene of commands/scene.h. A verb with an empty set is
 * masked. While a question is open, so are all but the four that answer. */
#pragma once

/* clang-format off */
#define NW_META(key) (0x80 | (key))
#define NW_CONTROL(key) (0x1f & (key))

#define NW_VERBS(X) \
    X(MOVE, NULL, 0, NO_CHOICE, WAYS(s->ways.move), true, 0, \
      "Take a step. It attacks a hostile monster, opens a door or pushes a boulder that is there.") \
    X(FIGHT, NULL, 'F', NO_CHOICE, WAYS(AROUND), true, 0, \
      "Attack a neighbouring cell, whatever it shows.") \
    X(SEARCH, "search", 's', NO_CHOICE, NO_WAY, true, 0, \
      "Search for hidden doors and traps, for one turn.") \
    X(WAIT, "wait", '.', NO_CHOICE, NO_WAY, true, 0, \
      "Let one turn pass.") \
    X(UP, "up", '<', NO_CHOICE, NO_WAY, s->can_go_up, 0, \
      "Go up the stairs here, or climb out of a pit.") \
    X(DOWN, "down", '>', NO_CHOICE, NO_WAY, s->can_go_down, 0, \
      "Go down the stairs or the hole here.") \
    /* Many turns */ \
    X(RUN, NULL, 'G', NO_CHOICE, WAYS(s->ways.move & ~s->ways.strangers), !s->engulfed, 0, \
      "Walk one way, or along a corridor, as far as a wall, a fork or a feature.") \
    X(GO_TO, NULL, '_', NO_CHOICE, NO_WAY, REACH->any, 0, \
      "Walk to a cell, over known ground.") \
    X(EXPLORE, NULL, '_', NO_CHOICE, NO_WAY, REACH->unexplored, 0, \
      "Walk to the nearest places that have not been seen.") \
    X(GO_DOWN, NULL, '>', NO_CHOICE, NO_WAY, REACH->way_down, 0, \
      "Walk to the nearest known stairs down, and take them.") \
    X(GO_UP, NULL, '<', NO_CHOICE, NO_WAY, REACH->way_up, 0, \
      "Walk to the nearest known stairs up, and take them.") \
    X(REST, "search", 's', NO_CHOICE, NO_WAY, true, 0, \
      "Search for 20 turns, which also heals.") \
    /* Answers */ \
    X(CHOOSE, NULL, 0, OPTIONS(s->options), NO_WAY, true, 0, \
      "Give one of the question's options. In a checklist, tick it or untick it.") \
    X(POINT, NULL, '.', NO_CHOICE, NO_WAY, s->question == NW_QUESTION_POSITION, 0, \
      "Give the cell that the game asks for.") \
    X(CONFIRM, NULL, 0, NO_CHOICE, NO_WAY, s->can_confirm, 0, \
      "Say yes, or finish a checklist.") \
    X(CANCEL, NULL, 033, NO_CHOICE, NO_WAY, true, 0, \
      "Say no, or leave the question.") \
    /* Doors and the floor */ \
    X(KICK, "kick", NW_CONTROL('d'), NO_CHOICE, WAYS(AROUND), s->can_kick, 0, \
      "Kick a locked door, a box, a monster or anything else.") \
    X(OPEN, "open", 'o', NO_CHOICE, WAYS(s->ways.closed_doors), s->has_hands, 0, \
      "Open a closed door.") \
    X(CLOSE, "close", 'c', NO_CHOICE, WAYS(s->ways.open_doors), s->has_hands, 0, \
      "Close an open door.") \
    X(PICK_UP, "pickup", ',', HERE(s->here.loose), NO_WAY, s->can_take, BY_MENU, \
      "Pick up a stack that lies here.") \
    X(DROP, "drop", 'd', ITEMS(s->pack.loose), NO_WAY, true, 0, \
      "Drop a stack that is not worn. In a shop, this offers it for sale.") \
    /* Items */ \
    X(EAT, "eat", 'e', ITEMS(s->pack.food), NO_WAY, s->can_eat, NOT_THE_FLOOR, \
      "Eat food from the inventory.") \
    X(EAT_HERE, "eat", 'e', HERE(s->here.food), NO_WAY, s->can_eat && s->reaches_floor, 0, \
      "Eat a corpse or other food that lies here.") \
    X(QUAFF, "quaff", 'q', ITEMS(s->pack.potions), NO_WAY, s->can_swallow, NOT_THE_FLOOR, \
      "Drink a potion.") \
    X(QUAFF_HERE, "quaff", 'q', NO_CHOICE, NO_WAY, s->can_swallow && s->at_spring, CONFIRMS, \
      "Drink from the fountain or the sink here.") \
    X(READ, "read", 'r', ITEMS(s->pack.readable), NO_WAY, !s->overtaxed, 0, \
      "Read a scroll or a spellbook.") \
    X(WEAR, "wear", 'W', ITEMS(s->pack.wearable), NO_WAY, true, 0, \
      "Put on armor, a ring, an amulet or eyewear, if nothing is worn in its place or over it.") \
    X(TAKE_OFF, "takeoff", 'T', ITEMS(s->pack.removable), NO_WAY, true, 0, \
      "Take off something that is worn, if nothing is worn over it.") \
    X(WIELD, "wield", 'w', ITEMS(s->pack.wieldable), NO_WAY, s->can_wield, 0, \
      "Hold an item as the weapon.") \
    X(UNWIELD, "wield", 'w', NO_CHOICE, NO_WAY, s->can_wield && s->weapon, BARE_HANDS, \
      "Put the weapon away.") \
    X(SWAP, "swap", 'x', NO_CHOICE, NO_WAY, s->can_wield && (s->weapon || s->second_weapon), 0, \
      "Exchange the weapon and the alternate one.") \
    X(TWO_WEAPONS, "twoweapon", 'X', NO_CHOICE, NO_WAY, s->can_pair_weapons, 0, \
      "Begin or stop fighting with both weapons.") \
    X(QUIVER, "quiver", 'Q', ITEMS(s->pack.loose & ~s->pack.quivered), NO_WAY, true, 0, \
      "Make a stack ready to fire.") \
    X(FIRE, "fire", 'f', NO_CHOICE, WAYS(s->ways.throws), s->can_throw && s->has_ammunition, 0, \
      "Shoot or throw what is in the quiver.") \
    X(THROW, "throw", 't', ITEMS(s->pack.loose), WAYS(s->ways.throws), s->can_throw, 0, \
      "Throw or shoot an item.") \
    X(ZAP, "zap", 'z', ITEMS(s->pack.wands), WAYS(ANY_WAY), !s->overtaxed, 0, \
      "Zap a wand. Some wands ignore the direction.") \
    X(APPLY, "apply", 'a', ITEMS(s->pack.usable), WAYS(ANY_WAY), !s->overtaxed, 0, \
      "Use a tool, such as a key, a lamp, a bag or a pick-axe. Most ignore the direction.") \
    X(CAST, "cast", 'Z', SPELLS(s->spells), WAYS(ANY_WAY), true, 0, \
      "Cast a spell that there is energy for. Some spells ignore the direction.") \
    X(DIP, "dip", NW_META('d'), ITEMS(s->pack.dippable), NO_WAY, true, 0, \
      "Dip an item. The game asks into which potion, or whether into the water here.") \
    X(RUB, "rub", NW_META('r'), ITEMS(s->pack.rubbable), NO_WAY, true, 0, \
      "Rub a lamp, or rub something on a gray stone.") \
    X(INVOKE, "invoke", NW_META('i'), ITEMS(s->pack.invocable), NO_WAY, true, 0, \
      "Call on an artifact's power.") \
    /* Gods and writing */ \
    X(PRAY, "pray", NW_META('p'), NO_CHOICE, NO_WAY, true, CONFIRMS, \
      "Pray for help.") \
    X(OFFER, "offer", NW_META('o'), ITEMS(s->pack.offerings), NO_WAY, s->at_altar, NOT_THE_FLOOR, \
      "Sacrifice a corpse from the inventory, or the Amulet, on the altar here.") \
    X(OFFER_HERE, "offer", NW_META('o'), HERE(s->here.corpses), NO_WAY, \
      s->at_altar && s->reaches_floor, 0, \
      "Sacrifice a corpse that lies on the altar here.") \
    X(ELBERETH, "engrave", 'E', NO_CHOICE, NO_WAY, s->can_write_in_dust, BARE_HANDS | ELBERETH, \
      "Write Elbereth in the dust here, in place of what is there. Most monsters fear it.") \
    X(ENGRAVE, "engrave", 'E', ITEMS(s->pack.all), NO_WAY, s->can_write, 0, \
      "Write here with an item, such as a wand. The game asks what.") \
    /* Containers and traps */ \
    X(LOOT, "loot", NW_META('l'), HERE(s->here.containers), NO_WAY, \
      s->has_hands && s->reaches_floor, 0, \
      "Open a box or a bag that lies here.") \
    X(FORCE, "force", NW_META('f'), HERE(s->here.boxes), NO_WAY, s->weapon && s->reaches_floor, 0, \
      "Force the lock of a box that lies here, with the weapon.") \
    X(TIP, "tip", NW_META('T'), ITEMS(s->pack.tippable), NO_WAY, true, NOT_THE_FLOOR, \
      "Empty a container from the inventory onto the floor.") \
    X(TIP_HERE, "tip", NW_META('T'), HERE(s->here.containers), NO_WAY, s->reaches_floor, 0, \
      "Empty a box or a bag that lies here.") \
    X(UNTRAP, "untrap", NW_META('u'), NO_CHOICE, WAYS(s->ways.traps), s->has_hands, 0, \
      "Disarm a trap, or check a door or a box for one.") \
    /* Other creatures */ \
    X(PAY, "pay", 'p', NO_CHOICE, NO_WAY, s->may_owe, 0, \
      "Pay a shopkeeper.") \
    X(CHAT, "chat", NW_META('c'), NO_CHOICE, WAYS(s->ways.listeners), true, 0, \
      "Talk to a neighbour, such as a priest or the Oracle, or ask the price of what lies here.") \
    X(RIDE, "ride", NW_META('R'), NO_CHOICE, WAYS(s->ways.saddled), !s->riding, 0, \
      "Mount a saddled pet.") \
    X(DISMOUNT, "ride", NW_META('R'), NO_CHOICE, NO_WAY, s->riding, 0, \
      "Get off the steed.") \
    X(UNSADDLE, "loot", NW_META('l'), NO_CHOICE, WAYS(s->ways.saddled), s->has_hands, PREFIXED, \
      "Take the saddle off a neighbour.") \
    /* Abilities */ \
    X(ENHANCE, "enhance", NW_META('e'), NO_CHOICE, NO_WAY, s->can_advance, 0, \
      "Advance a skill that has had enough practice. The game asks which.") \
    X(JUMP, "jump", NW_META('j'), NO_CHOICE, NO_WAY, s->may_jump, 0, \
      "Jump, as a knight can. The game asks where.") \
    X(TELEPORT, "teleport", NW_CONTROL('t'), NO_CHOICE, NO_WAY, s->may_teleport, 0, \
      "Teleport at will, or by the trap here.") \
    X(TURN_UNDEAD, "turn", NW_META('t'), NO_CHOICE, NO_WAY, s->can_turn_undead, 0, \
      "Drive off the undead, as a priest or a knight can.") \
    X(USE_ABILITY, "monster", NW_META('m'), NO_CHOICE, NO_WAY, s->polymorphed, 0, \
      "Use the special ability of a polymorphed form.") \
    X(SIT, "sit", NW_META('s'), NO_CHOICE, NO_WAY, s->can_sit, 0, \
      "Sit down, such as on a throne.") \
    X(WIPE, "wipe", NW_META('w'), NO_CHOICE, NO_WAY, s->blind, 0, \
      "Wipe off whatever blinds the hero.") \
    /* Seldom needed */ \
    X(TIPTOE, NULL, 'm', NO_CHOICE, WAYS(s->ways.move), true, 0, \
      "Take a step without attacking or picking anything up.") \
    X(PICK_UP_ONE, "pickup", ',', HERE(s->here.stacks), NO_WAY, s->can_take, \
      ONLY_ONE | BY_MENU, \
      "Pick up one from a stack that lies here.") \
    X(PICK_UP_MANY, "pickup", ',', NO_CHOICE, NO_WAY, s->can_take && s->here.all > 1, BY_MENU, \
      "Pick up several things from the pile here, in one turn. The game asks which.") \
    X(DROP_ONE, "drop", 'd', ITEMS(s->pack.loose & s->pack.stacks), NO_WAY, true, ONLY_ONE, \
      "Drop one from a stack.") \
    X(DROP_MANY, "droptype", 'D', NO_CHOICE, NO_WAY, s->pack.loose, 0, \
      "Drop several things in one turn. The game asks which.") \
    X(LOOK, "look", ':', NO_CHOICE, NO_WAY, true, 0, \
      "Look at what is here, or feel for it.") \
    X(NAME, "call", 'C', NO_CHOICE, NO_WAY, true, 0, \
      "Name a monster, an item or a kind of item. The game asks which.") \
    X(AUTOPICKUP, "autopickup", '@', NO_CHOICE, NO_WAY, true, 0, \
      "Switch picking things up in passing on or off.") \
    X(DONATE, "loot", NW_META('l'), NO_CHOICE, NO_WAY, s->confused && s->has_hands, 0, \
      "Loot while confused, which on a throne gives gold to its coffers.")
/* clang-format on */

typedef enum {
#define X(name, ...) NW_VERB_##name,
    NW_VERBS(X)
#undef X
        NW_VERB_COUNT
} nw_verb;
