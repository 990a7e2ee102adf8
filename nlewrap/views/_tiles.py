"""The map as a picture, in NetHack's own tiles."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlewrap._gamedata.tile_images import SIZE as SIZE
from nlewrap._gamedata.tile_images import load as load
from nlewrap._gamedata.tile_numbers import glyph2tile


def join(cells: NDArray[Any]) -> NDArray[Any]:
    """Makes one picture of `[row, column, y, x, ...]`."""
    rows, columns, height, width, *channels = cells.shape
    return cells.swapaxes(1, 2).reshape(rows * height, columns * width, *channels)


def numbers(glyphs: NDArray[Any]) -> NDArray[Any]:
    found: NDArray[Any] = np.asarray(glyph2tile)[glyphs]
    return found


def draw(glyphs: NDArray[Any]) -> NDArray[np.uint8]:
    return join(load()[numbers(glyphs)])
