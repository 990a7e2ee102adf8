/* The engine's structs, with only the fields that we use. Include abi.h. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "state/abi_constants.h"

/* Each struct is a union of its size and of fields placed at their offsets. */
#define NH_JOIN_(a, b) a##b
#define NH_JOIN(a, b) NH_JOIN_(a, b)
#define AT(offset, declaration)                     \
    struct {                                        \
        char NH_JOIN(before_, __COUNTER__)[offset]; \
        declaration;                                \
    }
#define SIZE(size) char bytes[size]

typedef struct {
    int8_t dnum, dlevel;
} nh_level_id;
typedef struct {
    int8_t x, y;
} nh_coord;
typedef struct {
    long extrinsic, blocked, intrinsic;
} nh_property;
typedef struct {
    int8_t x, y;
    nh_level_id to;
    int8_t up;
} nh_stairs;
typedef struct {
    int32_t glyph;
    int8_t type;
    uint8_t seen_from, flags, room;
} nh_cell;

typedef union {
    SIZE(72);
    AT(0, const char *name);
    AT(8, uint8_t symbol);
    AT(9, int8_t level);
    AT(10, int8_t speed);
    AT(11, int8_t armor_class);
    AT(12, int8_t magic_resistance);
    AT(14, uint16_t generation);
    AT(40, uint16_t weight);
    AT(42, uint16_t nutrition);
    AT(44, uint8_t sound);
    AT(45, uint8_t size);
    AT(46, uint8_t resists);
    AT(47, uint8_t conveys);
    AT(48, uint64_t flags1);
    AT(56, uint64_t flags2);
    AT(64, uint16_t flags3);
    AT(66, uint8_t difficulty);
    AT(67, uint8_t color);
} nh_monster_kind;

typedef union {
    SIZE(40);
    AT(2, int16_t appearance);
    AT(8, const char *called);
    AT(16, uint8_t flags);
    AT(17, uint8_t build); /* whether it is bulky, among other things */
    AT(16, uint32_t make); /* which has the material */
    AT(19, int8_t skill);  /* or an armor's slot */
    AT(20, uint8_t property);
    AT(21, uint8_t class);
    AT(22, int8_t delay);
    AT(23, uint8_t color);
    AT(24, int16_t probability);
    AT(26, uint16_t weight);
    AT(28, int16_t cost);
    AT(30, int8_t small_damage);
    AT(31, int8_t large_damage);
    AT(32, int8_t bonus); /* to hit, or to armor class */
    AT(33, int8_t level); /* of a spell, or of an armor's magic cancellation */
    AT(34, uint16_t nutrition);
} nh_object_kind;
/* In its `flags`. */
enum {
    NH_IDENTIFIED = 1 << 0,
    NH_STACKS = 1 << 1,
    NH_HAS_SECRET = 1 << 2, /* each one must be identified, for its charges or the like */
    NH_MAGICAL = 1 << 4,
    NH_CHARGED = 1 << 5,
    NH_UNIQUE = 1 << 6
};
/* In its `build` and its `make`. */
enum { NH_BULKY = 1 << 0, NH_MATERIAL_SHIFT = 12, NH_MATERIAL_BITS = 0x1f };

/* What has become of a kind of monster in this game. */
typedef struct {
    uint8_t born, died, flags;
} nh_monster_record;
/* In its `flags`. */
enum { NH_WIPED_OUT = 1 << 1, NH_EGGS_KNOWN = 1 << 3 };

typedef union {
    SIZE(16);
    AT(0, const char *name);
    AT(8, const char *appearance);
} nh_object_names;
typedef union {
    SIZE(24);
    AT(0, uint8_t symbol);
    AT(8, const char *name);
    AT(16, const char *meaning);
} nh_class_symbol;
typedef union {
    SIZE(24);
    AT(0, uint8_t symbol);
    AT(8, const char *meaning);
    AT(16, uint8_t color);
} nh_map_symbol;

