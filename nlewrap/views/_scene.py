"""One moment of a game under commands, as the named things that words can refer to."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nlewrap._core import command_words, reading
from nlewrap._core.core import Core
from nlewrap._gamedata import constants as c
from nlewrap._gamedata.glyphs import glyph_is_object
from nlewrap.commands import MASK_KEYS, Direction
from nlewrap.knowledge import Hero, Item, Monster, Terrain
from nlewrap.views._surroundings import rows_of
from nlewrap.views._words import GROUND, IS_FEATURE

Cell = tuple[int, int]  # x and y

_MAPS = ("terrain", "visits", "distances", "glyphs", "chars")
_KEYS = (*MASK_KEYS, *_MAPS, "blstats", "hero", "monsters", "objects", "spells")
_STEPS: dict[Any, Direction] = dict(
    zip([(0, -1), (1, 0), (0, 1), (-1, 0), (1, -1), (1, 1), (-1, 1), (-1, -1)], Direction, strict=False)
)
_PASSAGES = (Terrain.DOORWAY, Terrain.OPEN_DOOR, Terrain.CLOSED_DOOR, Terrain.CORRIDOR)
_SOLID = (Terrain.UNSEEN, Terrain.ROCK, Terrain.WALL)


class Thing(NamedTuple):
    name: str
    cell: Cell

    def __str__(self) -> str:
        return "{} at {},{}".format(self.name, *self.cell)


def _around(cells: NDArray[Any], steps: list[Cell]) -> NDArray[Any]:
    """For each cell, how many of those at these steps from it are true."""
    padded, (height, width) = np.pad(cells, 1).astype(np.int8), cells.shape
    return np.asarray(sum(padded[1 + y : 1 + y + height, 1 + x : 1 + x + width] for x, y in steps))


class Scene:
    """It reads a core whose claim the caller holds, and is of no use once that has moved on.

    Attributes:
        monsters, objects, features: Those on the map, nearest first.
    """

    def __init__(self, core: Core) -> None:
        self.core, self.obs, self.question = core, core.observe(_KEYS), core.question()
        self.stats, self.hero = self.obs["blstats"].tolist(), self.obs["hero"].tolist()
        self.cell = self.hero[Hero.X], self.hero[Hero.Y]
        self.monsters = [self._shown(row[Monster.X], row[Monster.Y]) for row in rows_of(self.obs["monsters"])]
        cells = [(row[Item.X], row[Item.Y]) for row in rows_of(self.obs["objects"])]
        self.objects = [self._shown(x, y) for x, y in cells if glyph_is_object(self.obs["glyphs"][y, x])]
        self.features = self._ground(np.frombuffer(IS_FEATURE, np.bool_)[self.obs["terrain"]])

    def _shown(self, x: int, y: int) -> Thing:
        return Thing(self.core.describe(x, y) or "something", (x, y))

    def _ground(self, where: NDArray[Any]) -> list[Thing]:
        """The ground of these cells, by the length of the walk, and then those that no known way leads to."""
        terrain, distances = self.obs["terrain"], self.obs["distances"]
        found = [(distances[y, x] < 0, distances[y, x], x, y) for y, x in np.argwhere(where).tolist()]
        return [Thing(GROUND[terrain[y, x]], (x, y)) for _, _, x, y in sorted(found)]

    def rows(self, table: str) -> list[command_words.Row]:
        return command_words.rows_of(self.core, table)

    def underfoot(self) -> list[str]:
        """The ground's feature, trap and writing, and then the objects."""
        ground = reading.symbols_of(self.core).decode(reading.underfoot_parts(self.core)[0])
        return [*ground.splitlines(), *map(str, self.rows("underfoot"))]

    def exits(self) -> list[Thing]:
        """The doors and corridors that border on the unseen, and that the hero has not stepped on."""
        terrain = self.obs["terrain"]
        is_edge = (_around(terrain == Terrain.UNSEEN, list(_STEPS)) > 0) & (self.obs["visits"] == 0)
        exits: list[Thing] = []
        for thing in self._ground(is_edge & np.isin(terrain, _PASSAGES)):
            if all(steps_between(thing.cell, other.cell) > 1 for other in exits):
                exits.append(thing)
        return exits

    def dead_ends(self) -> list[Thing]:
        """The doors and corridors with open ground on only one side."""
        terrain = self.obs["terrain"]
        is_open = ~np.isin(terrain, _SOLID)
        # Around such a cell, open ground begins only once.
        ring = [_around(is_open, [step]) for step in sorted(_STEPS, key=lambda step: math.atan2(*step))]
        starts = np.sum(np.diff([ring[-1], *ring], axis=0) > 0, axis=0)
        is_end = np.isin(terrain, _PASSAGES) & (starts <= 1) & (_around(is_open, list(_STEPS)[: Direction.NE]) <= 1)
        return [Thing("dead end", one.cell) for one in self._ground(is_end)]

    def direction_to(self, cell: Cell) -> Direction | None:
        """None unless the cell is in the hero's row, column or diagonals."""
        if not (steps := steps_between(self.cell, cell)):
            return Direction.SELF
        return _STEPS.get(((cell[0] - self.cell[0]) / steps, (cell[1] - self.cell[1]) / steps))


def steps_between(one: Cell, other: Cell) -> int:
    return max(abs(one[0] - other[0]), abs(one[1] - other[1]))


def is_on_map(cell: Cell) -> bool:
    return cell[0] < c.DUNGEON_SHAPE[1] and cell[1] < c.DUNGEON_SHAPE[0]
