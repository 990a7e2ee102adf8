/* Everything that we assume about the engine's binary: its identity, struct offsets, constants and symbols.
 *
 * Only the fields that we use are declared. library.c refuses a binary that this file does not describe. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The fingerprint is a hash of the code section. The addresses are of things that the engine does not export: two
 * large arrays, which lane.c leaves out when it switches games, and a function that we replace. */
#if defined(__x86_64__)
#define NH_PROCESSOR "x86_64"
#define NH_FINGERPRINT 0xc6fd396d5de7c47dULL
#define NH_GLYPH_BUFFER_ADDRESS 0x32e2e0
#define NH_LEVEL_RNGS_ADDRESS 0x33fac0
#define NH_CAN_REACH_ADDRESS 0xc1b80
#elif defined(__aarch64__)
#define NH_PROCESSOR "aarch64"
#define NH_FINGERPRINT 0x8ae42feec90934b4ULL
#define NH_GLYPH_BUFFER_ADDRESS 0x33d070
#define NH_LEVEL_RNGS_ADDRESS 0x34e608
#define NH_CAN_REACH_ADDRESS 0xbe470
#else
#error "nlewrap runs on x86-64 and aarch64 only"
#endif
/* Unexported arrays whose address the code only ever takes with `lea`, as (address, size, whether describing a
 * cell writes to it). library.c moves them into the game, so that they need not be swapped. They are the option
 * table, two sets of name buffers, and the vision tables. */
#if defined(__x86_64__) && !defined(NW_PORTABLE)
#define NH_MOVABLE_ARRAYS(X) \
    X(0x316480, 2112, false) X(0x331b40, 1280, true) X(0x349fc0, 3072, true) \
    X(0x34be00, 3376, false) X(0x34cc00, 1808, false) X(0x34d4a0, 3360, false)
#else
#define NH_MOVABLE_ARRAYS(X)
#endif
#define NH_GLYPH_BUFFER_SIZE 13440
#define NH_LEVEL_RNGS_SIZE 41280
/* The loader sends calls of that function through this import, which only NLE's C++ would use. */
#define NH_CAN_REACH_ALIAS "__cxa_rethrow"

enum {
    NH_COLS = 80, /* column 0 is never shown */
    NH_ROWS = 21,
    NH_MONSTER_KINDS = 381,
    NH_OBJECT_KINDS = 453,
    NH_OBJECT_CLASSES = 18,
    NH_MONSTER_CLASSES = 61,
    NH_MAP_SYMBOLS = 96,
    NH_LINE_SIZE = 256,
};

enum {
    NH_GLYPH_PET = 381,
    NH_GLYPH_INVISIBLE = 762,
    NH_GLYPH_BODY = 1144,
    NH_GLYPH_RIDDEN = 1525,
    NH_GLYPH_OBJECT = 1906,
    NH_GLYPH_TERRAIN = 2359,
    NH_GLYPH_STONE = NH_GLYPH_TERRAIN,
    NH_GLYPH_DOORWAY = NH_GLYPH_TERRAIN + 12,
    NH_GLYPH_IRON_BARS = NH_GLYPH_TERRAIN + 17,
    NH_GLYPH_FLOOR = NH_GLYPH_TERRAIN + 19,
    NH_GLYPH_CORRIDOR = NH_GLYPH_TERRAIN + 21,
    NH_GLYPH_STAIRS = NH_GLYPH_TERRAIN + 23,
    NH_GLYPH_ALTAR = NH_GLYPH_TERRAIN + 27,
    NH_GLYPH_POOL = NH_GLYPH_TERRAIN + 32,
    NH_GLYPH_DRAWBRIDGE = NH_GLYPH_TERRAIN + 35,
    NH_GLYPH_AIR = NH_GLYPH_TERRAIN + 39,
    NH_GLYPH_FIRST_TRAP = NH_GLYPH_TERRAIN + 42,
    NH_GLYPH_BEAR_TRAP = NH_GLYPH_TERRAIN + 46,
    NH_GLYPH_LAST_TRAP = NH_GLYPH_TERRAIN + 64,
    NH_GLYPH_SWALLOW = 2541,
    NH_GLYPH_WARNING = 5589,
    NH_GLYPH_STATUE = 5595,
    NH_GLYPH_NONE = 5976,
    NH_GLYPH_ORACLE = 270,
};

