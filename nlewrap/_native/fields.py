"""The native table of observation fields, which gives each one's dtype, shape and bounds."""

import functools
import itertools
from typing import Any, NamedTuple

import numpy as np

from nlewrap._native import lib, text


class Field(NamedTuple):
    """The array of one observation key."""

    position: int  # in the native table. A crop has that of its whole field
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    low: int
    high: int
    needs_terminal: bool


class Crop(NamedTuple):
    """The size of the `_crop` keys, and the value of their cells beyond the edge."""

    height: int = 9
    width: int = 9
    pad: int | None = None  # None pads each as unseen. Of a number, a field of bytes gets its low byte


USUAL_CROP = Crop()

_ROWS = {
    text(row.name): row
    for row in itertools.takewhile(lambda row: row.name, (lib.nw_fields()[i] for i in itertools.count()))
}
FIELDS = {
    key: Field(
        position, np.dtype(text(row.dtype)), tuple(filter(None, row.shape)), row.low, row.high, key.startswith("tty_")
    )
    for position, (key, row) in enumerate(_ROWS.items())
}
NLE_FIELDS = {key: field for key, field in FIELDS.items() if _ROWS[key].is_nles}
# Each `_crop` key, with the key that it is a window of.
WINDOW_KEYS = {f"{key}_crop": key for key, row in _ROWS.items() if row.covers}
# For each map with one number a cell, what it holds for a cell that has never been seen.
UNSEEN = {key: row.unseen for key, row in _ROWS.items() if row.covers == lib.NW_COVERS_MAP and not row.shape[2]}


@functools.lru_cache(maxsize=64)
def fields_with(crop: Crop) -> dict[str, Field]:
    """Every key's field: `FIELDS`, and their crops at this size."""
    fields = dict(FIELDS)
    for key, whole_key in WINDOW_KEYS.items():
        whole = FIELDS[whole_key]
        scale = whole.shape[0] // FIELDS["tty_chars" if whole.needs_terminal else "glyphs"].shape[0]  # of a picture
        shape = (crop.height * scale, crop.width * scale, *whole.shape[2:])
        pad = whole.low if crop.pad is None else np.array(crop.pad).astype(whole.dtype).item()
        fields[key] = whole._replace(shape=shape, low=min(whole.low, pad), high=max(whole.high, pad))
    return fields
