"""Saving the episodes that a pool keeps.

Native code holds each until it is dropped here, after it is saved. So an interrupt or a full disk loses none.
"""

from __future__ import annotations

import multiprocessing.util
from collections.abc import Sequence
from typing import Any

from nlewrap._core.infos.keys import Info, read_outcome
from nlewrap._core.pool import Pool
from nlewrap._core.replays.inputs import History, Setup
from nlewrap._core.replays.replay_folder import ReplayFolder
from nlewrap._core.saved_game import SavedGame
from nlewrap._native import lib, text
from nlewrap._util.calls import warn_from_outside


class PoolRecorder:
    """Its callers hold the pool's claim, but for `finish`.

    Attributes:
        is_behind: Whether the latest `save` failed or was interrupted.
    """

    is_behind = False

    def __init__(self, pool: Pool, folder: ReplayFolder) -> None:
        self._handle, self._claim, self._folder = pool.handle, pool.claim, folder
        self._setups: Sequence[Setup] = [core.setup for core in pool.cores]
        self._names = pool.cores[0].program.names
        self._latest: tuple[SavedGame, History, Info] | None = None  # a second try needs the same objects
        # For when the pool is dropped or the process ends, even a worker of `multiprocessing`, with no `close`.
        self._finalizer = multiprocessing.util.Finalize(pool, self.finish, exitpriority=0)

    def save(self) -> None:
        """Saves those of the envs that are not in flight. After an OSError, the rest wait for the next call."""
        self.is_behind = True
        while self._handle is not None and (kept := lib.nw_pool_oldest_episode(self._handle)):
            if self._latest is None or self._latest[0].handle != kept.snapshot:
                self._latest = self._read(kept)
            saved, history, outcome = self._latest
            try:
                self._folder.add(history, outcome)
            except ValueError as error:
                lib.nw_pool_drop_episode(self._handle, saved.handle)
                warn_from_outside(f"An episode was not recorded in {self._folder.path}: {error}", RuntimeWarning)
            lib.nw_pool_drop_episode(self._handle, saved.handle)
        self.is_behind = False

    def _read(self, kept: Any) -> tuple[SavedGame, History, Info]:
        saved = SavedGame(lib.nw_snapshot_share(kept.snapshot), self._setups[kept.env])
        history = saved.history(text(kept.end.fault) if kept.result.faulted else None)
        return saved, history, read_outcome(kept.result, kept.end, self._names)

    def finish(self) -> None:
        """Stops the pool's threads, and saves the rest. While a call is under way, it leaves that to the finalizer."""
        try:
            if self._claim.setdefault(0, self) is self and self._handle is not None:
                lib.nw_pool_park(self._handle)
                self.save()
                self._handle = self._latest = None
                self._finalizer.cancel()
        finally:
            if self._claim.get(0) is self:
                del self._claim[0]
