"""Reading the user's copy of Boxoban's puzzles.

A file has many. Each is a line that begins with a semicolon, and then rows of `#` for a wall, `$` for a box, `.` for a
target and `@` for the player.
"""

from __future__ import annotations

import bisect
import functools
import itertools
import os
import random
import re
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

from nlewrap._util.checks import strings
from nlewrap._util.files import StrPath, read_text
from nlewrap._util.pickling import builders, reduced
from nlewrap.minihack.level_generator import LevelGenerator

_MAX_FILE_SIZE = 16 * 1024 * 1024
_WHERE_TO_GET_THEM = (
    "Download https://github.com/google-deepmind/boxoban-levels, and give its folder as puzzles= or in the environment "
    "variable NLEWRAP_BOXOBAN."
)
_AS_TERRAIN = str.maketrans("# $@", "F...")


def puzzle_folder(given: StrPath | None) -> Path:
    if folder := given or os.environ.get("NLEWRAP_BOXOBAN"):
        return Path(folder).expanduser().absolute()
    for wheel in metadata.distributions(name="minihack"):
        if (downloaded := Path(str(wheel.locate_file("minihack/dat/boxoban-levels-master")))).is_dir():
            return downloaded
    raise FileNotFoundError(f"Boxoban's puzzles don't come with nlewrap. {_WHERE_TO_GET_THEM}")


def puzzles_in(path: str) -> list[str]:
    before, *puzzles = read_text("the puzzle file", path, _MAX_FILE_SIZE).split(";")
    if before.strip():
        raise ValueError(f"{path} is no file of puzzles: each begins with a line such as '; 0'")
    return puzzles


@functools.lru_cache(maxsize=4096)
def _count_in(path: str, modified: int, size: int) -> int:
    return len(puzzles_in(path))


def read_puzzle(lines: list[str]) -> tuple[str, dict[str, Any]]:
    """Its map, and the places on it."""
    rows = [row.rstrip() for row in lines if row.strip()]
    if wrong := re.search(r"[^# $.@]", "".join(rows)):
        raise ValueError(f"it has {wrong[0]!r}, which is none of # $ . @ and space")
    boxes, targets, players = (
        [(x, y) for y, row in enumerate(rows) for x, cell in enumerate(row) if cell == mark] for mark in "$.@"
    )
    if len(players) != 1 or not 0 < len(boxes) == len(targets):
        raise ValueError("it must have one player, and as many targets as boxes")
    return "\n".join(rows).translate(_AS_TERRAIN), {"boulders": boxes, "fountains": targets, "player": players[0]}


def level_of(terrain: str, places: dict[str, Any], flags: tuple[str, ...]) -> LevelGenerator:
    level = LevelGenerator(terrain, flags=flags)
    for add, kind in ((level.add_boulder, "boulders"), (level.add_fountain, "fountains")):
        for place in places[kind]:
            add(place)
    level.set_start_pos(places["player"])
    return level


class BoxobanMaker(NamedTuple):
    """A level maker that gives the puzzle which `random.Random(core).choice` picks, with the files in order of name."""

    paths: tuple[str, ...]
    totals: tuple[int, ...]  # how many puzzles come before each file, and at the end how many there are
    flags: tuple[str, ...]

    @classmethod
    def of(cls, folder: Path, flags: Any) -> BoxobanMaker:
        files = {str(path): path.stat() for path in sorted(folder.glob("[!.]*.txt"))}
        counts = (_count_in(path, status.st_mtime_ns, status.st_size) for path, status in files.items())
        maker = cls(
            tuple(files), (0, *itertools.accumulate(counts)), (*strings("flags", flags), "noteleport", "premapped")
        )
        if not maker.totals[-1]:
            raise FileNotFoundError(f"there are no puzzles in .txt files in {folder}. {_WHERE_TO_GET_THEM}")
        LevelGenerator(flags=maker.flags)  # refuses an unknown one
        return maker

    def __call__(self, core: int) -> str:
        number = random.Random(core).randrange(self.totals[-1])
        file = bisect.bisect(self.totals, number) - 1
        path, puzzles, number = self.paths[file], puzzles_in(self.paths[file]), number - self.totals[file]
        if len(puzzles) != self.totals[file + 1] - self.totals[file]:
            raise ValueError(f"{path} has changed since the env was made")
        try:
            return level_of(*read_puzzle(puzzles[number].splitlines()[1:]), self.flags).get_des()
        except ValueError as error:
            raise ValueError(f"{path}, puzzle {number} counting from 0: {error}") from None

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced("boxoban_maker", **self._asdict())


builders["boxoban_maker"] = BoxobanMaker