typedef union nh_object {
    SIZE(96);
    AT(0, union nh_object *next);
    AT(8, union nh_object *next_here);
    AT(16, union nh_object *contents);
    AT(24, uint32_t id);
    AT(28, nh_coord at);
    AT(30, int16_t kind);
    AT(32, uint32_t weight);
    AT(40, long quantity);
    AT(48, uint64_t traits);    /* eight bytes, from the enchantment to the erosion */
    AT(48, int8_t enchantment); /* or charges */
    AT(49, uint8_t class);
    AT(50, uint8_t letter);
    AT(51, int8_t artifact);
    AT(52, int8_t whereabouts);
    AT(54, uint8_t knowledge);
    AT(55, uint8_t condition);
    AT(56, uint16_t more_traits);
    AT(60, int32_t monster);
    AT(68, uint32_t eaten);
    AT(72, long age);
    AT(80, long worn);
    AT(88, const char **extra); /* its first member is the object's name */
} nh_object;
/* In `whereabouts`. */
enum { NH_IN_INVENTORY = 3 };
/* In `knowledge`. */
enum {
    NH_CURSED = 1 << 0,
    NH_BLESSED = 1 << 1,
    NH_UNPAID = 1 << 2,
    NH_FULLY_KNOWN = 1 << 4,
    NH_SEEN_CLOSELY = 1 << 5,
    NH_BLESSING_KNOWN = 1 << 6,
    NH_PROOFING_KNOWN = 1 << 7
};
/* In `condition`. A potion's erosion is its dilution, and a box's poison is its trap. */
enum {
    NH_EROSION_BITS = 3,
    NH_CORROSION_SHIFT = 2,
    NH_PROOFED = 1 << 4,
    NH_LOCKED = 1 << 5,
    NH_LOCK_BROKEN = 1 << 6,
    NH_POISONED = 1 << 7
};
/* In `more_traits`. */
enum {
    NH_RECHARGE_BITS = 7,
    NH_LIT = 1 << 3,
    NH_GREASED = 1 << 5,
    NH_CONTENTS_KNOWN = 1 << 10,
    NH_LOCK_KNOWN = 1 << 11
};
/* In `worn`. */
enum {
    NH_WORN_AS_CLOTHING = 0x7f | 0x1f0000, /* armor; then jewellery, eyewear and saddles */
    NH_ON_BODY = 0x1,
    NH_AS_CLOAK = 0x2,
    NH_ON_HEAD = 0x4,
    NH_AS_SHIELD = 0x8,
    NH_ON_HANDS = 0x10,
    NH_ON_FEET = 0x20,
    NH_AS_SHIRT = 0x40,
    NH_ON_NECK = 0x10000,
    NH_ON_FINGERS = 0x60000,
    NH_ON_EYES = 0x80000,
    NH_AS_SADDLE = 0x100000,
    NH_WIELDED = 0x100,
    NH_QUIVERED = 0x200,
    NH_SECOND_WEAPON = 0x400,
    NH_CHAINED = 0x600000
};

typedef union {
    SIZE(24);
    AT(0, uint32_t object_id);
    AT(8, long price);
} nh_bill_line;
typedef union {
    SIZE(4936);
    AT(48, int32_t bill_length);
    AT(56, nh_bill_line own_bill[200]);
    AT(4856, nh_bill_line *bill);
} nh_shop;
typedef union {
    SIZE(56);
    AT(0, const char *name);
    AT(24, nh_shop *shop);
    AT(48, int32_t disguise_detail); /* such as the kind of monster whose statue it mimics */
} nh_monster_extra;

typedef union nh_monster {
    SIZE(144);
    AT(0, union nh_monster *next);
    AT(8, nh_monster_kind *kind);
    AT(16, uint32_t id);
    AT(24, int16_t movement); /* left in this turn */
    AT(26, uint8_t level);
    AT(28, nh_coord at);
    AT(30, nh_coord thinks_hero_at);
    AT(40, int32_t hp);
    AT(48, uint32_t disguised_as);
    AT(52, uint8_t disguise);
    AT(53, int8_t tameness);
    AT(60, uint8_t looks); /* sex, invisibility, hiding */
    AT(62, uint8_t fleeing);
    AT(65, uint8_t manner); /* peaceful, trapped, leashed, shopkeeper, priest */
    AT(66, uint8_t tail);
    AT(104, nh_object *carried);
    AT(120, long worn);
    AT(136, nh_monster_extra *extra);
} nh_monster;
/* In `looks`. */
enum { NH_MONSTER_INVISIBLE = 1 << 1, NH_MONSTER_HIDDEN = 1 << 6, NH_MONSTER_CAN_SEE = 1 << 7 };
/* In `fleeing`. */
enum { NH_MONSTER_ASLEEP = 1 << 7 };
/* In `tail`: the number of a long worm's tail, or 0. */
enum { NH_TAIL_NUMBER_BITS = 0x3e };
/* In `manner`. */
enum {
    NH_MONSTER_CONFUSED = 1 << 0,
    NH_MONSTER_PEACEFUL = 1 << 1,
    NH_MONSTER_TRAPPED = 1 << 2,
    NH_MONSTER_LEASHED = 1 << 3,
    NH_MONSTER_SHOPKEEPER = 1 << 4
};

