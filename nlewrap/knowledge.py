"""The codes and the columns of the arrays that hold what the player knows.

A column that is not described is 1 or 0, for yes or no. Whatever the player doesn't know is 0, but for `Item.KIND`.
"""

from __future__ import annotations

from enum import IntEnum, auto
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlewrap._native import ffi, lib

__all__ = ["Hero", "Item", "Monster", "Skill", "Spell", "Terrain", "Training", "tokens"]


class _FromZero(IntEnum):
    """Numbers its members in order. A test checks each against the native core's."""

    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list[Any]) -> int:
        return count


class Terrain(_FromZero):
    """The codes of `terrain`. Those from `TRAP` on are traps."""

    UNSEEN = auto()
    ROCK = auto()  # seen to be solid
    WALL = auto()
    FLOOR = auto()
    CORRIDOR = auto()
    DOORWAY = auto()  # with no door, or a broken one
    OPEN_DOOR = auto()
    CLOSED_DOOR = auto()
    STAIRS_UP = auto()
    STAIRS_DOWN = auto()
    LADDER_UP = auto()
    LADDER_DOWN = auto()
    ALTAR = auto()
    GRAVE = auto()
    THRONE = auto()
    SINK = auto()
    FOUNTAIN = auto()
    WATER = auto()
    ICE = auto()
    LAVA = auto()
    IRON_BARS = auto()
    TREE = auto()
    LOWERED_DRAWBRIDGE = auto()
    RAISED_DRAWBRIDGE = auto()
    AIR = auto()
    CLOUD = auto()
    TRAP = auto()  # of a kind that the player can't tell
    ARROW_TRAP = auto()
    DART_TRAP = auto()
    FALLING_ROCK_TRAP = auto()
    SQUEAKY_BOARD = auto()
    BEAR_TRAP = auto()
    LAND_MINE = auto()
    ROLLING_BOULDER_TRAP = auto()
    SLEEPING_GAS_TRAP = auto()
    RUST_TRAP = auto()
    FIRE_TRAP = auto()
    PIT = auto()
    SPIKED_PIT = auto()
    HOLE = auto()
    TRAP_DOOR = auto()
    TELEPORTATION_TRAP = auto()
    LEVEL_TELEPORTER = auto()
    MAGIC_PORTAL = auto()
    WEB = auto()
    STATUE_TRAP = auto()
    MAGIC_TRAP = auto()
    ANTI_MAGIC_FIELD = auto()
    POLYMORPH_TRAP = auto()
    VIBRATING_SQUARE = auto()


class Item(_FromZero):
    """The columns of `inventory`, `underfoot`, `objects` and `options`."""

    PRESENT = auto()
    CLASS = auto()  # such as `nethack.WEAPON_CLASS`
    APPEARANCE = auto()  # the first row of `nethack.objdescr` that looks the same. 0 for "a potion", seen from afar
    KIND = auto()  # the row of `nethack.objclass`, or -1 until the player knows it
    COUNT = auto()  # up to 32,767. 0 for "some", seen from afar
    BLESSED = auto()
    UNCURSED = auto()
    CURSED = auto()
    ENCHANTMENT_KNOWN = auto()
    ENCHANTMENT = auto()
    WORN = auto()
    WIELDED = auto()
    ALTERNATE = auto()  # the second weapon, whether or not it is wielded
    QUIVERED = auto()
    CHARGES_KNOWN = auto()
    CHARGES = auto()  # -1 once it is cancelled
    RECHARGES = auto()  # how often it has been
    EROSION = auto()  # rusty or burnt, from 1 to 3
    CORROSION = auto()  # corroded or rotted, from 1 to 3
    ERODEPROOF = auto()
    GREASED = auto()
    POISONED = auto()
    LIT = auto()
    PARTLY_USED = auto()  # or partly eaten, or diluted
    SPECIES_KNOWN = auto()
    SPECIES = auto()  # of a corpse, statue, figurine, tin or egg: the row of `nethack.permonst`
    ARTIFACT = auto()  # which one its name makes it, from 1 for Excalibur
    CONTENTS_KNOWN = auto()
    CONTENTS = auto()  # how many stacks it holds, up to 255. A tin with 1 and no species is of spinach
    LOCK_KNOWN = auto()
    LOCKED = auto()
    UNPAID = auto()
    PRICE = auto()  # of the whole stack, up to 32,767. `objects` has none
    X = auto()  # 0 in `inventory`, as are the next two
    Y = auto()
    PILE = auto()  # whether its cell has other objects too
    CHOSEN = auto()  # only in `options`: whether the row is ticked
    WORD_1 = auto()  # only in `options`: the first tokens of a row that is no object
    WORD_2 = auto()
    WORD_3 = auto()
    WORD_4 = auto()
    WORD_5 = auto()
    WORD_6 = auto()


