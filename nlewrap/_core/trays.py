"""The batches that a pool's threads fill as they finish, so that receiving copies nothing."""

from __future__ import annotations

from typing import Any

from nlewrap._core.arrays import FreshArrays
from nlewrap._native import ffi, lib
from nlewrap._native.fields import Crop
from nlewrap._util.calls import finish_if_interrupted
from nlewrap.observations import Observation

MOST_TRAYS = 64  # with smaller batches than that comes to, a copy costs little beside the call


class Trays:
    """Hold it for as long as the pool's threads may run."""

    def __init__(self, keys: tuple[str, ...], crop: Crop, count: int, rows: int) -> None:
        self._rows, self._source = rows, FreshArrays(keys, crop, (rows,), in_use=count)
        self._trays = [self._source.take() for _ in range(count)]
        self._pointers = ffi.new("nw_arrays *[]", [target.pointers for _, target in self._trays])

    def give_to(self, pool: Any) -> None:
        lib.nw_pool_set_trays(pool, self._pointers, len(self._trays), self._rows)

    def take(self, index: int) -> Observation:
        """Returns the one that has just been received, and puts another in its place."""
        full, empty = self._trays[index], self._source.take()

        def replace() -> None:
            self._pointers[index], self._trays[index] = empty[1].pointers, empty

        finish_if_interrupted(replace)
        return full[0]