typedef union nh_trap {
    SIZE(24);
    AT(0, union nh_trap *next);
    AT(8, nh_coord at);
    AT(14, uint8_t kind);
} nh_trap;
/* In its `kind`, which counts from 1. */
enum { NH_TRAP_KIND_BITS = 0x1f, NH_TRAP_SEEN = 0x20 };

typedef union {
    SIZE(40);
    AT(8, const char *text);
    AT(32, int8_t kind);
} nh_engraving;
/* The kinds that can be felt. */
enum { NH_ENGRAVED = 2, NH_BURNED = 3, NH_HEADSTONE = 6 };

typedef union {
    SIZE(40);
    AT(28, int32_t handling);
} nh_symbol_set;

typedef struct {
    int8_t level, highest_level;
    uint16_t practice;
} nh_skill;
typedef struct {
    int16_t kind; /* of its book, or 0 after the last spell */
    int8_t level;
    int32_t turns_left;
} nh_spell;

typedef union {
    SIZE(2392);
    AT(0, int8_t x);
    AT(1, int8_t y);
    AT(2, int8_t dx); /* the direction last given */
    AT(3, int8_t dy);
    AT(4, int8_t dz);
    AT(10, nh_level_id where);
    AT(24, int32_t level);
    AT(28, int32_t highest_level);
    AT(32, uint32_t turns_trapped);
    AT(36, uint32_t trap_kind);
    AT(40, char rooms[5]);
    AT(55, char shops[5]);
    AT(76, int32_t nutrition);
    AT(80, uint32_t hunger_state);
    AT(88, nh_property properties[68]);
    AT(1724, uint8_t sickness);
    AT(1728, int32_t night_vision);
    AT(1732, int32_t xray_vision);
    AT(1752, int32_t own_form);
    AT(1756, int32_t form);
    AT(1760, int32_t form_hp);
    AT(1764, int32_t form_max_hp);
    AT(1796, uint8_t situation);
    AT(1804, uint32_t achieved);
    AT(1808, uint32_t events);
    AT(1816, long breaches[11]); /* of each conduct */
    AT(1904, int8_t born_blind);
    AT(1905, int8_t nudist);
    AT(1920, int8_t attributes[6]);
    AT(1932, int8_t attribute_bonuses[6]);
    AT(1944, int8_t attribute_lapses[6]);
    AT(1956, int8_t alignment);
    AT(1970, int8_t armor_class);
    AT(1976, int32_t hp);
    AT(1980, int32_t max_hp);
    AT(1984, int32_t energy);
    AT(1988, int32_t max_energy);
    AT(2088, long experience);
    AT(2096, long points);
    AT(2128, nh_monster *stuck_to);
    AT(2136, nh_monster *steed);
    AT(2164, int32_t skill_slots);
    AT(2168, int32_t advances);
    AT(2232, nh_skill skills[NH_SKILLS]);
    AT(2388, int8_t uses_two_weapons);
} nh_hero;
/* In `achieved`. */
enum {
    NH_GOT_AMULET = 1 << 0,
    NH_GOT_BELL = 1 << 1,
    NH_GOT_BOOK = 1 << 2,
    NH_GOT_CANDELABRUM = 1 << 3,
    NH_ENTERED_GEHENNOM = 1 << 4,
    NH_HAS_ASCENDED = 1 << 5,
    NH_GOT_LUCKSTONE = 1 << 6,
    NH_FINISHED_SOKOBAN = 1 << 7,
    NH_KILLED_MEDUSA = 1 << 8
};
/* In `events`. */
enum { NH_INVOKED = 1 << 9 };
/* In `sickness`. */
enum { NH_FOOD_POISONING = 1, NH_ILLNESS = 2 };
/* In `situation`. */
enum { NH_SWALLOWED = 1, NH_UNDERWATER = 2, NH_HIDING = 4 };