enum { NH_LENSES = 207, NH_CORPSE = 240, NH_SLIME_MOLD = 260, NH_STATUE = 448, NH_EYES_OF_THE_OVERWORLD = 26 };
enum { NH_TOOL_CLASS = 6 };
enum { /* a cell's type; those before NH_POOL are rock */
    NH_POOL = 16, NH_RAISED_DRAWBRIDGE = 19, NH_IRON_BARS = 21, NH_DOOR = 22, NH_ALTAR = 31, NH_ICE = 32,
    NH_LOWERED_DRAWBRIDGE = 33,
};
enum { NH_DOOR_SHUT = 4 | 8, NH_DOOR_FRAMED = 30 };       /* a door's flags: closed or locked; any but broken */
enum { NH_HAS_TEMPLE = 1 << 7, NH_IS_SOKOBAN = 1 << 15 }; /* a level's features */
enum { NH_GARLIC = 259, NH_SCARE_MONSTER = 301, NH_BOULDER = 447, NH_PURPLE_WORM = 114, NH_GRID_BUG = 115, NH_EEL_SYMBOL = 57 };
enum { /* in a move */
    NH_MAY_DISPLACE = 0x1000, NH_MAY_ATTACK_HERO = 0x40000, NH_MAY_ATTACK_MONSTERS = 0x80000,
    NH_AVOIDS_HEROS_LINE = 0x200000, NH_MAY_PASS_WALLS = 0x4000000, NH_MAY_DIG = 0x8000000,
};
enum { NH_TEMPLE = 10, NH_FIRST_SHOP = 14 };  /* a room's type */
enum { NH_FIRST_ROOM_NUMBER = 3, NH_ROOM_NUMBER_BITS = 0x3f };
enum { NH_BLACK = 0, NH_BLUE = 4, NH_GRAY = 7, NH_BRIGHT = 8 };
enum { NH_IN_SIGHT = 2 };
enum { NH_ASCENDED = 15 };                    /* how a game ended */
enum { NH_FLIES = 0x1, NH_WALKS_THROUGH_WALLS = 0x8, NH_TUNNELS = 0x20, NH_EYELESS = 0x1000 }; /* a monster kind's flags */
enum { NH_DISPLACES = 0x400 };                                                                /* in its `flags3` */
enum { NH_DISGUISE_KIND = 7, NH_DISGUISED_AS_FURNITURE = 1 };
enum { NH_STATUS_RESET = -2, NH_STATUS_FLUSH = -1, NH_STATUS_LEVEL = 13, NH_STATUS_CONDITION = 22 };
enum { NH_STR, NH_INT, NH_WIS, NH_DEX, NH_CON, NH_CHA };

enum {
    NH_STUNNED = 13,
    NH_CONFUSED = 14,
    NH_BLINDED = 15,
    NH_DEAF = 16,
    NH_SICK = 17,
    NH_STONED = 18,
    NH_STRANGLED = 19,
    NH_SLIMED = 22,
    NH_HALLUCINATING = 23,
    NH_RESISTS_HALLUCINATION = 24,
    NH_SEES_INVISIBLE = 29,
    NH_TELEPATHIC = 30,
    NH_WARNED_OF_MONSTERS = 32,
    NH_INFRAVISION = 36,
    NH_DETECTS_MONSTERS = 37,
    NH_INVISIBLE = 39,
    NH_LEVITATING = 47,
    NH_FLYING = 48,
};

/* Each struct is a union of its size and of fields placed at their offsets. */
#define NH_JOIN_(a, b) a##b
#define NH_JOIN(a, b) NH_JOIN_(a, b)
#define AT(offset, declaration) struct { char NH_JOIN(before_, __COUNTER__)[offset]; declaration; }
#define SIZE(size) char bytes[size]

typedef struct { int8_t dnum, dlevel; } nh_level_id;
typedef struct { int8_t x, y; } nh_coord;
typedef struct { long extrinsic, blocked, intrinsic; } nh_property;
typedef struct { int8_t x, y; nh_level_id to; int8_t up; } nh_stairs;
typedef struct { int32_t glyph; int8_t type; uint8_t seen_from, flags, room; } nh_cell;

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
    AT(16, uint8_t flags); /* bit 0: identified */
    AT(20, uint8_t property);
    AT(21, uint8_t class);
    AT(22, int8_t delay);
    AT(23, uint8_t color);
    AT(24, int16_t probability);
    AT(26, uint16_t weight);
    AT(28, int16_t cost);
} nh_object_kind;

