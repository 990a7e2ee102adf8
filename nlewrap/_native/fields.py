"""The native table of observation fields, which gives each one's dtype, shape and bounds."""

import functools
from typing import Any, NamedTuple

import numpy as np

from nlewrap._native import lib, text


class Field(NamedTuple):
    position: int
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    low: int
    high: int
    needs_terminal: bool


FIELDS = {
    text(field.name): Field(
        position,
        np.dtype(text(field.dtype)),
        tuple(filter(None, field.shape)),
        field.low,
        field.high,
        field.needs_terminal,
    )
    for position, field in enumerate(lib.nw_fields()[0 : lib.NW_FIELD_COUNT])
}
WINDOW_KEYS = tuple(map(text, lib.nw_window_names()[0 : lib.NW_WINDOW_COUNT]))


class Crop(NamedTuple):
    height: int = 9
    width: int = 9
    pad: int = 0  # for cells beyond the edge. A field of bytes gets its low byte


USUAL_CROP = Crop()


@functools.lru_cache(maxsize=64)
def fields_with(crop: Crop) -> dict[str, Field]:
    """`FIELDS`, and the windows: the crops and pictures that are made from those."""
    fields = dict(FIELDS)
    for position, key in enumerate(WINDOW_KEYS, len(FIELDS)):
        if key.startswith("pixel"):
            cells = crop[:2] if key == "pixel_crop" else FIELDS["glyphs"].shape
            shape = (*(side * lib.NW_TILE_SIDE for side in cells), 3)
            fields[key] = Field(position, np.dtype(np.uint8), shape, 0, 255, False)
        else:
            whole = FIELDS[key.removesuffix("_crop")]
            pad, shape = np.array(crop.pad).astype(whole.dtype).item(), (*crop[:2], *whole.shape[2:])
            fields[key] = whole._replace(
                position=position, shape=shape, low=min(whole.low, pad), high=max(whole.high, pad)
            )
    return fields
