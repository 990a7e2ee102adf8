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
    NH_ARTIFACTS = 33,
    NH_SKILLS = 39, /* the first is none */
    NH_SPELL_SLOTS = 45,
};

enum {
    NH_GLYPH_PET = 381,
    NH_GLYPH_INVISIBLE = 762,
    NH_GLYPH_DETECTED = 763,
    NH_GLYPH_BODY = 1144,
    NH_GLYPH_RIDDEN = 1525,
    NH_GLYPH_OBJECT = 1906,
    NH_GLYPH_TERRAIN = 2359,
    NH_GLYPH_STONE = NH_GLYPH_TERRAIN,
    NH_GLYPH_DOORWAY = NH_GLYPH_TERRAIN + 12,
    NH_GLYPH_IRON_BARS = NH_GLYPH_TERRAIN + 17,
    NH_GLYPH_TREE = NH_GLYPH_TERRAIN + 18,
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
    NH_CRYSKNIFE = 26,
    NH_DUNCE_CAP = 76,
    NH_HELM_OF_BRILLIANCE = 79,
    NH_T_SHIRT = 116,
    NH_ROBE = 122,
    NH_APRON = 123,
    NH_SMALL_SHIELD = 129,
    NH_ELVEN_SHIELD = 130,
    NH_ORCISH_SHIELD = 132,
    NH_SHIELD_OF_REFLECTION = 135,
    NH_JUMPING_BOOTS = 145,
    NH_FAKE_AMULET = 187,
    NH_REAL_AMULET = 188,
    NH_LARGE_BOX = 189,
    NH_CHEST = 190,
    NH_BAG_OF_TRICKS = 195,
    NH_CREDIT_CARD = 198,
    NH_TALLOW_CANDLE = 199,
    NH_WAX_CANDLE = 200,
    NH_BRASS_LANTERN = 201,
    NH_MAGIC_LAMP = 203,
    NH_CRYSTAL_BALL = 206,
    NH_LENSES = 207,
    NH_TOWEL = 209,
    NH_LEASH = 211,
    NH_CAN_OF_GREASE = 215,
    NH_FIGURINE = 216,
    NH_MAGIC_MARKER = 217,
    NH_TOOLED_HORN = 224,
    NH_HORN_OF_PLENTY = 227,
    NH_CORPSE = 240,
    NH_EGG = 241,
    NH_MEAT_RING = 245,
    NH_EUCALYPTUS_LEAF = 251,
    NH_SLIME_MOLD = 260,
    NH_CREAM_PIE = 262,
    NH_CANDY_BAR = 263,
    NH_FORTUNE_COOKIE = 264,
    NH_TIN = 271,
    NH_OIL = 296,
    NH_SPELL_OF_HEALING = 348,
    NH_SPELL_OF_CURE_BLINDNESS = 352,
    NH_SPELL_OF_CURE_SICKNESS = 360,
    NH_SPELL_OF_EXTRA_HEALING = 365,
    NH_SPELL_OF_RESTORE_ABILITY = 366,
    NH_SPELL_OF_REMOVE_CURSE = 369,
    NH_SPELL_OF_TURN_UNDEAD = 372,
    NH_SPELL_OF_TELEPORT_AWAY = 374,
    NH_SPELL_OF_JUMPING = 378,
    NH_LAST_SPELL = 379,
    NH_NOVEL = 381,
    NH_LUCKSTONE = 442,
    NH_FLINT = 445,
    NH_STATUE = 448,
    NH_EYES_OF_THE_OVERWORLD = 26
};
enum {
    NH_WEAPON_CLASS = 2,
    NH_ARMOR_CLASS,
    NH_RING_CLASS,
    NH_AMULET_CLASS,
    NH_TOOL_CLASS,
    NH_FOOD_CLASS,
    NH_POTION_CLASS,
    NH_SCROLL_CLASS,
    NH_SPELLBOOK_CLASS,
    NH_WAND_CLASS,
    NH_COIN_CLASS,
    NH_GEM_CLASS,
    NH_ROCK_CLASS,
    NH_BALL_CLASS,
    NH_CHAIN_CLASS,
    NH_VENOM_CLASS
};
/* Among the classes that a question for an item takes. */
enum { NH_ALL_CLASSES = 20, NH_NO_ITEM = 21 };
/* Materials. Those from wax to wood burn, and those from iron to mithril are metals. */
enum { NH_WAX = 2, NH_WOOD = 8, NH_IRON = 11, NH_COPPER = 13, NH_MITHRIL = 17, NH_PLASTIC = 18 };
/* Skills. Ammunition and missiles have theirs negated. */
enum {
    NH_AXE_SKILL = 3,
    NH_PICK_AXE_SKILL = 4,
    NH_POLEARMS_SKILL = 17,
    NH_LANCE_SKILL = 20,
    NH_BOW_SKILL = 21,
    NH_SHURIKEN_SKILL = 25,
    NH_WHIP_SKILL = 27,
    NH_FIRST_SCHOOL = 29,
    NH_LAST_SCHOOL = 35,
    NH_TWO_WEAPONS_SKILL = 37,
    NH_RIDING_SKILL = 38
};
/* A skill's levels. */
enum { NH_RESTRICTED, NH_UNSKILLED, NH_BASIC, NH_SKILLED, NH_EXPERT, NH_MASTER, NH_GRAND_MASTER };
enum { NH_MOST_ADVANCES = 60 };
/* The turns for which a spell is remembered. */
enum { NH_SPELL_MEMORY = 20000 };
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
    NH_DRAWBRIDGE_WALL = 12,
    NH_TREE = 13,
    NH_SECRET_DOOR = 14,
    NH_SECRET_CORRIDOR = 15,
    NH_POOL = 16,
    NH_RAISED_DRAWBRIDGE = 19,
    NH_LAVA = 20,
    NH_IRON_BARS = 21,
    NH_DOOR = 22,
    NH_CORRIDOR = 23,
    NH_FLOOR = 24,
    NH_STAIRS = 25,
    NH_LADDER = 26,
    NH_FOUNTAIN = 27,
    NH_THRONE = 28,
    NH_SINK = 29,
    NH_GRAVE = 30,
    NH_ALTAR = 31,
    NH_ICE = 32,
    NH_LOWERED_DRAWBRIDGE = 33,
    NH_AIR = 34,
    NH_CLOUD = 35,
};
enum { NH_CELL_TYPE_BITS = 0x3f };
/* The part of a cell's `flags` that is not about light or direction. */
enum { NH_CELL_FLAG_BITS = 0x1f };
enum { NH_CELL_LIT = 1 << 6, NH_CELL_WAS_LIT = 1 << 7 };
/* A door's flags: closed or locked; any but broken. */
enum { NH_DOOR_CLOSED = 4, NH_DOOR_LOCKED = 8, NH_DOOR_SHUT = 4 | 8, NH_DOOR_FRAMED = 30 };
enum { NH_DOOR_BROKEN = 1, NH_DOOR_OPEN = 2 };
/* The flags of stairs and ladders, and of a drawbridge. One with none of these is over water. */
enum { NH_LEADS_DOWN = 2, NH_OVER_LAVA = 4, NH_OVER_ICE = 8, NH_OVER_FLOOR = 16 };
/* Kinds of trap, which count from 1. */
enum { NH_BEAR_TRAP = 5, NH_PIT = 11, NH_SPIKED_PIT = 12, NH_WEB = 18 };
/* A level's features. */
enum { NH_HAS_TEMPLE = 1 << 7, NH_IS_REMEMBERED = 1 << 12, NH_IS_SOKOBAN = 1 << 15 };
enum {
    NH_GARLIC = 259,
    NH_SCARE_MONSTER = 301,
    NH_BOULDER = 447,
    NH_CHICKATRICE = 9,
    NH_COCKATRICE = 10,
    NH_PURPLE_WORM = 114,
    NH_GRID_BUG = 115,
    NH_SHOPKEEPER = 267,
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
    NH_TAKES_NOTHING = 0x800,
    NH_EYELESS = 0x1000,
    NH_HANDLESS = 0x2000,
    NH_SLITHERS = 0x80000,
    NH_UNSOLID = 0x100000
};
/* In its `size`. */
enum { NH_TINY = 0, NH_LARGE = 3 };
/* In its `flags3`. */
enum { NH_DISPLACES = 0x400 };
enum {
    NH_DISGUISE_KIND = 7,
    NH_DISGUISED_AS_FURNITURE = 1,
    NH_DISGUISED_AS_OBJECT = 2,
    NH_DISGUISE_SEEN = 8
};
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
/* Degrees of burden, and of hunger. */
enum { NH_STRESSED = 2, NH_OVERTAXED = 4, NH_NOT_HUNGRY = 1 };
enum { NH_PLACE_NAME_SIZE = 32 };
/* The roles, in the order of `flags.role`. */
enum { NH_KNIGHT = 4, NH_PRIEST = 6, NH_WIZARD = 12, NH_ROLES = 13, NH_RACES = 5 };
enum { NH_STR, NH_INT, NH_WIS, NH_DEX, NH_CON, NH_CHA };

enum {
    NH_RESISTS_STONING = 8,
    NH_STUNNED = 13,
    NH_CONFUSED = 14,
    NH_BLINDED = 15,
    NH_DEAF = 16,
    NH_SICK = 17,
    NH_STONED = 18,
    NH_STRANGLED = 19,
    NH_SLIPPERY = 21,
    NH_SLIMED = 22,
    NH_HALLUCINATING = 23,
    NH_RESISTS_HALLUCINATION = 24,
    NH_WOUNDED_LEGS = 26,
    NH_SEES_INVISIBLE = 29,
    NH_TELEPATHIC = 30,
    NH_WARNED_OF_MONSTERS = 32,
    NH_INFRAVISION = 36,
    NH_DETECTS_MONSTERS = 37,
    NH_INVISIBLE = 39,
    NH_LEVITATING = 47,
    NH_FLYING = 48,
};
