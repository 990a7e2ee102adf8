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
from nlewrap.levels._compiler import plain_text

__all__ = ["MAP_CHARS", "MAZE_FLAGS", "PATH_DAT_DIR", "TRAP_NAMES", "LevelGenerator"]

PATH_DAT_DIR = str(ENGINE_FOLDER / "tasks")  # where MiniHack's own .des files are

# The words of NetHack's description language. Programs draw from these, so they are in MiniHack's order.
MAZE_FLAGS = (
    *("noteleport", "hardfloor", "nommap", "arboreal", "shortsighted", "mazelevel", "premapped", "shroud"),
    *("graveyard", "icedpools", "solidify", "corrmaze", "inaccessibles"),
)
MAP_CHARS = list(" #.-|+ABCSH{\\K}PLIWTF")
TRAP_NAMES = [
    *("anti magic", "arrow", "bear", "board", "dart", "falling rock", "fire", "hole", "land mine", "level teleport"),
    *("magic portal", "magic", "pit", "polymorph", "rolling boulder", "rust", "sleep gas", "spiked pit", "statue"),
    *("teleport", "trap door", "web"),
]
_ALIGNMENTS = ("law", "neutral", "chaos", "noalign", "coaligned", "noncoaligned", "random")
# "x" leaves a cell as it was. The compiler skips digits, so that rows can be numbered, and an indent that has a tab.
_NO_CELL = re.compile(f"[^{re.escape(''.join(MAP_CHARS))}x]")
_SKIPPED = re.compile(r"^ *\t[ \t]*|[0-9]")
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
    """A name as a string of the language, which has no escapes."""
    return '"' + _matching("name", name, '[^"]+', "one line with no double quote") + '"'


def _symbol(symbol: Any) -> str:
    return "'" + _matching("symbol", symbol, "[ -~]", "one ASCII character") + "'"


def _variable(name: Any) -> str:
    return "$" + _matching("an area's name", name, r"\$?[A-Za-z_]+ *", "letters and underscores").removeprefix("$")


def _point(point: Any) -> tuple[int, int]:
    try:
        x, y = map(operator.index, point)
    except (TypeError, ValueError):
        raise TypeError(f"a position must be two integers, (x, y), not {point!r:.100}") from None
    return x, y


def _corners(x1: int, y1: int, x2: int, y2: int) -> str:
    return "({},{},{},{})".format(*_point((x1, y1)), *_point((x2, y2)))


def _shape(kind: Any, *corners: Any) -> str:
    x1, y1, x2, y2 = (int(one) if isinstance(one, str) and one.isdecimal() else one for one in corners)
    if _one_of("type", kind, ("rect", "fillrect", "line")) == "line":
        return f"line {_point((x1, y1))},{_point((x2, y2))}"
    return f"{kind} {_corners(x1, y1, x2, y2)}"


def _check_map(rows: list[str]) -> None:
    integer("the map's height", len(rows), 1, _MAX_HEIGHT)
    cells = [_SKIPPED.sub("", row) for row in rows]
    for number, row in enumerate(cells):
        if wrong := _NO_CELL.search(row):
            raise ValueError(
                f"the map's text has {wrong[0]!r} at ({wrong.start()}, {number}), which is not in MAP_CHARS"
            )
    integer("the map's width", max(map(len, cells)), 1, _MAX_WIDTH)


def _start_in(level: LevelGenerator, area: str, except_for: str) -> None:
    if level.stair_up_exist:
        warn_from_outside("the level already has a start, which stays", UserWarning)
    else:
        level.footer += f"BRANCH:{area},{except_for}\n"
        level.stair_up_exist = True


