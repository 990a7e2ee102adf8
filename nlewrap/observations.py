"""Observation keys, their arrays and their spaces, all from the native table of fields."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from nlewrap._native.fields import FIELDS
from nlewrap._util.checks import integer, strings

__all__ = ["OBSERVATION_KEYS", "Observation", "allocate"]

Observation = dict[str, NDArray[Any]]


OBSERVATION_KEYS = tuple(FIELDS)


def allocate(keys: Iterable[str], batch: int | Iterable[int] = ()) -> Observation:
    """Returns a zeroed array for each key, to register at a reset or to pass as `out`.

    `batch` gives leading dimensions: the number of envs for a vector env, or the rows of a replay buffer.
    """
    leading = tuple(integer("batch", size, 0) for size in (batch if isinstance(batch, Iterable) else (batch,)))
    return {key: np.zeros(leading + FIELDS[key].shape, FIELDS[key].dtype) for key in _checked_keys(keys)}


def _checked_keys(keys: Iterable[str]) -> tuple[str, ...]:
    names = strings("the observation keys", keys)
    for key in names:
        if key not in FIELDS:
            raise ValueError(f"unknown observation key {key!r}; the keys are {', '.join(FIELDS)}")
    return tuple(dict.fromkeys(names))


def _space(keys: Iterable[str]) -> gym.spaces.Dict:
    fields = {key: FIELDS[key] for key in keys}
    return gym.spaces.Dict({key: gym.spaces.Box(f.low, f.high, f.shape, f.dtype.type) for key, f in fields.items()})
