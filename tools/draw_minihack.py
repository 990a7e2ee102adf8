"""Draws a level of each MiniHack family: `python tools/draw_minihack.py > docs/minihack.svg`. It needs `minigrid`."""

import itertools
import sys
import tempfile
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from nlewrap.minihack import MiniHackNavigation

# The id that stands for each family, in rows that fit the width.
ROWS = [
    ["Room-Ultimate-15x15-v0", "KeyRoom-S15-v0", "MazeWalk-15x15-v0", "HideNSeek-Big-v0", "LavaCrossingS11N5-v0"],
    ["Corridor-R3-v0", "MultiRoom-N6-v0"],
    ["River-v0", "CorridorBattle-v0", "ExploreMaze-Hard-v0"],
    ["Memento-F4-v0", "Labyrinth-Small-v0"],
    ["Sokoban3a-v1", "Boxoban-Medium-v0", "Eat-Distr-v0", "LockedDoor-v0", "Levitate-Boots-Full-v0"],
    ["Freeze-Wand-Full-v0", "LavaCross-Full-v0", "WoD-Hard-Full-v0", "Quest-Easy-v0"],
]
MADE_UP_PUZZLE = "; 0\n##########\n#  #   . #\n# $  $   #\n#  ## #  #\n#. $@ $ .#\n#   #  . #\n##########\n"
PALETTE = (  # by NetHack's number. Its black would not show
    *("#777", "#d44", "#4a4", "#b73", "#56f", "#b5b", "#4bb", "#bbb"),
    *("#888", "#f93", "#6e6", "#ee5", "#8af", "#f7f", "#7ff", "#fff"),
)
CELL_WIDTH, CELL_HEIGHT, GAP = 7, 12, 3
REVEAL_MAP = 6  # ^F, in wizard mode


def map_of(name: str, **arguments: Any) -> tuple[Any, Any]:
    """The characters and colours at the start, with all of the terrain revealed and the rock around it cut off."""
    with gym.make(f"nlewrap/MiniHack-{name}", **arguments) as env:
        env.reset(seed=0)
        level = env.unwrapped.level
    with MiniHackNavigation(des_file=level, wizard=True, actions=[REVEAL_MAP]) as env:
        env.reset(seed=0)
        obs = env.step(0)[0]
    ys, xs = np.nonzero(obs["chars"] != ord(" "))
    window = np.s_[ys.min() : ys.max() + 1, xs.min() : xs.max() + 1]
    return obs["chars"][window], obs["colors"][window]


def texts_of(chars: Any, colors: Any, left: int, top: int) -> Iterator[str]:
    """Each character has its own position, so that the cells line up in any font."""
    for y, (row, row_colors) in enumerate(zip(chars, colors, strict=True)):
        for color, run in itertools.groupby(np.flatnonzero(row != ord(" ")), row_colors.item):
            xs = list(run)
            places = " ".join(str((left + x) * CELL_WIDTH) for x in xs)
            text = escape(row[xs].tobytes().decode("latin-1"), quote=False)
            yield f'<text x="{places}" y="{(top + y) * CELL_HEIGHT}" fill="{PALETTE[color]}">{text}</text>'


def picture() -> str:
    parts, top, width = [], 2, 0
    with tempfile.TemporaryDirectory() as puzzles:
        Path(puzzles, "medium/train").mkdir(parents=True)
        Path(puzzles, "medium/train/0.txt").write_text(MADE_UP_PUZZLE, encoding="ascii")
        for names in ROWS:
            left, height = GAP, 0
            for name in names:
                chars, colors = map_of(name, **{"puzzles": puzzles} if "Boxoban" in name else {})
                title = name.rpartition("-")[0]
                parts.append(f'<text x="{left * CELL_WIDTH}" y="{top * CELL_HEIGHT}" fill="#fd8">{title}</text>')
                parts += texts_of(chars, colors, left, top + 1)
                left, height = left + max(chars.shape[1], len(title)) + GAP, max(height, len(chars))
            top, width = top + height + GAP, max(width, left)
    size = f'width="{width * CELL_WIDTH}" height="{(top - 1) * CELL_HEIGHT}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="monospace" font-size="11.5">'
    return "\n".join([opening, f'<rect {size} fill="#111"/>', *parts, "</svg>\n"])


if __name__ == "__main__":
    sys.stdout.write(picture())