typedef union {
    SIZE(160);
    AT(1, int8_t digs_by_moving);
    AT(2, int8_t fills_quiver);
    AT(9, int8_t wizard);
    AT(12, int8_t female);
    AT(17, int8_t items_keep_letters);
    AT(27, int8_t spares_pets);
    AT(28, int8_t show_experience);
    AT(29, int8_t show_score);
    AT(35, int8_t show_time);
    AT(64, int32_t paranoia);
    AT(119, int8_t menu_style);
    AT(124, int32_t role);
    AT(128, int32_t race);
    AT(132, int32_t gender);
    AT(136, int32_t alignment);
} nh_flags;
/* In `paranoia`, and a `menu_style`. */
enum { NH_CONFIRMS_PRAYER = 0x20, NH_WITHOUT_MENUS = 0 };

typedef union {
    SIZE(392);
    AT(24, int32_t identify_all);
    AT(36, int32_t suppress_price);
    AT(40, int32_t terrain_mode);
    AT(53, int8_t cursor_skips);
    AT(57, int8_t windows_ready);
    AT(58, int8_t vision_ready);
    AT(96, int8_t escape_is_meta);
    AT(115, int8_t status_updates);
    AT(120, long highlight_turns);
    AT(142, int8_t extended_menu);
    AT(145, int8_t time_changed);
    AT(146, int8_t shows_weights);
    AT(331, int8_t dark_gray);
    AT(360, uint8_t saved_situation);
} nh_interface_flags;

typedef union {
    SIZE(328);
    AT(0, uint32_t next_id);
    AT(24, int32_t glyph_salt);
    AT(59, int8_t status_changed);
    AT(60, int8_t status_erased);
} nh_context;

typedef union {
    SIZE(44);
    AT(0, int32_t game_over);
    AT(16, int32_t worth_saving);
    AT(20, int32_t panicking);
    AT(24, int32_t exiting);
    AT(28, int32_t in_move_loop);
    AT(32, int32_t in_impossible);
    AT(40, int32_t wishing_for_kit);
} nh_program_state;

typedef union {
    SIZE(40368);
    AT(0, nh_cell cells[NH_COLS][NH_ROWS]);
    AT(13440, nh_object *objects[NH_COLS][NH_ROWS]);
    AT(26880, nh_monster *monsters[NH_COLS][NH_ROWS]);
    AT(40320, nh_object *all_objects);
    AT(40328, nh_object *buried);
    AT(40336, nh_monster *all_monsters);
    AT(40362, uint16_t features);
} nh_level;

typedef union {
    SIZE(216);
    AT(4, int8_t type);
    AT(208, nh_monster *resident);
} nh_room;
typedef union {
    SIZE(56);
    AT(46, int8_t deepest_reached);
    AT(52, int32_t first_depth);
} nh_dungeon;
typedef union {
    SIZE(288);
    AT(208, int16_t monster);
    /* Its handicap in casting spells, and what adds to that. */
    AT(256, int32_t handicap);
    AT(260, int32_t for_healing);
    AT(264, int32_t for_shield);
    AT(268, int32_t for_metal_suit);
    AT(272, int32_t casting_attribute);
    AT(276, int32_t own_spell);
    AT(280, int32_t for_own_spell);
} nh_role;
typedef union {
    SIZE(80);
    AT(32, long number);
    AT(72, void *highlight_rules);
} nh_status_field;
typedef union {
    SIZE(40);
    AT(0, void *stream);
} nh_data_file;

typedef union {
    SIZE(56);
    AT(4, nh_level_id rogue);
    AT(8, nh_level_id castle);
    AT(38, nh_level_id astral);
    AT(41, int8_t sokoban_dungeon);
    AT(42, int8_t mines_dungeon);
    AT(43, int8_t quest_dungeon);
    AT(50, nh_level_id fort);
} nh_special_levels;
typedef struct nh_special_level {
    struct nh_special_level *next;
    nh_level_id where;
    char name[15];
} nh_special_level;

typedef union {
    SIZE(4144);
    AT(16, uint32_t left); /* draws are taken from the end of `ready` */
    AT(24, uint64_t ready[256]);
} nh_rng;

