"""Arrays that are safe for the caller to keep, without making new ones at every step."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from nlewrap.observations import _FIELDS, Observation, _pointers

_MOST_SETS = 3  # enough for a loop that holds on to the last two frames


class FreshArrays:
    """Hands out a set of arrays that nothing else refers to, for native code to write whole.

    Most loops drop each frame a step or two later. Its arrays then come round again, which costs less than
    allocating and much less than copying. A view, a tensor or a buffer made from an array counts as a reference.
    """

    def __init__(self, keys: tuple[str, ...], batch: tuple[int, ...] = ()) -> None:
        self._keys, self._batch = keys, batch
        self._sets: list[tuple[Any, int, Observation, Any]] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return FreshArrays, (self._keys, self._batch)

    def take(self) -> tuple[Observation, Any]:
        """Returns the arrays in a new dict, and the native pointers to them."""
        for values, references_when_free, arrays, pointers in self._sets:
            if sum(map(sys.getrefcount, values)) == references_when_free:
                return arrays.copy(), pointers
        arrays = {key: np.empty(self._batch + _FIELDS[key].shape, _FIELDS[key].dtype) for key in self._keys}
        values, pointers = tuple(arrays.values()), _pointers(arrays)
        self._sets[_MOST_SETS - 1 :] = [(values, sum(map(sys.getrefcount, values)), arrays, pointers)]
        return arrays.copy(), pointers
