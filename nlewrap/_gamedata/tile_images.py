"""NetHack's own tiles, as pixels."""

import functools
import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nlewrap._gamedata.tile_numbers import TILE_FILES
from nlewrap._native import lib

SIZE: int = lib.NW_TILE_SIDE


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