/* The end of the engine's 48 KB of settings. We replace every reader of what comes before it. */
enum { NH_SEED_SETTINGS_OFFSET = 49160, NH_SETTINGS_SIZE = 49224 };
typedef union {
    SIZE(64);
    AT(0, uint64_t core);
    AT(8, uint64_t disp);
    AT(16, int8_t reseed);
    AT(17, int8_t given);
    AT(24, uint64_t lgen);
    AT(32, int8_t lgen_given);
    AT(40, int8_t fix_moon_phase);
    AT(48, uint64_t moon_seed);
    AT(56, int8_t moon_seed_given);
} nh_seed_settings;

typedef union nh_menu_item {
    SIZE(40);
    AT(0, union nh_menu_item *next);
    AT(8, void *identifier); /* NULL for a line that can't be chosen */
    AT(24, const char *text);
    AT(36, int8_t selected);
    AT(37, uint8_t key);
} nh_menu_item;
/* Places in an item's text, "a - label". */
enum { NH_MENU_MARK = 2, NH_MENU_LABEL = 4 };

typedef union {
    SIZE(136);
    AT(0, int32_t flags);
    AT(4, int8_t type);
    AT(6, int16_t left);
    AT(8, int16_t top);
    AT(32, long cursor_x);
    AT(40, long cursor_y);
    AT(48, long line_count);
    AT(72, const char **lines); /* each starts with a byte for its style */
    AT(80, const char *footer); /* such as "(1 of 2)" */
    AT(96, nh_menu_item **pages);
    AT(112, long page_count);
    AT(128, int16_t picks);
} nh_window;
enum { NH_PICK_NONE, NH_PICK_ONE, NH_PICK_ANY };

typedef union {
    SIZE(48);
    AT(8, const char *name);
} nh_command;

/* The keys as the options have bound them. Directions go clockwise from west. */
typedef union {
    SIZE(2128);
    AT(4, int8_t number_pad);
    AT(5, int8_t as_in_dos);
    AT(8, uint8_t steps[8]);
    AT(24, const char *letter_steps);
    AT(32, const char *commands[256]); /* each an nh_command, which begins with its usual key */
    AT(2082, uint8_t with_menu);
    AT(2083, uint8_t prefixes[8]);
    AT(2086, uint8_t fighting);
    AT(2088, uint8_t without_fighting);
    AT(2098, uint8_t count);
    AT(2095, uint8_t at_self);
    AT(2096, uint8_t also_at_self);
    AT(2099, uint8_t cursor_to_hero);
    AT(2100, uint8_t pick[4]);
    AT(2106, uint8_t cursor_to_monster);
    AT(2108, uint8_t cursor_to_object);
    AT(2110, uint8_t cursor_to_door);
    AT(2112, uint8_t cursor_to_unexplored);
} nh_key_bindings;

typedef union {
    SIZE(44);
    AT(4, int16_t cursor_x);
    AT(6, int16_t cursor_y);
    AT(16, int32_t top_line); /* 0: empty, 1: unread, 2: read, 3: a question */
    AT(20, int32_t raw_printed);
    AT(24, int32_t at_more);
} nh_display;

typedef union {
    SIZE(24);
    AT(16, int32_t rows);
    AT(20, int32_t columns);
} nh_terminal_size;

typedef union {
    SIZE(408);
    AT(0, const char *name);
    AT(48, void (*player_selection)(void));
    AT(104, void (*clear)(int));
    AT(112, void (*display)(int, int));
    AT(120, void (*destroy)(int));
    AT(128, void (*move_cursor)(int, int, int));
    AT(136, void (*put_string)(int, int, const char *));
    AT(192, void *message_menu);
    AT(200, void (*update_inventory)(void));
    AT(224, void (*print_glyph)(int, int, int, int, int));
    AT(232, void (*raw_print)(const char *));
    AT(240, void (*raw_print_bold)(const char *));
    AT(248, int (*get_key)(void));
    AT(256, int (*get_key_or_click)(void));
    AT(280, int (*ask)(const char *, const char *, int));
    AT(288, void (*get_line)(const char *, char *));
    AT(312, void (*delay)(void));
    AT(384, void (*enable_status_field)(int, const char *, const char *, int));
    AT(392, void (*update_status)(int, void *, int, int, int, unsigned long *));
} nh_window_procs;
enum { NH_WINDOW_PROCS_FIRST_FUNCTION = 40 };

#undef AT
#undef SIZE
