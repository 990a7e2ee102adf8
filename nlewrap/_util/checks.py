"""Checks of arguments that several modules take."""

import itertools
import math
import operator
import reprlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

_INT64 = np.dtype(np.int64)
_LONGEST_ROW = 1_000_000


def integer(name: str, value: Any, lowest: int, highest: int | None = None) -> int:
    """Returns `value` as an int, or raises an error that names it."""
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {reprlib.repr(value)}") from None
    if number < lowest or (highest is not None and number > highest):
        bounds = f"at least {lowest}" if highest is None else f"from {lowest} to {highest}"
        raise ValueError(f"{name} must be {bounds}, not {number}")
    return number


def ordered(name: str, values: Any) -> Any:
    """Refuses a set, which has no order, and a mapping, whose values would be dropped."""
    if isinstance(values, set | frozenset | Mapping):
        raise TypeError(f"{name} must be a sequence, such as a list, not a {type(values).__name__}")
    return values


def length_of(name: str, values: Any, most: int) -> int:
    """The length of a sequence, such as a list or an array. It reads none of the entries."""
    if isinstance(ordered(name, values), str | bytes) or not hasattr(values, "__len__"):
        raise TypeError(f"{name} must be a sequence, such as a list, not {reprlib.repr(values)}")
    length = len(values[: most + 1] if isinstance(values, range) else values)  # whose own may be too large for `len`
    if length > most:
        raise ValueError(f"{name} is over the limit of {most:,} entries")
    return length


def as_array(name: str, values: Any) -> NDArray[Any]:
    """`np.asarray`, but it refuses a huge list or range before reading it."""
    if isinstance(values, list | tuple | range):
        length_of(name, values, _LONGEST_ROW)
    return np.asarray(values)


def _is_whole(array: NDArray[Any]) -> bool:
    if array.dtype.kind == "f":  # the bound also keeps out NaN, and what int64 can't hold
        return bool(np.all((np.abs(array) < np.float64(2**63)) & (array == np.floor(array))))
    return array.dtype.kind in "iub"


def choice(name: str, value: Any, count: int) -> int:
    """An action or a key: a whole number of any type, from 0 to `count - 1`. Anything else is a ValueError."""
    try:
        number = operator.index(value)
    except TypeError:
        array = as_array(name, value)
        if array.ndim or not _is_whole(array):
            raise ValueError(f"{name} must be an integer, not {reprlib.repr(value)}") from None
        number = int(array)
    return integer(name, number, 0, count - 1)


def choices(name: str, values: Any, *shape: int) -> NDArray[np.int64]:
    """A contiguous array of actions, under the rules of `choice`. The caller checks their range."""
    array = as_array(name, values)
    if array.dtype is _INT64 and array.shape == shape and array.flags.c_contiguous:  # the usual case, quickly
        return array
    if array.dtype.kind in "fb" and _is_whole(array):
        array = array.astype(np.int64)
    if array.dtype.kind in "iu" and array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, not {array.shape}")
    return integers(name, array.ravel(), math.prod(shape)).reshape(shape)


def integers(name: str, values: Any, count: int | None = None) -> NDArray[np.int64]:
    """A contiguous row of integers, such as env ids."""
    array = as_array(name, values)
    if array.dtype.kind not in "iu" and array.size:
        raise ValueError(f"{name} must be integers, not {array.dtype}")
    if array.ndim != 1 or count not in (None, len(array)):
        raise ValueError(f"{name} must have shape ({'n' if count is None else count},), not {array.shape}")
    return np.ascontiguousarray(array, np.int64)


def strings(name: str, values: Any, most: int = 100_000) -> tuple[str, ...]:
    """Refuses one bare string too, which would pass for a sequence of letters."""
    items = (
        None
        if isinstance(values, str) or not hasattr(values, "__iter__")
        else tuple(itertools.islice(values, most + 1))
    )
    if items is None or not all(isinstance(item, str) for item in items):
        raise TypeError(f"{name} must be a sequence of strings, not {reprlib.repr(values)}")
    if len(items) > most:
        raise ValueError(f"{name} is over the limit of {most:,} entries")
    return items