typedef union { SIZE(16); AT(0, const char *name); AT(8, const char *appearance); } nh_object_names;
typedef union { SIZE(24); AT(0, uint8_t symbol); AT(8, const char *name); AT(16, const char *meaning); } nh_class_symbol;
typedef union { SIZE(24); AT(0, uint8_t symbol); AT(8, const char *meaning); AT(16, uint8_t color); } nh_map_symbol;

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
    AT(48, uint64_t traits); /* eight bytes, from the enchantment to the erosion */
    AT(49, uint8_t class);
    AT(50, uint8_t letter);
    AT(51, int8_t artifact);
    AT(54, uint8_t knowledge);
    AT(56, uint16_t more_traits);
    AT(60, int32_t monster);
    AT(68, uint32_t eaten);
    AT(72, long age);
    AT(80, long worn);
    AT(88, const char **extra); /* its first member is the object's name */
} nh_object;

typedef union { SIZE(24); AT(0, uint32_t object_id); AT(8, long price); } nh_bill_line;
typedef union {
    SIZE(4936);
    AT(48, int32_t bill_length);
    AT(56, nh_bill_line own_bill[200]);
    AT(4856, nh_bill_line *bill);
} nh_shop;
typedef union { SIZE(56); AT(0, const char *name); AT(24, nh_shop *shop); } nh_monster_extra;

typedef union nh_monster {
    SIZE(144);
    AT(0, union nh_monster *next);
    AT(8, nh_monster_kind *kind);
    AT(16, uint32_t id);
    AT(26, uint8_t level);
    AT(28, nh_coord at);
    AT(30, nh_coord thinks_hero_at);
    AT(40, int32_t hp);
    AT(48, uint32_t disguised_as);
    AT(52, uint8_t disguise);
    AT(53, int8_t tameness);
    AT(60, uint8_t looks);  /* sex, invisibility, hiding */
    AT(65, uint8_t manner); /* peaceful, trapped, leashed, shopkeeper, priest */
    AT(120, long worn);
    AT(136, nh_monster_extra *extra);
} nh_monster;
enum { NH_MONSTER_HIDDEN = 1 << 6, NH_MONSTER_CAN_SEE = 1 << 7 };  /* in `looks` */
enum { NH_MONSTER_CONFUSED = 1 << 0, NH_MONSTER_TRAPPED = 1 << 2, NH_MONSTER_SHOPKEEPER = 1 << 4 }; /* in `manner` */

typedef union nh_trap {
    SIZE(24);
    AT(0, union nh_trap *next);
    AT(8, nh_coord at);
} nh_trap;

typedef union {
    SIZE(2392);
    AT(0, int8_t x);
    AT(1, int8_t y);
    AT(4, int8_t dz);
    AT(10, nh_level_id where);
    AT(24, int32_t level);
    AT(40, char rooms[5]);
    AT(55, char shops[5]);
    AT(76, int32_t nutrition);
    AT(80, uint32_t hunger_state);
    AT(88, nh_property properties[68]);
    AT(1724, uint8_t sickness); /* bit 0: food poisoning, bit 1: illness */
    AT(1752, int32_t own_form);
    AT(1756, int32_t form);
    AT(1760, int32_t form_hp);
    AT(1764, int32_t form_max_hp);
    AT(1796, uint8_t situation);
    AT(1904, int8_t born_blind);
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
} nh_hero;
enum { NH_SWALLOWED = 1, NH_UNDERWATER = 2, NH_HIDING = 4 };

typedef union {
    SIZE(160);
    AT(12, int8_t female);
    AT(28, int8_t show_experience);
    AT(29, int8_t show_score);
    AT(35, int8_t show_time);
    AT(124, int32_t role);
    AT(128, int32_t race);
    AT(132, int32_t gender);
    AT(136, int32_t alignment);
} nh_flags;

typedef union {
    SIZE(392);
    AT(24, int32_t identify_all);
    AT(36, int32_t suppress_price);
    AT(40, int32_t terrain_mode);
    AT(57, int8_t windows_ready);
    AT(115, int8_t status_updates);
    AT(120, long highlight_turns);
    AT(145, int8_t time_changed);
    AT(331, int8_t dark_gray);
    AT(360, uint8_t saved_situation);
} nh_interface_flags;

typedef union {
    SIZE(328);
    AT(24, int32_t glyph_salt);
    AT(59, int8_t status_changed);
    AT(60, int8_t status_erased);
} nh_context;

