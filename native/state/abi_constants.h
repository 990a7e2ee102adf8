/* The engine's constants. Include abi.h. */
#pragma once

enum {
    NH_COLS = 80, /* column 0 is never shown */
    NH_ROWS = 21,
    NH_MONSTER_KINDS = 381,
    NH_OBJECT_KINDS = 453,
    NH_OBJECT_CLASSES = 18,
    NH_MONSTER_CLASSES = 61,
    NH_MAP_SYMBOLS = 96,
    NH_SYMBOLS = 185, /* the map's, then the classes of objects and monsters, and ten more */
    NH_MENU_ALIASES = 32,
    NH_LINE_SIZE = 256,
};

enum {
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
};

enum {
    NH_LENSES = 207,
    NH_LEASH = 211,
    NH_FIGURINE = 216,
    NH_CORPSE = 240,
    NH_SLIME_MOLD = 260,
    NH_NOVEL = 381,
    NH_STATUE = 448,
    NH_EYES_OF_THE_OVERWORLD = 26
};
enum { NH_TOOL_CLASS = 6 };
/* The turns that a new wax candle burns for. One with fewer left is "partly used". */
enum { NH_LONGEST_CANDLE = 400 };
/* The main dungeon's levels down to this one are described alike in every game. Which of the others
 * are special differs. */
enum { NH_LAST_PLAIN_LEVEL = 10 };
/* Distances, squared. */
enum { NH_ADJACENT = 2, NH_TELEPATHY_RANGE = 64 };
/* In a property's `extrinsic`. It marks monster detection that is showing its map. */
enum { NH_SPECIAL_SOURCE = 0x20000000 };
/* A cell's type; those before NH_POOL are rock. */
enum {
    NH_POOL = 16,
    NH_RAISED_DRAWBRIDGE = 19,
    NH_LAVA = 20,
    NH_IRON_BARS = 21,
    NH_DOOR = 22,
    NH_STAIRS = 25,
    NH_ALTAR = 31,
    NH_ICE = 32,
    NH_LOWERED_DRAWBRIDGE = 33,
};
enum { NH_CELL_TYPE_BITS = 0x3f };
/* The part of a cell's `flags` that is not about light or direction. */
enum { NH_CELL_FLAG_BITS = 0x1f };
enum { NH_CELL_LIT = 1 << 6, NH_CELL_WAS_LIT = 1 << 7 };
/* A door's flags: closed or locked; any but broken. */
enum { NH_DOOR_CLOSED = 4, NH_DOOR_LOCKED = 8, NH_DOOR_SHUT = 4 | 8, NH_DOOR_FRAMED = 30 };
/* A level's features. */
enum { NH_HAS_TEMPLE = 1 << 7, NH_IS_SOKOBAN = 1 << 15 };
enum {
    NH_GARLIC = 259,
    NH_SCARE_MONSTER = 301,
    NH_BOULDER = 447,
    NH_PURPLE_WORM = 114,
    NH_GRID_BUG = 115,
    NH_EEL_SYMBOL = 57
};
/* In a move. */
enum {
    NH_MAY_DISPLACE = 0x1000,
    NH_MAY_ATTACK_HERO = 0x40000,
    NH_MAY_ATTACK_MONSTERS = 0x80000,
    NH_AVOIDS_HEROS_LINE = 0x200000,
    NH_MAY_OPEN_DOORS = 0x400000,
    NH_MAY_UNLOCK_DOORS = 0x800000,
    NH_MAY_BREAK_DOORS = 0x1000000,
    NH_MAY_PASS_WALLS = 0x4000000,
    NH_MAY_DIG = 0x8000000,
};
/* A room's type. */
enum { NH_TEMPLE = 10, NH_FIRST_SHOP = 14 };
enum { NH_FIRST_ROOM_NUMBER = 3, NH_ROOM_NUMBER_BITS = 0x3f };
enum { NH_BLACK = 0, NH_BLUE = 4, NH_GRAY = 7, NH_BRIGHT = 8 };
enum { NH_IN_SIGHT = 2 };
enum { NH_TRAPPED_IN_PIT = 1 };
/* How a game ended. */
enum { NH_ASCENDED = 15 };
/* A monster kind's flags. */
enum {
    NH_FLIES = 0x1,
    NH_FLOWS = 0x4,
    NH_WALKS_THROUGH_WALLS = 0x8,
    NH_TUNNELS = 0x20,
    NH_EYELESS = 0x1000
};
/* In its `flags3`. */
enum { NH_DISPLACES = 0x400 };
enum { NH_DISGUISE_KIND = 7, NH_DISGUISED_AS_FURNITURE = 1 };
enum {
    NH_STATUS_RESET = -2,
    NH_STATUS_FLUSH = -1,
    NH_STATUS_LEVEL = 13,
    NH_STATUS_TIME = 16,
    NH_STATUS_CONDITION = 22
};
/* The bits of the status line's conditions. */
enum {
    NH_SHOWS_STONED,
    NH_SHOWS_SLIMED,
    NH_SHOWS_STRANGLED,
    NH_SHOWS_FOOD_POISONING,
    NH_SHOWS_ILLNESS,
    NH_SHOWS_BLIND,
    NH_SHOWS_DEAF,
    NH_SHOWS_STUNNED,
    NH_SHOWS_CONFUSED,
    NH_SHOWS_HALLUCINATING,
    NH_SHOWS_LEVITATING,
    NH_SHOWS_FLYING,
    NH_SHOWS_RIDING
};
enum { NH_PLACE_NAME_SIZE = 32 };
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
