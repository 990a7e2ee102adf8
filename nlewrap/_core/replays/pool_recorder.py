"""Saving the episodes that a pool keeps.

Native code holds each until it is dropped here, after it is saved. So an interrupt or a full disk loses none.
"""

from __future__ import annotations

import multiprocessing.util
import os
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from nlewrap._core.infos.keys import Info, read_outcome
from nlewrap._core.pool import Pool
from nlewrap._core.replays.inputs import History, Setup
from nlewrap._core.replays.replay_folder import ReplayFolder
from nlewrap._core.saved_game import SavedGame
from nlewrap._native import lib, text
from nlewrap._util.calls import warn_from_outside

_MOST_WAITING = 128  # episodes, each a copy of its game


class PoolRecorder:
    """Its callers hold the pool's claim, but for `finish`.

    Attributes:
        is_behind: Whether the latest try to save failed or was interrupted.
    """

    is_behind = False

    def __init__(self, pool: Pool, folder: ReplayFolder) -> None:
        self._handle, self._claim, self._folder = pool.handle, pool.claim, folder
        self._setups: Sequence[Setup] = [core.setup for core in pool.cores]
        self._names = pool.cores[0].program.names
        self._latest: tuple[SavedGame, History, Info] | None = None  # a second try needs the same objects
        self._waiting = 0
        self._start_writer()
        # For when the pool is dropped or the process ends, even a worker of `multiprocessing`, with no `close`.
        self._finalizer = multiprocessing.util.Finalize(pool, self.finish, exitpriority=0)

    def _start_writer(self) -> None:
        self._writing: Future[None] = Future()  # the writer's latest turn
        self._writing.cancel()
        self._writer, self._process = ThreadPoolExecutor(1, "nlewrap-recorder"), os.getpid()

    @property
    def has_unsaved(self) -> bool:
        """Whether `save_soon` has left any."""
        return self._waiting > 0 or not self._writing.done()

    def save(self) -> None:
        """Saves those of the envs that are not in flight. After an OSError, the rest wait for the next call."""
        self.is_behind = True
        if self._process != os.getpid():  # a fork's child has no threads
            self._start_writer()
        if not self._writing.cancel():
            self._writing.result()
        if self._handle is not None and lib.nw_pool_gather_episodes(self._handle):
            self._save_gathered()
        self.is_behind, self._waiting = False, 0

    def save_soon(self, pool: Pool, ended: int) -> None:
        """The same on another thread, unless that has failed or is far behind. `ended` counts the new episodes."""
        self._waiting += ended
        if self.is_behind or self._waiting > _MOST_WAITING or self._process != os.getpid():
            self.save()
        elif self._waiting and self._writing.done() and lib.nw_pool_gather_episodes(self._handle):
            self._writing, self._waiting = Future(), 0  # first, so that after Ctrl-C `save` still knows of it
            self._writer.submit(self._save_in_background, self._writing, pool)

    def _save_in_background(self, turn: Future[None], pool: Pool) -> None:
        """Holding `pool` keeps the finalizer from running in the middle of this."""
        if turn.set_running_or_notify_cancel():
            try:
                self._save_gathered()
            except Exception:  # the caller's next try raises it
                self.is_behind = True
            finally:
                turn.set_result(None)

    def _save_gathered(self) -> None:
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
                self._writer.shutdown(wait=False)
                self._finalizer.cancel()
        finally:
            if self._claim.get(0) is self:
                del self._claim[0]
