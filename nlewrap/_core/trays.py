"""The batches that a pool's threads fill as they finish, so that receiving copies nothing."""

from __future__ import annotations

from typing import Any

from nlewrap._core.arrays import FreshArrays, FreshColumns
from nlewrap._native import ffi, lib
from nlewrap._native.fields import Crop
from nlewrap._util.calls import finish_if_interrupted
from nlewrap.observations import Observation

MOST_TRAYS = 64  # with smaller batches than that comes to, a copy costs little beside the call


class Trays:
    """Hold it for as long as the pool's threads may run.

    Attributes:
        filling: The caller's views and the `ArraySet` of each tray that the threads have.
        spares: Where the next ones come from.
        columns: For the rest of a batch.
    """

    def __init__(self, keys: tuple[str, ...], crop: Crop, step_keys: tuple[str, ...], count: int, rows: int) -> None:
        self.rows, self.spares = rows, FreshArrays(keys, crop, (rows,), in_use=count)
        self.columns = FreshColumns(rows, (*step_keys, "env_id"))
        self.filling = [self.spares.take() for _ in range(count)]
        self._pointers = ffi.new("nw_arrays *[]", [target.pointers for _, target in self.filling])

    def give_to(self, pool: Any) -> None:
        lib.nw_pool_set_trays(pool, self._pointers, len(self.filling), self.rows)

    def take(self, index: int) -> Observation:
        """Returns the one that has just been received, and puts another in its place."""
        full, empty = self.filling[index], self.spares.take()

        def replace() -> None:
            self._pointers[index], self.filling[index] = empty[1].pointers, empty

        finish_if_interrupted(replace)
        return full[0]
