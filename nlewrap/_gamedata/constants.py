"""The numbers that give observations their meaning, under the names they have in `nle.nethack`."""

import enum as _enum

from nlewrap._util.pickling import stored_as

# The dungeon level, the terminal and one tile.
ROWNO, COLNO = 21, 80
NLE_TERM_LI, NLE_TERM_CO = 24, 80
TILE_X, TILE_Y, TILE_Z = 16, 16, 3

NLE_BLSTATS_SIZE = 27
NLE_INTERNAL_SIZE = 9
NLE_INVENTORY_SIZE = 55
NLE_INVENTORY_STR_LENGTH = 80
NLE_MESSAGE_SIZE = 256
NLE_MISC_SIZE = 3
NLE_PROGRAM_STATE_SIZE = 6
NLE_SCREEN_DESCRIPTION_LENGTH = 80

DUNGEON_SHAPE = (ROWNO, COLNO - 1)  # The game never uses column 0.
TERMINAL_SHAPE = (NLE_TERM_LI, NLE_TERM_CO)
SCREEN_DESCRIPTIONS_SHAPE = (*DUNGEON_SHAPE, NLE_SCREEN_DESCRIPTION_LENGTH)
BLSTATS_SHAPE = (NLE_BLSTATS_SIZE,)
INTERNAL_SHAPE = (NLE_INTERNAL_SIZE,)
INV_SIZE = (NLE_INVENTORY_SIZE,)
INV_STRS_SHAPE = (*INV_SIZE, NLE_INVENTORY_STR_LENGTH)
MESSAGE_SHAPE = (NLE_MESSAGE_SIZE,)
MISC_SHAPE = (NLE_MISC_SIZE,)
PROGRAM_STATE_SHAPE = (NLE_PROGRAM_STATE_SIZE,)
TILE_SHAPE = (TILE_Y, TILE_X, TILE_Z)
TILE_RENDER_SHAPE = (ROWNO * TILE_Y, (COLNO - 1) * TILE_X, TILE_Z)

TTYREC_VERSION = 3

# Indices into `blstats`.
NLE_BL_X = 0
NLE_BL_Y = 1
NLE_BL_STR25 = 2  # Strength, from 3 to 25.
NLE_BL_STR125 = 3  # Strength with the 18/xx steps, from 3 to 125.
NLE_BL_DEX = 4
NLE_BL_CON = 5
NLE_BL_INT = 6
NLE_BL_WIS = 7
NLE_BL_CHA = 8
NLE_BL_SCORE = 9
NLE_BL_HP = 10
NLE_BL_HPMAX = 11
NLE_BL_DEPTH = 12
NLE_BL_GOLD = 13
NLE_BL_ENE = 14
NLE_BL_ENEMAX = 15
NLE_BL_AC = 16
NLE_BL_HD = 17  # Hit dice while polymorphed.
NLE_BL_XP = 18  # Experience level.
NLE_BL_EXP = 19  # Experience points.
NLE_BL_TIME = 20
NLE_BL_HUNGER = 21
NLE_BL_CAP = 22  # Encumbrance.
NLE_BL_DNUM = 23  # Dungeon branch.
NLE_BL_DLEVEL = 24  # Level within the branch.
NLE_BL_CONDITION = 25
NLE_BL_ALIGN = 26

# Bits of `blstats[NLE_BL_CONDITION]`, and how many there are.
BL_MASK_STONE = 1 << 0
BL_MASK_SLIME = 1 << 1
BL_MASK_STRNGL = 1 << 2
BL_MASK_FOODPOIS = 1 << 3
BL_MASK_TERMILL = 1 << 4
BL_MASK_BLIND = 1 << 5
BL_MASK_DEAF = 1 << 6
BL_MASK_STUN = 1 << 7
BL_MASK_CONF = 1 << 8
BL_MASK_HALLU = 1 << 9
BL_MASK_LEV = 1 << 10
BL_MASK_FLY = 1 << 11
BL_MASK_RIDE = 1 << 12
BL_MASK_BITS = 13

