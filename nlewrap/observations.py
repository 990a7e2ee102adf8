"""Observation keys, their arrays and their spaces, all from the native table of fields."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from nlewrap._checks import integer, strings
from nlewrap._native import ffi, lib, text

__all__ = ["OBSERVATION_KEYS", "Observation", "allocate"]

Observation = dict[str, NDArray[Any]]


class _Field(NamedTuple):
    position: int
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    low: int
    high: int
    needs_terminal: bool


_FIELDS = {
    text(field.name): _Field(
        position,
        np.dtype(text(field.dtype)),
        tuple(filter(None, field.shape)),
        field.low,
        field.high,
        field.needs_terminal,
    )
    for position, field in enumerate(lib.nw_fields()[0 : lib.NW_FIELD_COUNT])
}

OBSERVATION_KEYS = tuple(_FIELDS)


def allocate(keys: Iterable[str], batch: int | Iterable[int] = ()) -> Observation:
    """Returns a zeroed array for each key, to register at a reset or to pass as `out`.

    `batch` gives leading dimensions: the number of envs for a vector env, or the rows of a replay buffer.
    """
    leading = tuple(integer("batch", size, 0) for size in (batch if isinstance(batch, Iterable) else (batch,)))
    return {key: np.zeros(leading + _FIELDS[key].shape, _FIELDS[key].dtype) for key in _checked_keys(keys)}


def _checked_keys(keys: Iterable[str]) -> tuple[str, ...]:
    names = strings("the observation keys", keys)
    for key in names:
        if key not in _FIELDS:
            raise ValueError(f"unknown observation key {key!r}; the keys are {', '.join(_FIELDS)}")
    return tuple(dict.fromkeys(names))


def _space(keys: Iterable[str]) -> gym.spaces.Dict:
    fields = {key: _FIELDS[key] for key in keys}
    return gym.spaces.Dict({key: gym.spaces.Box(f.low, f.high, f.shape, f.dtype.type) for key, f in fields.items()})


def _checked_arrays(arrays: Any, keys: tuple[str, ...], batch: tuple[int, ...] = ()) -> Observation:
    """Refuses arrays that native code could not safely write, rather than writing to a copy."""
    if not isinstance(arrays, Mapping):
        raise TypeError(f"expected a dict with an array for each of {', '.join(keys)}, not {type(arrays).__name__}")
    for key in arrays:
        if key not in keys:
            raise ValueError(f"there is an array for {key!r}, which is not among the keys {', '.join(keys)}")
    for key in keys:
        if key not in arrays:
            raise ValueError(f"there is no array for {key!r}")
        array, field = arrays[key], _FIELDS[key]
        if not isinstance(array, np.ndarray):
            raise TypeError(f"the array for {key!r} must be a NumPy array, not {type(array).__name__}")
        if array.dtype != field.dtype:
            raise TypeError(f"the array for {key!r} must have dtype {field.dtype}, not {array.dtype}")
        if array.shape != batch + field.shape:
            raise ValueError(f"the array for {key!r} must have shape {batch + field.shape}, not {array.shape}")
        for flag, fault in (
            ("C_CONTIGUOUS", "strided"),
            ("WRITEABLE", "read-only"),
            ("ALIGNED", "misaligned"),
        ):
            if not array.flags[flag]:  # type: ignore[index]
                raise ValueError(f"the array for {key!r} is {fault}")
    for first, second in itertools.combinations(keys, 2):
        if np.may_share_memory(arrays[first], arrays[second]):
            raise ValueError(f"the arrays for {first!r} and {second!r} overlap")
    return {key: arrays[key] for key in keys}


def _arrays_to_observe(keys: tuple[Any, ...], out: Any, has_terminal: bool, batch: tuple[int, ...] = ()) -> Observation:
    """Interprets the arguments of `observe`: keys one by one or as a sequence, and `out` as a dict or an array."""
    if len(keys) == 1 and not isinstance(keys[0], str):
        keys = keys[0]
    names = _checked_keys(out if not keys and isinstance(out, Mapping) else keys)
    for key in names:
        if _FIELDS[key].needs_terminal and not has_terminal:
            raise ValueError(
                f"{key!r} depends on all that was printed before, so a tty_* key must be selected at "
                "construction, in observation_keys"
            )
    if out is None:
        return {key: np.empty(batch + _FIELDS[key].shape, _FIELDS[key].dtype) for key in names}
    return _checked_arrays({names[0]: out} if len(names) == 1 and isinstance(out, np.ndarray) else out, names, batch)


def _pointers(arrays: Mapping[str, NDArray[Any]]) -> Any:
    """The caller keeps the arrays alive."""
    pointers = ffi.new("nw_arrays *")
    slots = pointers.field
    for key, array in arrays.items():
        slots[_FIELDS[key].position] = ffi.from_buffer(array)
    return pointers
