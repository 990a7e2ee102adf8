"""The map as a picture, in NetHack's own tiles."""

from __future__ import annotations

import functools
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlewrap._gamedata.tile_numbers import TILE_FILES, glyph2tile

SIZE = 16


@functools.cache
def load(paths: tuple[Path, ...] = TILE_FILES) -> NDArray[np.uint8]:
    """Every tile, as `[tile, y, x, rgb]`. A file has a letter for each colour, then each tile's letters in braces."""
    parts = []
    for path in paths:
        with open(path, "rb") as file:
            text = file.read()
        palette = np.zeros((256, 3), np.uint8)
        for letter, color in re.findall(rb"^(.) = \((.*)\)", text, re.MULTILINE):
            palette[ord(letter)] = [int(part) for part in color.split(b",")]
        letters = b"".join(b"".join(re.findall(rb"\{(.*?)\}", text, re.DOTALL)).split())
        parts.append(palette[np.frombuffer(letters, np.uint8)].reshape(-1, SIZE, SIZE, 3))
    return np.concatenate(parts)


def join(cells: NDArray[Any]) -> NDArray[Any]:
    """Makes one picture of `[row, column, y, x, ...]`."""
    rows, columns, height, width, *channels = cells.shape
    return cells.swapaxes(1, 2).reshape(rows * height, columns * width, *channels)


def numbers(glyphs: NDArray[Any]) -> NDArray[Any]:
    found: NDArray[Any] = np.asarray(glyph2tile)[glyphs]
    return found


def draw(glyphs: NDArray[Any]) -> NDArray[np.uint8]:
    return join(load()[numbers(glyphs)])
