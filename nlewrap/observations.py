"""Observation keys, their arrays and their spaces, all from the native table of fields."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlewrap._native.fields import CROP_KEYS, NLE_FIELDS, USUAL_CROP, fields_with
from nlewrap._native.keys import checked_keys
from nlewrap._util.checks import integer

__all__ = ["OBSERVATION_KEYS", "Observation", "allocate"]

Observation = dict[str, NDArray[Any]]
_MOST_DIMENSIONS = 16

OBSERVATION_KEYS = tuple(NLE_FIELDS)
"""NLE's 17 keys."""


def allocate(keys: Iterable[str], batch: int | Iterable[int] = ()) -> Observation:
    """Returns a zeroed array for each key, to register at a reset or to pass as `out`.

    Args:
        keys: Names, which give crops of 9 by 9. An observation or an observation space gives crops of its own size.
        batch: Leading dimensions: the number of envs for a vector env, or the rows of a replay buffer.
    """
    sizes = itertools.islice(batch, _MOST_DIMENSIONS + 1) if isinstance(batch, Iterable) else (batch,)
    leading = tuple(integer("batch", size, 0) for size in sizes)
    if len(leading) > _MOST_DIMENSIONS:
        raise ValueError(f"batch has more than {_MOST_DIMENSIONS} dimensions")
    arrays = {}
    for key in checked_keys(keys):
        field = fields_with(USUAL_CROP)[key]
        like = keys[key] if key in CROP_KEYS and isinstance(keys, Mapping) else field
        arrays[key] = np.zeros(leading + getattr(like, "shape", field.shape)[-len(field.shape) :], field.dtype)
    return arrays
