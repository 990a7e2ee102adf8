"""The native table of observation fields, which gives each one's dtype, shape and bounds."""

import functools
import itertools
from typing import Any, NamedTuple

import numpy as np

from nlewrap._native import lib, text


class Column(NamedTuple):
    """A column of a table, with its bounds."""

    name: str
    low: int
    high: int


class Field(NamedTuple):
    """The array of one observation key."""

    position: int  # in the native table. A crop has that of its whole field
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    low: int
    high: int
    needs_terminal: bool
    columns: tuple[Column, ...]  # of a table, which has them as its last dimension


class Crop(NamedTuple):
    """The size of the `_crop` keys, and the value of their cells beyond the edge."""

    height: int = 9
    width: int = 9
    pad: int | None = None  # None pads each as unseen. Of a number, a field of bytes gets its low byte


USUAL_CROP = Crop()


def _field(position: int, row: Any) -> Field:
    shape = tuple(filter(None, row.shape))
    columns = (
        tuple(Column(text(one.name), one.low, one.high) for one in row.columns[0 : shape[-1]]) if row.columns else ()
    )
    low = min((column.low for column in columns), default=row.low)
    high = max((column.high for column in columns), default=row.high)
    return Field(position, np.dtype(text(row.dtype)), shape, low, high, text(row.name).startswith("tty_"), columns)


_ROWS = {
    text(row.name): row
    for row in itertools.takewhile(lambda row: row.name, (lib.nw_fields()[i] for i in itertools.count()))
}
FIELDS = {key: _field(position, row) for position, (key, row) in enumerate(_ROWS.items())}
NLE_FIELDS = {key: field for key, field in FIELDS.items() if _ROWS[key].is_nles}
# Each `_crop` key, with the key that it is a window of.
CROP_KEYS = {f"{key}_crop": key for key, row in _ROWS.items() if row.covers}
# Those that MiniHack has. They are padded as `Crop.pad` says, and the others always as unseen.
WINDOW_KEYS = {key: whole for key, whole in CROP_KEYS.items() if not _ROWS[whole].ignores_pad}
# For each of those maps that has one number a cell, what it holds for a cell that has never been seen.
UNSEEN = {key: _ROWS[key].unseen for key in WINDOW_KEYS.values() if FIELDS[key].shape == FIELDS["glyphs"].shape}


@functools.lru_cache(maxsize=64)
def fields_with(crop: Crop) -> dict[str, Field]:
    """Every key's field: `FIELDS`, and their crops at this size."""
    fields = dict(FIELDS)
    for key, whole_key in CROP_KEYS.items():
        whole = FIELDS[whole_key]
        scale = whole.shape[0] // FIELDS["tty_chars" if whole.needs_terminal else "glyphs"].shape[0]  # of a picture
        shape = (crop.height * scale, crop.width * scale, *whole.shape[2:])
        pad = whole.low if crop.pad is None or key not in WINDOW_KEYS else np.array(crop.pad).astype(whole.dtype).item()
        fields[key] = whole._replace(shape=shape, low=min(whole.low, pad), high=max(whole.high, pad))
    return fields
