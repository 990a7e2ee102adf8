"""Writing a level's description from Python. The names and arguments are MiniHack's, and so is the text they give."""

from __future__ import annotations

import operator
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlewrap._native import ENGINE_FOLDER
from nlewrap._util.calls import warn_from_outside
from nlewrap._util.checks import integer, strings

__all__ = ["MAP_CHARS", "MAZE_FLAGS", "PATH_DAT_DIR", "TRAP_NAMES", "LevelGenerator"]

PATH_DAT_DIR = str(ENGINE_FOLDER / "tasks")  # where MiniHack's own .des files are

# The words of NetHack's description language.
MAZE_FLAGS = (
    *("arboreal", "corrmaze", "graveyard", "hardfloor", "icedpools", "inaccessibles", "mazelevel", "nommap"),
    *("noteleport", "premapped", "shortsighted", "shroud", "solidify"),
)
MAP_CHARS = list(" #.-|+ABCSH{\\K}PLIWTF")
TRAP_NAMES = [
    *("anti magic", "arrow", "bear", "board", "dart", "falling rock", "fire", "hole", "land mine", "level teleport"),
    *("magic portal", "magic", "pit", "polymorph", "rolling boulder", "rust", "sleep gas", "spiked pit", "statue"),
    *("teleport", "trap door", "web"),
]
_ALIGNMENTS = ("law", "neutral", "chaos", "noalign", "coaligned", "noncoaligned", "random")
_CELLS = (*MAP_CHARS, "x")  # which leaves a cell as it was
_NO_CELL = re.compile(f"[^{re.escape(''.join(_CELLS))}0-9]")  # the compiler skips digits, so that rows can be numbered
_MAX_WIDTH, _MAX_HEIGHT = 76, 21

Point = Sequence[int]
Place = Point | str | None