# Bits of `specials`.
MG_CORPSE = 1 << 0
MG_INVIS = 1 << 1
MG_DETECT = 1 << 2
MG_PET = 1 << 3
MG_RIDDEN = 1 << 4
MG_STATUE = 1 << 5
MG_OBJPILE = 1 << 6
MG_BW_LAVA = 1 << 7

# Values of `inv_oclasses`. An empty slot holds MAXOCLASSES.
RANDOM_CLASS = 0
ILLOBJ_CLASS = 1
WEAPON_CLASS = 2
ARMOR_CLASS = 3
RING_CLASS = 4
AMULET_CLASS = 5
TOOL_CLASS = 6
FOOD_CLASS = 7
POTION_CLASS = 8
SCROLL_CLASS = 9
SPBOOK_CLASS = 10
WAND_CLASS = 11
COIN_CLASS = 12
GEM_CLASS = 13
ROCK_CLASS = 14
BALL_CLASS = 15
CHAIN_CLASS = 16
VENOM_CLASS = 17
MAXOCLASSES = 18

# Kinds of window, and how many may be open.
NHW_MESSAGE, NHW_STATUS, NHW_MAP, NHW_MENU, NHW_TEXT = range(1, 6)
MAXWIN = 20

NUMMONS = 381  # Species.
MAXMCLASSES = 61  # Monster classes.
NUM_OBJECTS = 453  # Object types.
MAXPCHARS = 96  # Map symbols, those of explosions included.
MAXEXPCHARS = 9  # Cells of one explosion.
EXPL_MAX = 7  # Kinds of explosion.
NUM_ZAP = 8  # Kinds of ray.
WARNCOUNT = 6  # Warning levels.

# Each kind of glyph takes one range, which starts at its offset and ends at the next.
GLYPH_MON_OFF = 0
GLYPH_PET_OFF = 381
GLYPH_INVIS_OFF = GLYPH_INVISIBLE = 762
GLYPH_DETECT_OFF = 763
GLYPH_BODY_OFF = 1144
GLYPH_RIDDEN_OFF = 1525
GLYPH_OBJ_OFF = 1906
GLYPH_CMAP_OFF = 2359
GLYPH_EXPLODE_OFF = 2446
GLYPH_ZAP_OFF = 2509
GLYPH_SWALLOW_OFF = 2541
GLYPH_WARNING_OFF = 5589
GLYPH_STATUE_OFF = 5595
MAX_GLYPH = NO_GLYPH = 5976


@stored_as("nlewrap.nethack")
class game_end_types(_enum.IntEnum):
    """How a game ended. Each member is also a name in this module."""

    DIED = 0
    CHOKING = 1
    POISONING = 2
    STARVING = 3
    DROWNING = 4
    BURNING = 5
    DISSOLVED = 6
    CRUSHING = 7
    STONING = 8
    TURNED_SLIME = 9
    GENOCIDED = 10
    PANICKED = 11
    TRICKED = 12
    QUIT = 13
    ESCAPED = 14
    ASCENDED = 15

    def __str__(self) -> str:
        return f"game_end_types.{self.name}"


DIED = game_end_types.DIED
CHOKING = game_end_types.CHOKING
POISONING = game_end_types.POISONING
STARVING = game_end_types.STARVING
DROWNING = game_end_types.DROWNING
BURNING = game_end_types.BURNING
DISSOLVED = game_end_types.DISSOLVED
CRUSHING = game_end_types.CRUSHING
STONING = game_end_types.STONING
TURNED_SLIME = game_end_types.TURNED_SLIME
GENOCIDED = game_end_types.GENOCIDED
PANICKED = game_end_types.PANICKED
TRICKED = game_end_types.TRICKED
QUIT = game_end_types.QUIT
ESCAPED = game_end_types.ESCAPED
ASCENDED = game_end_types.ASCENDED