class Monster(_FromZero):
    """The columns of `monsters`."""

    PRESENT = auto()
    X = auto()
    Y = auto()
    DISTANCE = auto()  # in moves, if nothing were in the way
    SPECIES_KNOWN = auto()
    SPECIES = auto()  # the row of `nethack.permonst` that the map shows
    TAME = auto()
    PEACEFUL = auto()  # which the tame are too
    IN_SIGHT = auto()  # whether its cell is. Otherwise it is sensed, or remembered
    INVISIBLE = auto()  # though the hero sees or senses it
    LEASHED = auto()
    HOLDING = auto()  # it holds the hero, or the hero holds it
    TRAPPED = auto()
    REMEMBERED = auto()  # only the `I` that marks an unseen monster
    WARNING = auto()  # only a warning, of this level


class Spell(_FromZero):
    """The columns of `spells`."""

    PRESENT = auto()
    KIND = auto()  # its book's row of `nethack.objclass`
    LEVEL = auto()  # it costs five times this in energy
    SCHOOL = auto()  # a `Skill`
    FAILURE = auto()  # in percent
    RETENTION = auto()  # in percent: the top of the range that the menu shows. 0 once it is forgotten


class Skill(_FromZero):
    """The rows of `skills`."""

    NONE = auto()
    DAGGER = auto()
    KNIFE = auto()
    AXE = auto()
    PICK_AXE = auto()
    SHORT_SWORD = auto()
    BROADSWORD = auto()
    LONG_SWORD = auto()
    TWO_HANDED_SWORD = auto()
    SCIMITAR = auto()
    SABER = auto()
    CLUB = auto()
    MACE = auto()
    MORNING_STAR = auto()
    FLAIL = auto()
    HAMMER = auto()
    QUARTERSTAFF = auto()
    POLEARMS = auto()
    SPEAR = auto()
    TRIDENT = auto()
    LANCE = auto()
    BOW = auto()
    SLING = auto()
    CROSSBOW = auto()
    DART = auto()
    SHURIKEN = auto()
    BOOMERANG = auto()
    WHIP = auto()
    UNICORN_HORN = auto()
    ATTACK_SPELLS = auto()
    HEALING_SPELLS = auto()
    DIVINATION_SPELLS = auto()
    ENCHANTMENT_SPELLS = auto()
    CLERICAL_SPELLS = auto()
    ESCAPE_SPELLS = auto()
    MATTER_SPELLS = auto()
    BARE_HANDED_COMBAT = auto()  # or martial arts
    TWO_WEAPON_COMBAT = auto()
    RIDING = auto()


class Training(_FromZero):
    """The columns of `skills`."""

    LEVEL = auto()  # 0 if restricted, then unskilled, basic, skilled, expert, master and grand master
    CAN_ADVANCE = auto()
    NEEDS_EXPERIENCE = auto()  # it has the practice to advance, and the hero lacks the slots
    PEAKED = auto()  # it has the practice, and can go no higher


class Hero(_FromZero):
    """The entries of `hero`."""

    ROLE = auto()  # arc, bar, cav, hea, kni, mon, pri, rog, ran, sam, tou, val, wiz
    RACE = auto()  # human, elf, dwarf, gnome, orc
    GENDER = auto()  # male, female
    ALIGNMENT = auto()  # lawful, neutral, chaotic
    X = auto()
    Y = auto()
    FORM = auto()  # the row of `nethack.permonst`: the role's own, unless polymorphed
    POLYMORPHED = auto()
    IN_SHOP = auto()
    ENGULFED = auto()
    ENGULFER = auto()  # its species
    HELD = auto()  # by a monster, or holding one
    TRAPPED = auto()
    UNDERWATER = auto()
    RIDING = auto()
    PUNISHED = auto()
    TWO_WEAPONS = auto()
    WOUNDED_LEGS = auto()
    SLIPPERY = auto()  # of fingers
    ON_ENGRAVING = auto()
    ON_ELBERETH = auto()  # the engraving reads just that
    PRAYERS = auto()  # how many so far, up to 255
    LAST_PRAYER = auto()  # its turn, or 0


def tokens(text: str | bytes) -> NDArray[np.int16]:
    """Returns what `message_tokens` holds for this text: an id for each of its first 32 words, then zeros.

    A word is a run of ASCII letters and digits, in either case. Its id is from 1 to 4,095, and never changes.
    """
    if not isinstance(text, (str, bytes)):
        raise TypeError(f"text must be a str or bytes, not {type(text).__name__}")
    encoded = text.encode("ascii", "replace") if isinstance(text, str) else text
    ids = np.empty(lib.NW_MESSAGE_TOKENS, np.int16)
    lib.nw_tokens(encoded, len(encoded), ffi.from_buffer("int16_t[]", ids), len(ids))
    return ids