def _one_of(name: str, value: Any, choices: Sequence[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r:.100}")
    return value


def _matching(name: str, value: Any, pattern: str, wanted: str) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{name} must be a string, not {value!r:.100}")
    if not value.isprintable() or not re.fullmatch(pattern, value):
        raise ValueError(f"{name} must be {wanted}, not {value!r:.100}")
    return value


def _quoted(name: Any) -> str:
    """The language has no escapes."""
    return '"' + _matching("name", name, '[^"]+', "one line with no double quote") + '"'


def _symbol(symbol: Any) -> str:
    return "'" + _matching("symbol", symbol, "[ -~]", "one ASCII character") + "'"


def _variable(name: Any) -> str:
    return "$" + _matching("an area's name", name, r"\$?[A-Za-z_]+", "letters and underscores").removeprefix("$")


def _point(point: Any) -> tuple[int, int]:
    try:
        x, y = map(operator.index, point)
    except (TypeError, ValueError):
        raise TypeError(f"a position must be two integers, (x, y), not {point!r:.100}") from None
    return x, y


def _place(place: Any) -> str:
    if isinstance(place, str):
        return _matching("place", place, '[^:"]+', 'one expression, such as "rndcoord($area)"')
    return "random" if place is None else str(_point(place))


def _corners(x1: int, y1: int, x2: int, y2: int) -> str:
    return "({},{},{},{})".format(*_point((x1, y1)), *_point((x2, y2)))


def _shape(kind: Any, x1: int, y1: int, x2: int, y2: int) -> str:
    if _one_of("type", kind, ("rect", "fillrect", "line")) == "line":
        return f"line {_point((x1, y1))},{_point((x2, y2))}"
    return f"{kind} {_corners(x1, y1, x2, y2)}"


class LevelGenerator:
    """Builds the text of a level with one map, for `des_file` or `Level.compile`.

    A `place` is `(x, y)` on the map, None for a random one, or an expression of the description language. A call that
    raises has added nothing.

    Args:
        map: Rows of `MAP_CHARS`, at most 76 by 21. Empty lines are skipped, and short ones end in rock.
        w, h, fill: Without `map`, the size of a rectangle, and its character.
        lit: Whether the hero sees more than the cells alongside.
        flags: Any of `MAZE_FLAGS`.
        solidfill: The character for everything around the map.

    Raises:
        ValueError: Here and in each method, for a word or a character that the language does not have there.
        TypeError: Likewise, for a value of the wrong type.
    """

    def __init__(
        self,
        map: str | None = None,
        w: int = 8,
        h: int = 8,
        fill: str = ".",
        lit: bool = True,
        flags: Iterable[str] = ("hardfloor",),
        solidfill: str = " ",
    ) -> None:
        words = ",".join(_one_of("each flag", flag, MAZE_FLAGS) for flag in strings("flags", flags))
        around = _one_of("solidfill", solidfill, MAP_CHARS)
        self.header = "\nMAZE: \"mylevel\", ' '\n" + (f"FLAGS:{words}\n" if words else "")
        self.header += f"INIT_MAP: solidfill,'{around}'\nGEOMETRY:center,center\n"
        self.init_map(map, w, h, fill)
        self.footer = f'REGION:(0,0,{self.x},{self.y}),{"lit" if lit else "unlit"},"ordinary"\n'
        self.stair_up_exist = False

    # ---- The map

    def init_map(self, map: str | None = None, x: int = 8, y: int = 8, fill: str = ".") -> None:
        """Replaces the map: with that text, or without one with a rectangle of `x` by `y`."""
        if map is None:
            row = _one_of("fill", fill, _CELLS) * integer("the map's width", x, 1, _MAX_WIDTH)
            rows = [row] * integer("the map's height", y, 1, _MAX_HEIGHT)
        elif isinstance(map, str):
            rows = [row for row in map.removeprefix("\ufeff").splitlines() if row]
        else:
            raise TypeError(f"map must be a string, not {type(map).__name__}")
        integer("the map's height", len(rows), 1, _MAX_HEIGHT)
        for number, row in enumerate(rows):
            if wrong := _NO_CELL.search(row):
                raise ValueError(f"the map has {wrong[0]!r} at ({wrong.start()}, {number}), which is not in MAP_CHARS")
        width = integer("the map's width", max(len(row) for row in rows), 1, _MAX_WIDTH)
        self.x, self.y = width, len(rows)
        self.map = np.array([row.ljust(width) for row in rows]).view("U1").reshape(self.y, width)

    def get_map_array(self) -> NDArray[np.str_]:
        """Returns the map itself, as characters by `[y, x]`. Changing it changes the level."""
        return self.map

    def get_map_str(self) -> str:
        """Returns the map's rows, each with its line break."""
        cells = np.ascontiguousarray(self.map, "U1")
        return "\n".join(cells.view(f"U{cells.shape[1]}").ravel().tolist()) + "\n"

    def get_des(self) -> str:
        """Returns the whole description."""
        return f"{self.header}MAP\n{self.get_map_str()}ENDMAP\n{self.footer}"

    def add_line(self, str: str) -> None:
        """Appends statements in the description language, unchecked."""
        self.footer += str + "\n"

    # ---- Terrain

    def add_terrain(self, coord: Point, flag: str, in_footer: bool = False) -> None:
        """Sets one cell to one of `MAP_CHARS`: on the map, or with `in_footer` after what has been added so far."""
        (x, y), flag = _point(coord), _one_of("flag", flag, MAP_CHARS)
        if in_footer:
            self.add_line(f"TERRAIN: {x, y}, '{flag}'")
        else:
            self.map[integer("y", y, -self.y, self.y - 1), integer("x", x, -self.x, self.x - 1)] = flag

    def fill_terrain(self, type: str, flag: str, x1: int, y1: int, x2: int, y2: int) -> None:
        """Draws with one of `MAP_CHARS`. `type` is "line", "rect" for an outline, or "fillrect"."""
        self.add_line(f"TERRAIN:{_shape(type, x1, y1, x2, y2)},'{_one_of('flag', flag, MAP_CHARS)}'")

    def set_area_variable(self, var_name: str, type: str, x1: int, y1: int, x2: int, y2: int) -> None:
        """Names a shape of `fill_terrain`'s, for `add_object_area` or a place such as "rndcoord($name)"."""
        self.add_line(f"{_variable(var_name)} = selection:{_shape(type, x1, y1, x2, y2)}")

    def add_mazewalk(self, coord: Point | None = None, dir: str = "east") -> None:
        """Digs a random maze through the rock, starting in that direction from `coord` or from the middle."""
        x, y = (self.x // 2, self.y // 2) if coord is None else _point(coord)
        self.add_line(f"MAZEWALK:({x},{y}),{_one_of('dir', dir, ('north', 'east', 'south', 'west', 'random'))}")

    def wallify(self) -> None:
        """Puts walls where rock touches the floor, and joins them up."""
        self.add_line("WALLIFY")

    # ---- The start and the goal

    def _set_start(self, area: str, except_for: str) -> None:
        if self.stair_up_exist:
            warn_from_outside("the level already has a start, which stays", UserWarning)
        else:
            self.add_line(f"BRANCH:{area},{except_for}")
            self.stair_up_exist = True

    def set_start_pos(self, coord: Point) -> None:
        """Starts the hero on that cell. Only a level's first start counts."""
        x, y = _point(coord)
        elsewhere = min(abs(x - 1), self.x - 1), min(abs(y - 1), self.y - 1)  # the statement must leave a cell out
        self._set_start(_corners(x, y, x, y), _corners(*elsewhere, *elsewhere))

    def set_start_rect(self, p1: Point, p2: Point) -> None:
        """Starts the hero somewhere between those corners, but not on (0, 0)."""
        self._set_start(_corners(*_point(p1), *_point(p2)), _corners(0, 0, 0, 0))

    def add_stair_down(self, place: Place = None) -> None:
        """Adds the staircase down, which is the goal unless the task has another."""
        self.add_line(f"STAIR:{_place(place)},down")

    def add_goal_pos(self, place: Place = None) -> None:
        """The same as `add_stair_down`."""
        self.add_stair_down(place)

    # ---- Features

    def add_door(self, state: str, place: Place = None) -> None:
        """Adds a door that is "open", "closed", "locked", "nodoor" or "random"."""
        self.add_line(
            f"DOOR:{_one_of('state', state, ('open', 'closed', 'locked', 'nodoor', 'random'))},{_place(place)}"
        )

    def add_altar(self, place: Place = None, align: str = "random", type: str = "random") -> None:
        """Adds an "altar", "shrine" or "sanctum", aligned to "law", "neutral", "chaos", "coaligned" and so on."""
        kind = _one_of("type", type, ("altar", "shrine", "sanctum", "random"))
        self.add_line(f"ALTAR:{_place(place)},{_one_of('align', align, _ALIGNMENTS)},{kind}")

    def add_sink(self, place: Place = None) -> None:
        """Adds a sink."""
        self.add_line(f"SINK:{_place(place)}")

    def add_fountain(self, place: Place = None) -> None:
        """Adds a fountain."""
        self.add_line(f"FOUNTAIN: {_place(place)}")

    def add_trap(self, name: str = "teleport", place: Place = None) -> None:
        """Adds one of `TRAP_NAMES`."""
        self.add_line(f'TRAP:"{_one_of("name", name, TRAP_NAMES)}",{_place(place)}')

    # ---- Objects and monsters

    def add_object(
        self, name: str = "random", symbol: str = "%", place: Place = None, cursestate: str | None = None
    ) -> None:
        """Adds an object.

        Args:
            name: Such as "apple", or "cold" for that wand. "random" is any object at all.
            symbol: That of its class, such as "%" or "/".
            place: See the class.
            cursestate: "blessed", "uncursed" or "cursed". None and "random" leave it to chance.
        """
        state = _one_of("cursestate", cursestate or "random", ("blessed", "uncursed", "cursed", "random"))
        parts = ["random" if name == "random" else f"({_symbol(symbol)},{_quoted(name)})", _place(place)]
        if name == "random" and (state != "random" or symbol != "%"):
            warn_from_outside("a random object has no symbol or cursestate: name one, or use add_line", UserWarning)
        elif state != "random":
            parts.append(state)
        self.add_line(f"OBJECT:{','.join(parts)}")

    def add_object_area(
        self, area_name: str, name: str = "random", symbol: str = "%", cursestate: str | None = None
    ) -> None:
        """Adds an object somewhere in an area that `set_area_variable` has named."""
        self.add_object(name, symbol, f"rndcoord({_variable(area_name)})", cursestate)

    def add_gold(self, amount: int, place: Place = None) -> None:
        """Adds a pile of that many gold pieces."""
        self.add_line(f"GOLD: {integer('amount', amount, 1, 2**31 - 1)},{_place(place)}")

    def add_boulder(self, place: Place = None) -> None:
        """Adds a boulder."""
        self.add_line(f'OBJECT: "boulder", {_place(place)}')

    def add_monster(
        self, name: str = "random", symbol: str | None = None, place: Place = None, args: Iterable[str] = ()
    ) -> None:
        """Adds a monster.

        Args:
            name: Such as "jackal", or "random".
            symbol: That of its class, such as "d". With a random name, any monster of that class.
            place: See the class.
            args: Words such as "hostile", "peaceful", "asleep" and "awake".
        """
        monster = "random" if name == "random" else _quoted(name)
        if symbol not in (None, "random"):
            monster = _symbol(symbol) if name == "random" else f"({_symbol(symbol)},{monster})"
        pattern, wanted = r'[a-z_]+( "[^"]*")?|"[^"]*"', 'a word such as "asleep", or a name in double quotes'
        words = [_matching("each of args", word, pattern, wanted) for word in strings("args", args)]
        self.add_line(f"MONSTER:{','.join([monster, _place(place), *words])}")
