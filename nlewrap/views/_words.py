"""What the texts for keystrokes and for commands share."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlewrap._core import reading
from nlewrap._core.core import Core
from nlewrap._gamedata import constants as c
from nlewrap._gamedata.status import BRANCHES
from nlewrap._gamedata.symbols import default_chars
from nlewrap._gamedata.tables import permonst
from nlewrap.knowledge import Hero, Terrain
from nlewrap.views._text_view import PRINTABLE

GROUND = [code.name.lower().replace("_", " ") for code in Terrain]
GROUND[Terrain.UNSEEN] = "unexplored"
# This ground comes by the dozen, and gets no line of its own.
_PLAIN = ("UNSEEN", "ROCK", "WALL", "FLOOR", "CORRIDOR", "WATER", "ICE", "LAVA", "IRON_BARS", "TREE", "AIR", "CLOUD")
IS_FEATURE = bytes(code.name not in _PLAIN for code in Terrain).ljust(256, b"\0")


def clean(text: bytes) -> str:
    return text.translate(PRINTABLE).decode().rstrip("\n")


def in_ascii(text: str, core: Core) -> str:
    return clean((text if text.isascii() else reading.symbols_of(core).in_ascii(text)).encode(errors="replace"))


def place_lines(stats: list[int], hero: list[int], core: Core) -> list[str]:
    """The status's lines on the dungeon's branch, a shop and an engulfer."""
    dungeon = stats[c.NLE_BL_DNUM]
    lines = [f"In {BRANCHES[dungeon]}"] if 0 < dungeon < len(BRANCHES) and not core.setup.config.has_levels else []
    if hero[Hero.IN_SHOP]:
        lines.append("In a shop")
    if hero[Hero.ENGULFED]:
        lines.append(f"Engulfed by: {permonst(hero[Hero.ENGULFER]).mname}")
    return lines


def map_rows(chars: NDArray[Any], glyphs: NDArray[Any]) -> list[bytes]:
    """The map in ASCII, with no spaces at the rows' ends."""
    chars = np.where((chars < ord(" ")) | (chars > ord("~")), default_chars()[glyphs], chars)
    return [row.rstrip() for row in chars.view(f"S{c.DUNGEON_SHAPE[1]}").ravel().tolist()]