typedef union {
    SIZE(44);
    AT(0, int32_t game_over);
    AT(8, int32_t hung_up);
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

typedef union { SIZE(216); AT(4, int8_t type); AT(208, nh_monster *resident); } nh_room;
typedef union { SIZE(56); AT(46, int8_t deepest_reached); AT(52, int32_t first_depth); } nh_dungeon;
typedef union { SIZE(288); AT(208, int16_t monster); } nh_role;
typedef union { SIZE(80); AT(72, void *highlight_rules); } nh_status_field;
typedef union { SIZE(40); AT(0, void *stream); } nh_data_file;

typedef union {
    SIZE(56);
    AT(4, nh_level_id rogue);
    AT(8, nh_level_id castle);
    AT(50, nh_level_id fort);
} nh_special_levels;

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
enum { NH_MENU_MARK = 2, NH_MENU_LABEL = 4 }; /* places in an item's text, "a - label" */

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
enum { NH_WINDOW_STOPPED = 1 };
enum { NH_PICK_NONE, NH_PICK_ONE, NH_PICK_ANY };

/* The keys as the options have bound them. Directions go clockwise from west. */
typedef union {
    SIZE(2128);
    AT(8, uint8_t steps[8]);
    AT(24, const char *letter_steps);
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

typedef union { SIZE(24); AT(16, int32_t rows); AT(20, int32_t columns); } nh_terminal_size;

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

/* The exported variables that we touch, as (type, symbol, dimensions). The loader places them in the game's
 * memory in this order. Describing a cell may write to the small ones only. */
#define NH_SMALL_VARIABLES(X)                      \
    X(nh_hero, u, )                                \
    X(nh_flags, flags, )                           \
    X(nh_interface_flags, iflags, )                \
    X(nh_context, context, )                       \
    X(nh_program_state, program_state, )           \
    X(nh_monster, youmonst, )                      \
    X(nh_special_levels, dungeon_topology, )       \
    X(nh_window_procs, windowprocs, )              \
    X(long, moves, )                               \
    X(nh_object *, invent, )                       \
    X(nh_object *, ublindf, )                      \
    X(nh_object *, uarm, )                         \
    X(nh_object *, uarmc, )                        \
    X(nh_object *, uarmh, )                        \
    X(nh_object *, uarmu, )                        \
    X(nh_trap *, ftrap, )                          \
    X(nh_display *, ttyDisplay, )                  \
    X(uint8_t **, viz_array, )                     \
    X(int8_t *, viz_rmin, )                        \
    X(int8_t *, viz_rmax, )                        \
    X(int32_t, WIN_MESSAGE, )                      \
    X(int32_t, WIN_MAP, )                          \
    X(int32_t, n_dgns, )                           \
    X(int32_t, currentgraphics, )                  \
    X(nh_stairs, dnstair, )                        \
    X(nh_stairs, sstairs, )                        \
    X(int8_t, xwaitingforspace, )                  \
    X(int8_t, has_strong_rngseed, )                \
    X(nh_window *, wins, [20])                     \
    X(char, toplines, [300])                       \
    X(nh_role, urole, )                            \
    X(nh_dungeon, dungeons, [16])                  \
    X(nh_terminal_size, tc_gbl_data, )             \
    X(char *, fqn_prefix, [10])                    \
    X(char, plname, [32])                          \
    X(uint8_t, mvitals, [NH_MONSTER_KINDS][3])     \
    X(nh_rng, rnglist, [2])

#define NH_LARGE_VARIABLES(X)                      \
    X(int8_t, lastseentyp, [NH_COLS][NH_ROWS])     \
    X(nh_level, level, )                           \
    X(nh_room, rooms, [82])                        \
    X(nh_monster_kind, mons, [NH_MONSTER_KINDS + 1]) \
    X(nh_object_kind, objects, [NH_OBJECT_KINDS + 1]) \
    X(nh_status_field, blstats, [2][23])           \
    X(nh_key_bindings, Cmd, )                      \
    X(nh_window_procs, tty_procs, )

/* The tables that we read as they are before any game, as (type, symbol, rows). */
#define NH_TABLES(X)                                    \
    X(nh_monster_kind, mons, NH_MONSTER_KINDS + 1)      \
    X(nh_object_kind, objects, NH_OBJECT_KINDS + 1)     \
    X(nh_object_names, obj_descr, NH_OBJECT_KINDS + 1)  \
    X(nh_class_symbol, def_monsyms, NH_MONSTER_CLASSES) \
    X(nh_class_symbol, def_oc_syms, NH_OBJECT_CLASSES)  \
    X(nh_map_symbol, defsyms, NH_MAP_SYMBOLS)

/* The functions that we call, as (result, symbol, parameters). Small integer parameters are passed as int. */
#define NH_FUNCTIONS(X)                                                                   \
    X(int, unixmain, (int, char **))                                                      \
    X(void, choose_windows, (const char *))                                               \
    X(int8_t, read_config_file, (const char *, int))                                      \
    X(int8_t, parseoptions, (char *, int, int))                                           \
    X(void, config_erradd, (const char *))                                                \
    X(nh_data_file *, dlb_fopen, (const char *, const char *))                            \
    X(void, init_random, (void *))                                                        \
    X(int, rn2, (int))                                                                    \
    X(int, rn2_on_display_rng, (int))                                                     \
    X(void, nle_init_lgen_rng, (void))                                                    \
    X(void, nle_swap_to_lgen, (int))                                                      \
    X(void, nle_swap_to_core, (int))                                                      \
    X(void, formatkiller, (char *, unsigned, int, int))                                   \
    X(void, tty_player_selection, (void))                                                 \
    X(void, tty_clear_nhwindow, (int))                                                    \
    X(void, tty_display_nhwindow, (int, int))                                             \
    X(void, tty_destroy_nhwindow, (int))                                                  \
    X(void, tty_curs, (int, int, int))                                                    \
    X(void, tty_putstr, (int, int, const char *))                                         \
    X(void, tty_print_glyph, (int, int, int, int, int))                                   \
    X(int8_t, tty_yn_function, (const char *, const char *, int))                         \
    X(void, tty_getlin, (const char *, char *))                                           \
    X(int, tty_get_ext_cmd, (void))                                                       \
    X(void, xwaitforspace, (const char *))                                                \
    X(nh_object *, getobj, (const char *, const char *))                                  \
    X(int, getdir, (const char *))                                                        \
    X(int, getpos, (nh_coord *, int, const char *))                                       \
    X(void, tty_status_enablefield, (int, const char *, const char *, int))               \
    X(void, tty_status_update, (int, void *, int, int, int, unsigned long *))             \
    X(int8_t, genl_message_menu, (int, int, const char *))                                \
    X(void, cmov, (int, int))                                                             \
    X(int, mapglyph, (int, int *, int *, unsigned *, int, int, unsigned))                 \
    X(int, do_screen_description, (nh_coord, int, int, char *, const char **, void *))    \
    X(char *, doname, (nh_object *))                                                      \
    X(int8_t, acurr, (int))                                                               \
    X(int8_t, acurrstr, (void))                                                           \
    X(long, botl_score, (void))                                                           \
    X(long, money_cnt, (nh_object *))                                                     \
    X(int, near_capacity, (void))                                                         \
    X(const char *, rank_of, (int, int, int))                                             \
    X(int, describe_level, (char *))                                                      \
    X(void, bot, (void))                                                                  \
    X(void, timebot, (void))                                                              \
    X(void, newsym, (int, int))                                                           \
    X(void, newsym_force, (int, int))                                                     \
    X(void, show_glyph, (int, int, int))                                                  \
    X(void, clear_glyph_buffer, (void))                                                   \
    X(void, row_refresh, (int, int, int))                                                 \
    X(void, flush_screen, (int))                                                          \
    X(int, glyph_at, (int, int))                                                          \
    X(int, strncmpi, (const char *, const char *, int))                                   \
    X(int, mfndpos, (nh_monster *, nh_coord *, long *, long))                             \
    X(int8_t, onscary, (int, int, nh_monster *))                                          \
    X(int8_t, bad_rock, (const nh_monster_kind *, int, int))                              \
    X(int, cant_squeeze_thru, (nh_monster *))                                             \
    X(void *, create_region, (void *, int))                                               \
    X(void, alter_cost, (nh_object *, long))                                              \
    X(int8_t, tended_shop, (nh_room *))                                                   \
    X(void, vision_recalc, (int))                                                         \
    X(void, recalc_mapseen, (void))                                                       \
    X(void, init_mapseen, (nh_level_id *))                                                \
    X(void, forget_mapseen, (int))                                                        \
    X(void, remdun_mapseen, (int))

typedef int8_t nh_can_reach_function(nh_monster *, int, int, int, int);

#define X(result, name, parameters) typedef result nh_##name##_function parameters;
NH_FUNCTIONS(X)
#undef X

enum {
#define X(result, name, parameters) NH_FUNCTION_##name,
    NH_FUNCTIONS(X)
#undef X
    NH_FUNCTION_COUNT
};
