"""The map in words: what is on it, nearest first, and what lies in each direction."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlewrap._gamedata import constants as c
from nlewrap._gamedata import lookups as symbols
from nlewrap._gamedata.glyphs import glyph_is_cmap, glyph_is_monster, glyph_is_object
from nlewrap.knowledge import Hero, Item, Monster, Terrain
from nlewrap.observations import Observation
from nlewrap.views._text_view import PRINTABLE, Facts, Lines
from nlewrap.views._words import GROUND, IS_FEATURE

KEYS = ("terrain", "visible", "monsters", "objects", "hero", "glyphs", "screen_descriptions")
MOST_SIGHTS = 100

_HEIGHT, _WIDTH = c.DUNGEON_SHAPE
_TEXT_SIZE = c.NLE_SCREEN_DESCRIPTION_LENGTH
_WAYS = {
    **{"north": (0, -1), "northeast": (1, -1), "east": (1, 0), "southeast": (1, 1)},
    **{"south": (0, 1), "southwest": (-1, 1), "west": (-1, 0), "northwest": (-1, -1)},
}
_ONE_LINE = PRINTABLE.replace(b"\n", b"?")
_PLACES = [(x, y) for y in range(_HEIGHT) for x in range(_WIDTH)]
_OPEN = frozenset((Terrain.FLOOR.value, Terrain.CORRIDOR.value))
# Where the map shows one of these, `terrain` says all that there is to say.
_BARE = frozenset(
    c.GLYPH_CMAP_OFF + symbol for symbol in (*range(symbols.S_ndoor), *range(symbols.S_room, symbols.S_upstair))
)
_GLYPHS = np.arange(c.MAX_GLYPH + 1)
_IS_OBJECT, _IS_GROUND = glyph_is_object(_GLYPHS).tobytes(), glyph_is_cmap(_GLYPHS).tobytes()
_IS_THING = glyph_is_object(_GLYPHS) | glyph_is_monster(_GLYPHS)
# Plain numbers, since looking up an enum's member is slow.
_MONSTER_X, _MONSTER_Y, _REMEMBERED = int(Monster.X), int(Monster.Y), int(Monster.REMEMBERED)
_ITEM_X, _ITEM_Y, _PILE = int(Item.X), int(Item.Y), int(Item.PILE)


@functools.cache
def _offsets(east: int, south: int) -> str:
    parts = (south, "south" if south > 0 else "north"), (east, "east" if east > 0 else "west")
    return ", ".join(f"{abs(steps)} {way}" for steps, way in parts if steps)


@functools.cache
def _rays(x: int, y: int) -> list[tuple[str, range]]:
    """For each direction, the cells from beside that place to the edge of the map."""
    rays = []
    for way, (east, south) in _WAYS.items():
        length = min((_WIDTH, _WIDTH - 1 - x, x)[east], (_WIDTH, _HEIGHT - 1 - y, y)[south])
        start, stride = y * _WIDTH + x, south * _WIDTH + east
        rays.append((way, range(start + stride, start + stride * (length + 1), stride)))
    return rays


def rows_of(table: NDArray[Any]) -> list[tuple[int, ...]]:
    """The rows that are in use."""
    return list(map(tuple, table[: np.count_nonzero(table[:, 0])].tolist()))


class Surroundings:
    """Reads the arrays of `KEYS`, as they are at each call. Each line comes with its facts."""

    def __init__(self, arrays: Observation) -> None:
        self._arrays = arrays
        self._terrain, self._visible, self._glyphs, self._texts = (
            arrays[key].reshape(-1).data for key in ("terrain", "visible", "glyphs", "screen_descriptions")
        )

    def _name(self, cell: int) -> str:
        text = self._texts[cell * _TEXT_SIZE : (cell + 1) * _TEXT_SIZE].tobytes()
        return text.rstrip(b"\0").translate(_ONE_LINE).decode() or "something"

    def _things(self) -> tuple[dict[int, Facts], int]:
        """The monster's row and the object's for each cell that shows a thing, and how many the tables leave out."""
        arrays, glyphs = self._arrays, self._glyphs
        things: dict[int, Facts] = {}
        features, cell = self._terrain.tobytes().translate(IS_FEATURE), -1
        while (cell := features.find(1, cell + 1)) >= 0:
            if _IS_GROUND[glyphs[cell]] and glyphs[cell] not in _BARE:  # a spell of detection hides the ground
                things[cell] = None, None
        objects, monsters = rows_of(arrays["objects"]), rows_of(arrays["monsters"])
        for row in objects:
            if _IS_OBJECT[glyphs[cell := row[_ITEM_Y] * _WIDTH + row[_ITEM_X]]]:
                things[cell] = None, row
        for row in monsters:
            things[row[_MONSTER_Y] * _WIDTH + row[_MONSTER_X]] = row, None
        if len(objects) < len(arrays["objects"]) and len(monsters) < len(arrays["monsters"]):
            return things, 0
        shown = set(np.flatnonzero(_IS_THING[arrays["glyphs"]]).tolist())
        return things, len(shown - things.keys() - {arrays["hero"][Hero.Y] * _WIDTH + arrays["hero"][Hero.X]})

    def sights(self, x: int, y: int) -> Lines:
        things, left_out = self._things()
        things.pop(y * _WIDTH + x, None)
        nearest = sorted([(max(abs(cell % _WIDTH - x), abs(cell // _WIDTH - y)), cell) for cell in things])
        lines: list[str] = []
        facts: list[Facts] = []
        for _, cell in nearest[:MOST_SIGHTS]:
            (monster, item), (column, row), ground = things[cell], _PLACES[cell], self._terrain[cell]
            line = f"{self._name(cell)}: {_offsets(column - x, row - y)}"
            if item and item[_PILE]:
                line += " (top of a pile)"
            if (item or monster) and IS_FEATURE[ground]:
                line += f" (on {GROUND[ground]})"
            if not self._visible[cell] and (not monster or monster[_REMEMBERED]):
                line += " (remembered)"
            lines.append(line)
            facts.append(((column, row), ground, monster, item))
        if left_out := left_out + max(len(nearest) - MOST_SIGHTS, 0):
            lines.append(f"and {left_out} more")
        return lines, facts

    def directions(self, x: int, y: int) -> Lines:
        terrain, glyphs = self._terrain, self._glyphs
        lines: list[str] = []
        facts: list[Facts] = []
        for way, ray in _rays(x, y):
            for cell in ray:
                if glyphs[cell] not in _BARE:
                    end = self._name(cell)
                    break
                if (ground := terrain[cell]) not in _OPEN:
                    end = GROUND[ground]
                    break
            else:
                cell, end = -1, "the edge of the map"
            steps = ray.index(cell) if cell >= 0 else len(ray)
            lines.append(f"{way}: {steps} {GROUND[terrain[ray[0]]]}, then {end}" if steps else f"{way}: {end}")
            facts.append((_PLACES[cell], terrain[cell]) if cell >= 0 else ())
        return lines, facts
