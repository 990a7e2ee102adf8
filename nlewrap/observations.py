"""Observation keys, their arrays and their spaces, all from the native table of fields."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from nlewrap._native.fields import FIELDS, USUAL_CROP, WINDOW_KEYS, Crop, fields_with
from nlewrap._util.checks import integer, strings

__all__ = ["OBSERVATION_KEYS", "Observation", "allocate"]

Observation = dict[str, NDArray[Any]]


OBSERVATION_KEYS = tuple(FIELDS)

_LARGEST_SIDE = 255


def allocate(keys: Iterable[str], batch: int | Iterable[int] = ()) -> Observation:
    """Returns a zeroed array for each key, to register at a reset or to pass as `out`.

    Args:
        keys: Names, which give crops of 9 by 9. An observation or an observation space gives crops of its own size.
        batch: Leading dimensions: the number of envs for a vector env, or the rows of a replay buffer.
    """
    leading = tuple(integer("batch", size, 0) for size in (batch if isinstance(batch, Iterable) else (batch,)))
    arrays = {}
    for key in _checked_keys(keys):
        field = fields_with(USUAL_CROP)[key]
        like = keys[key] if key in WINDOW_KEYS and isinstance(keys, Mapping) else field
        arrays[key] = np.zeros(leading + getattr(like, "shape", field.shape)[-len(field.shape) :], field.dtype)
    return arrays


def _checked_keys(keys: Iterable[str]) -> tuple[str, ...]:
    names, known = strings("the observation keys", keys), fields_with(USUAL_CROP)
    for key in names:
        if key not in known:
            raise ValueError(f"unknown observation key {key!r}; the keys are {', '.join(known)}")
    return tuple(dict.fromkeys(names))


def _checked_crop(height: Any, width: Any, pad: Any) -> Crop:
    return Crop(
        integer("obs_crop_h", height, 1, _LARGEST_SIDE),
        integer("obs_crop_w", width, 1, _LARGEST_SIDE),
        integer("obs_crop_pad", pad, -(2**15), 2**15 - 1),
    )


def _space(keys: Iterable[str], crop: Crop = USUAL_CROP) -> gym.spaces.Dict:
    fields = {key: fields_with(crop)[key] for key in keys}
    return gym.spaces.Dict({key: gym.spaces.Box(f.low, f.high, f.shape, f.dtype.type) for key, f in fields.items()})
