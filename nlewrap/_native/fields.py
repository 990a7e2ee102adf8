"""The native table of observation fields, which gives each one's dtype, shape and bounds."""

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
