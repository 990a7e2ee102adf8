"""Kinds of map cell, for the terms that look at the map."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from typing import Any

from nlewrap._gamedata.constants import GLYPH_CMAP_OFF, MAX_GLYPH
from nlewrap._util.checks import integer
from nlewrap._util.pickling import builders, reduced, stored_as

MAX_TEXT_LENGTH = 255
_MOST_GLYPHS = 100_000  # with repeats

# The first and last of NetHack's map symbols for each.
_TERRAIN = {
    **{"wall": (1, 11), "doorway": (12, 12), "open door": (13, 14), "closed door": (15, 16), "iron bars": (17, 17)},
    **{"tree": (18, 18), "floor": (19, 20), "corridor": (21, 22), "staircase up": (23, 23)},
    **{"staircase down": (24, 24), "ladder up": (25, 25), "ladder down": (26, 26), "altar": (27, 27)},
    **{"grave": (28, 28), "throne": (29, 29), "sink": (30, 30), "fountain": (31, 31), "water": (32, 32)},
    **{"ice": (33, 33), "lava": (34, 34), "air": (39, 39), "cloud": (40, 40), "trap": (42, 64)},
}


def checked_text(name: str, text: Any) -> str:
    if not isinstance(text, str):
        raise TypeError(f"{name} takes a string, not {text!r:.100}")
    if not 0 < len(text) <= MAX_TEXT_LENGTH or not text.isprintable():
        raise ValueError(f"{name} takes 1 to {MAX_TEXT_LENGTH} printable characters, not {text!r:.100}")
    return str(text)


@stored_as("nlewrap.rules")
class Cells:
    """A kind of map cell, made by `chars`, `glyphs`, `terrain` or `described`. It is no term by itself."""

    __slots__ = ("_data",)

    def __init__(self, data: Any) -> None:
        """`data` is the name of one of those functions, then its text or the first and last glyph of each run."""
        by, *values = data
        if by == "glyphs":
            integer("the number of runs of glyphs", len(values) // 2, 1, MAX_GLYPH)
            values = [integer("each glyph", glyph, 0, MAX_GLYPH) for glyph in values]
            if len(values) % 2 or values != sorted(values):
                raise ValueError("runs of glyphs must be pairs, in order")
        elif by in ("chars", "terrain", "described") and len(values) == 1:
            values = [checked_text(by, values[0])]
            if by == "terrain" and values[0] not in _TERRAIN:
                raise ValueError(f"unknown terrain {values[0]!r}: choose from {', '.join(_TERRAIN)}")
            if by == "chars" and max(map(ord, values[0])) > 255:
                raise ValueError(f"chars takes characters below 256, not {values[0]!r}")
        else:
            raise ValueError(f"unknown kind of cell {by!r:.100}")
        self._data: tuple[Any, ...] = (by, *values)

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced("cells", data=self._data)

    def __repr__(self) -> str:
        by, *values = self._data
        if by != "glyphs":
            return f"{by}({values[0]!r})"
        return f"glyphs({', '.join(str(run[0] if len(run) == 1 else run) for run in glyph_runs(self._data))})"


builders["cells"] = Cells


def glyph_runs(data: tuple[Any, ...]) -> list[range]:
    """The glyphs of a kind of cell that is by glyphs or by terrain, as ranges."""
    ends = [GLYPH_CMAP_OFF + symbol for symbol in _TERRAIN[data[1]]] if data[0] == "terrain" else data[1:]
    return [range(first, last + 1) for first, last in zip(ends[::2], ends[1::2], strict=True)]


def chars(characters: str) -> Cells:
    """Returns the cells whose entry in `chars` is any of these 1 to 255 characters, all printable and below 256."""
    return Cells(("chars", characters))


def glyphs(*numbers: int | Iterable[int]) -> Cells:
    """Returns the cells that show any of 1 to 100,000 glyphs. An argument is one, or a range, a list or an array."""
    groups = (group if isinstance(group, Iterable) else [group] for group in numbers)
    given = list(itertools.islice(itertools.chain.from_iterable(groups), _MOST_GLYPHS + 1))
    chosen = {integer("each glyph", glyph, 0, MAX_GLYPH) for glyph in given}
    integer("the number of glyphs", len(given), 1, _MOST_GLYPHS)
    firsts, lasts = ([glyph for glyph in chosen if glyph + side not in chosen] for side in (-1, 1))
    return Cells(("glyphs", *sorted(firsts + lasts)))


def terrain(name: str) -> Cells:
    """Returns the cells that show a feature of the dungeon, such as "lava", "altar" or "closed door"."""
    return Cells(("terrain", name))


def described(text: str) -> Cells:
    """Returns the cells whose entry in `screen_descriptions` contains the text. It is the slowest kind by far."""
    return Cells(("described", text))