class LevelGenerator:
    """Builds the text of a level with one map, for `des_file` or `Level.compile`.

    A `place` is `(x, y)` on the map, None for a random one, or a string, which is code in the description language
    and is copied as it is. A call that raises has added nothing.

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

    mapify = "MAP\n{}ENDMAP\n".format  # makes the map's statement from its rows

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
        # Each statement is the one that MiniHack's generator writes, since another would make another level.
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
            width, height = integer("the map's width", x, 1, _MAX_WIDTH), integer("the map's height", y, 1, _MAX_HEIGHT)
            _check_map([_matching("fill", fill, ".+", "one of MAP_CHARS") * width])
            self.map = np.full((height, width), fill)
        elif isinstance(map, str):
            rows = [row for row in plain_text(map).split("\n") if row]
            _check_map(rows)
            width, height = max(len(row) for row in rows), len(rows)
            self.map = np.array([row.ljust(width) for row in rows]).view("U1").reshape(height, width)
        else:
            raise TypeError(f"map must be a string, not {type(map).__name__}")
        self.x, self.y = width, height

    def get_map_array(self) -> NDArray[np.str_]:
        """Returns the map itself, as characters by `[y, x]`. Changing it changes the level."""
        return self.map

    def get_map_str(self) -> str:
        """Returns the map's rows, each with its line break."""
        return "".join("".join(row) + "\n" for row in self.map.tolist())

    def get_des(self) -> str:
        """Returns the whole description."""
        return self.header + self.mapify(self.get_map_str()) + self.footer

    def add_line(self, str: str) -> None:
        """Appends statements in the description language, unchecked."""
        self.footer += str + "\n"

    # ---- Places. Subclasses of MiniHack's generator call and override its private methods, so these have their names.

    @staticmethod
    def _validate_coord(coord: Point) -> tuple[int, int]:
        return _point(coord)

    @staticmethod
    def _validate_place(place: Place) -> str:
        return place if isinstance(place, str) else "random" if place is None else str(_point(place))

    def _add_stair_up(self, coord: Point) -> None:
        x, y = self._validate_coord(coord)
        # The statement must name another cell, to leave out. This is the one that MiniHack names, kept on the map.
        other = min(abs(x - 1), self.x - 1), min(abs(y - 1), self.y - 1)
        _start_in(self, _corners(x, y, x, y), _corners(*other, *other))

    def _add_stair_up_rect(self, p1: Point, p2: Point) -> None:
        _start_in(self, _corners(*self._validate_coord(p1), *self._validate_coord(p2)), _corners(0, 0, 0, 0))

    # ---- Terrain

    def add_terrain(self, coord: Point, flag: str, in_footer: bool = False) -> None:
        """Sets one cell to one of `MAP_CHARS`: on the map, or with `in_footer` after what has been added so far."""
        (x, y), flag = self._validate_coord(coord), _one_of("flag", flag, MAP_CHARS)
        if in_footer:
            self.footer += f"TERRAIN: {x, y}, '{flag}'\n"
        else:
            self.map[integer("y", y, -self.y, self.y - 1), integer("x", x, -self.x, self.x - 1)] = flag

    def fill_terrain(self, type: str, flag: str, x1: int, y1: int, x2: int, y2: int) -> None:
        """Draws with one of `MAP_CHARS`. `type` is "line", "rect" for an outline, or "fillrect"."""
        self.footer += f"TERRAIN:{_shape(type, x1, y1, x2, y2)},'{_one_of('flag', flag, MAP_CHARS)}'\n"

    def set_area_variable(self, var_name: str, type: str, x1: int, y1: int, x2: int, y2: int) -> None:
        """Names a shape of `fill_terrain`'s, for `add_object_area` or a place such as "rndcoord($name)"."""
        self.footer += f"{_variable(var_name)} = selection:{_shape(type, x1, y1, x2, y2)}\n"

    def add_mazewalk(self, coord: Point | None = None, dir: str = "east") -> None:
        """Digs a random maze through the rock, starting in that direction from `coord` or from the middle.

        After a comma, `dir` may have the statement's other arguments.
        """
        x, y = (self.x // 2, self.y // 2) if coord is None else self._validate_coord(coord)
        _matching("dir", dir, r" *(north|east|south|west|random) *(,.*)?", "north, east, south, west or random")
        self.footer += f"MAZEWALK:({x},{y}),{dir}\n"

    def wallify(self) -> None:
        """Puts walls where rock touches the floor, and joins them up."""
        self.footer += "WALLIFY\n"

    # ---- The start and the goal

    def set_start_pos(self, coord: Point) -> None:
        """Starts the hero on that cell. Only a level's first start counts."""
        self._add_stair_up(coord)

    def set_start_rect(self, p1: Point, p2: Point) -> None:
        """Starts the hero somewhere between those corners, but not on (0, 0)."""
        self._add_stair_up_rect(p1, p2)

    def add_stair_down(self, place: Place = None) -> None:
        """Adds the staircase down, which is the goal unless the task has another."""
        self.footer += f"STAIR:{self._validate_place(place)},down\n"

    def add_goal_pos(self, place: Place = None) -> None:
        """The same as `add_stair_down`."""
        self.add_stair_down(place)

    # ---- Features

    def add_door(self, state: str, place: Place = None) -> None:
        """Adds a door that is "open", "closed", "locked", "nodoor" or "random"."""
        _one_of("state", state, ("open", "closed", "locked", "nodoor", "random"))
        self.footer += f"DOOR:{state},{self._validate_place(place)}\n"

    def add_altar(self, place: Place = None, align: str = "random", type: str = "random") -> None:
        """Adds an "altar", "shrine" or "sanctum", aligned to "law", "neutral", "chaos", "coaligned" and so on."""
        kind = _one_of("type", type, ("altar", "shrine", "sanctum", "random"))
        self.footer += f"ALTAR:{self._validate_place(place)},{_one_of('align', align, _ALIGNMENTS)},{kind}\n"

    def add_sink(self, place: Place = None) -> None:
        """Adds a sink."""
        self.footer += f"SINK:{self._validate_place(place)}\n"

    def add_fountain(self, place: Place = None) -> None:
        """Adds a fountain."""
        self.footer += f"FOUNTAIN: {self._validate_place(place)}\n"

    def add_trap(self, name: str = "teleport", place: Place = None) -> None:
        """Adds one of `TRAP_NAMES`."""
        self.footer += f'TRAP:"{_one_of("name", name, TRAP_NAMES)}",{self._validate_place(place)}\n'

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
        parts = ["random" if name == "random" else f"({_symbol(symbol)},{_quoted(name)})", self._validate_place(place)]
        has_state = cursestate not in (None, "random")
        if name == "random" and (has_state or symbol != "%"):
            warn_from_outside("a random object has no symbol or cursestate: name one, or use add_line", UserWarning)
        elif has_state:
            parts.append(_one_of("cursestate", cursestate, ("blessed", "uncursed", "cursed")))
        self.footer += f"OBJECT:{','.join(parts)}\n"

    def add_object_area(
        self, area_name: str, name: str = "random", symbol: str = "%", cursestate: str | None = None
    ) -> None:
        """Adds an object somewhere in an area: one that `set_area_variable` has named, or a selection as code."""
        lacks_its_sign = area_name != "random" and re.fullmatch("[A-Za-z_]+", area_name)
        self.add_object(name, symbol, f"rndcoord({'$' if lacks_its_sign else ''}{area_name})", cursestate)

    def add_gold(self, amount: int, place: Place = None) -> None:
        """Adds a pile of that many gold pieces."""
        self.footer += f"GOLD: {integer('amount', amount, 1, 2**31 - 1)},{self._validate_place(place)}\n"

    def add_boulder(self, place: Place = None) -> None:
        """Adds a boulder."""
        self.footer += f'OBJECT: "boulder", {self._validate_place(place)}\n'

    def add_monster(
        self, name: str = "random", symbol: str | None = None, place: Place = None, args: Iterable[str] = ()
    ) -> None:
        """Adds a monster.

        Args:
            name: Such as "jackal", or "random".
            symbol: That of its class, such as "d". With a random name, any monster of that class.
            place: See the class.
            args: Code in the description language, such as "hostile", "asleep" or "fleeing:5".
        """
        monster = "random" if name == "random" else _quoted(name)
        if symbol not in (None, "random"):
            monster = _symbol(symbol) if name == "random" else f"({_symbol(symbol)},{monster})"
        self.footer += "MONSTER:" + ",".join([monster, self._validate_place(place), *strings("args", args)]) + "\n"
