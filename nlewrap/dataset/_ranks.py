"""What a data set needs among PyTorch's processes: each rank's games, and an epoch that reaches a loader's workers.

PyTorch is never imported here. If the program has not imported it, there are no ranks and no workers.
"""

from __future__ import annotations

import collections
import hashlib
import os
import string
import sys
import weakref
from collections.abc import Sequence
from multiprocessing.sharedctypes import RawValue
from typing import Any

from nlewrap.dataset._games import GameFile


def process_group() -> tuple[int, int] | None:
    """This process's rank and the number of ranks, if it is in a group of `torch.distributed`."""
    group = sys.modules.get("torch.distributed")
    if group is not None and group.is_available() and group.is_initialized():
        return group.get_rank(), group.get_world_size()
    return None


def worker_number() -> int | None:
    """Which of a `DataLoader`'s workers this process is, if any."""
    torch_data = sys.modules.get("torch.utils.data")
    info = torch_data and torch_data.get_worker_info()
    return info.id if info else None


def deal(games: Sequence[GameFile], world_size: int, salt: object) -> list[int]:
    """The rank of each game, for at least `world_size` games.

    It comes from the file's name, so ranks agree even if one sees more files than another. Names that end in a count,
    as those of `record=` do, are dealt in rounds of one to each rank.
    """
    ranks = []
    for game in games:
        series = game.path.stem.rstrip(string.digits)
        round_number, place = divmod(int(game.path.stem.removeprefix(series) or 0), world_size)
        first = hashlib.sha256(repr((salt, series, round_number)).encode()).digest()
        ranks.append((int.from_bytes(first, "little") + place) % world_size)
    # With very few games, a rank may have got none. It takes one from a rank that has several.
    counts = collections.Counter(ranks)
    starving = [rank for rank in range(world_size) if not counts[rank]]
    for index, rank in enumerate(ranks):
        if starving and counts[rank] > 1:
            counts[rank] -= 1
            ranks[index] = starving.pop()
    return ranks


class Epoch:
    """A number that a `DataLoader`'s persistent workers follow, through memory that they share with its process."""

    def __init__(self, value: int, parents_cell: Any = None) -> None:
        self.value, self._cell = value, parents_cell
        self._owner: int | None = None  # the process that writes to the cell
        self._last_reader: int | None = None
        _epochs.add(self)

    def set(self, value: int) -> None:
        self.value = value
        if self._owner == os.getpid():
            self._cell.value = value
        else:
            self._cell = None

    def cell_for_children(self) -> Any:
        if self._owner != os.getpid():
            self._cell, self._owner = RawValue("Q", self.value), os.getpid()
        return self._cell

    def for_iteration(self) -> int:
        """The epoch to begin. A worker's first is the one that it was started with."""
        if self._last_reader == os.getpid() and self._cell is not None and worker_number() is not None:
            self.value = self._cell.value
        self._last_reader = os.getpid()
        return self.value


_epochs: weakref.WeakSet[Epoch] = weakref.WeakSet()
os.register_at_fork(before=lambda: [epoch.cell_for_children() for epoch in list(_epochs)])
