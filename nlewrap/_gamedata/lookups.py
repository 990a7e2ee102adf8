"""What `nlewrap.nethack` has beyond NLE's names: facts about kinds of object, and names for the map's symbols."""

from __future__ import annotations

import enum
import functools
import operator
from typing import NamedTuple, SupportsIndex

from nlewrap._gamedata import constants as c
from nlewrap._gamedata.tables import OBJ_NAME, objclass
from nlewrap._native import lib
from nlewrap._util.pickling import stored_as

# The map's symbols, as `glyph_to_cmap` gives them, under NetHack's names.
S_stone, S_vwall, S_hwall, S_tlcorn, S_trcorn, S_blcorn, S_brcorn = range(7)
S_crwall, S_tuwall, S_tdwall, S_tlwall, S_trwall = range(7, 12)
S_ndoor, S_vodoor, S_hodoor, S_vcdoor, S_hcdoor, S_bars, S_tree = range(12, 19)
S_room, S_darkroom, S_corr, S_litcorr, S_upstair, S_dnstair, S_upladder, S_dnladder = range(19, 27)
S_altar, S_grave, S_throne, S_sink, S_fountain, S_pool, S_ice, S_lava = range(27, 35)
S_vodbridge, S_hodbridge, S_vcdbridge, S_hcdbridge, S_air, S_cloud, S_water = range(35, 42)
S_arrow_trap, S_dart_trap, S_falling_rock_trap, S_squeaky_board, S_bear_trap, S_land_mine = range(42, 48)
S_rolling_boulder_trap, S_sleeping_gas_trap, S_rust_trap, S_fire_trap, S_pit, S_spiked_pit = range(48, 54)
S_hole, S_trap_door, S_teleportation_trap, S_level_teleporter, S_magic_portal, S_web = range(54, 60)
S_statue_trap, S_magic_trap, S_anti_magic_trap, S_polymorph_trap, S_vibrating_square = range(60, 65)
S_vbeam, S_hbeam, S_lslant, S_rslant, S_digbeam, S_flashbeam, S_boomleft, S_boomright = range(65, 73)
S_ss1, S_ss2, S_ss3, S_ss4, S_poisoncloud, S_goodpos = range(73, 79)
S_sw_tl, S_sw_tc, S_sw_tr, S_sw_ml, S_sw_mr, S_sw_bl, S_sw_bc, S_sw_br = range(79, 87)
S_explode1, S_explode2, S_explode3, S_explode4, S_explode5 = range(87, 92)
S_explode6, S_explode7, S_explode8, S_explode9 = range(92, 96)


@stored_as("nlewrap.nethack")
class ArmorSlot(enum.IntEnum):
    """Where a piece of armor is worn."""

    SUIT = 0
    SHIELD = 1
    HELMET = 2
    GLOVES = 3
    BOOTS = 4
    CLOAK = 5
    SHIRT = 6


@stored_as("nlewrap.nethack")
class ObjectFacts(NamedTuple):
    """What is the same for every object of a kind. A number that does not apply to it is 0.

    Attributes:
        name: None for a row that only holds a spare appearance.
        armor_class: By how much it improves the wearer's, before any enchantment.
        armor_slot: None if it is no armor.
        skill: The `nlewrap.knowledge.Skill` that uses it, or its spell's school.
        small_damage: The sides of its main die against a small monster.
        nutrition: A corpse's is that of its species, `permonst.cnutrit`.
    """

    name: str | None
    armor_class: int
    armor_slot: ArmorSlot | None
    magic_cancellation: int
    skill: int
    small_damage: int
    large_damage: int
    two_handed: bool
    spell_level: int
    nutrition: int


def object_facts(kind: SupportsIndex) -> ObjectFacts:
    """Looks up a kind of object, by its `Item.KIND` or its row of `objclass`.

    Raises:
        IndexError: If there is no such kind, as for the -1 of one that the player doesn't know.
    """
    return _facts(operator.index(kind))


@functools.cache
def _facts(kind: int) -> ObjectFacts:
    general = objclass(kind)  # which checks the index
    uses = lib.nw_object_uses_of(kind)
    its_class = ord(general.oc_class)
    is_armor, is_book = its_class == c.ARMOR_CLASS, its_class == c.SPBOOK_CLASS
    is_weapon = its_class in (c.WEAPON_CLASS, c.TOOL_CLASS, c.GEM_CLASS) and uses.skill != 0
    return ObjectFacts(
        name=OBJ_NAME(general),
        armor_class=uses.bonus * is_armor,
        armor_slot=ArmorSlot(uses.skill) if is_armor else None,
        magic_cancellation=uses.level * is_armor,
        skill=abs(uses.skill) * (is_weapon or is_book),  # it is negated for ammunition
        small_damage=uses.small_damage * is_weapon,
        large_damage=uses.large_damage * is_weapon,
        two_handed=is_weapon and uses.is_bulky,
        spell_level=uses.level * (is_book and uses.skill != 0),
        nutrition=uses.nutrition * (its_class == c.FOOD_CLASS),
    )
