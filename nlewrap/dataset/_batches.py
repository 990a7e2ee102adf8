"""Filling batches of steps from replays, on threads.

The caller's thread decides which steps go where, from the games' lengths alone, so a batch is the same for any number
of threads. Each thread keeps the same rows, since a game that changes threads has to be moved.
"""

from __future__ import annotations

import heapq
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from nlewrap._core.arrays import ArraySet
from nlewrap._core.playback.step_writer import STEP_COLUMNS, FreshSteps, PlayerFailed, StepWriter, last_flags
from nlewrap._core.replays.inputs import History
from nlewrap._native.fields import Crop
from nlewrap.dataset._games import GameFile
from nlewrap.dataset._verified import Loaded, Verifier
from nlewrap.observations import Observation


class _Game:
    """A game in a row, from its step `begins` of all the row's steps."""

    def __init__(self, file: GameFile, history: History, begins: int) -> None:
        self.file, self.history = file, history
        self.keypresses = np.frombuffer(history.inputs.keypresses, np.uint8)
        self.actions = history.inputs.given_actions()
        self.begins, self.ends = begins, begins + len(self.keypresses)
        self.player: StepWriter | None = None  # its thread's


class _Run(NamedTuple):
    """Consecutive steps of one game, in one batch."""

    game: _Game
    row: int
    start: int
    stop: int


def _with_steps(epochs: Iterable[list[GameFile]]) -> Iterator[Loaded]:
    """Loads each epoch's games, and leaves out those that have no step."""
    for files in epochs:
        has_steps = False
        for file in files:
            if (history := file.load()).inputs.keypresses:
                has_steps = True
                yield file, history
        if not has_steps:
            raise ValueError(f"none of the {len(files):,} game(s) to play has a step, such as {files[0].path}")


class Batches:
    """One pass over epochs of games, as batches of `shape`."""

    def __init__(
        self,
        epochs: Iterable[list[GameFile]],
        keys: tuple[str, ...],
        crop: Crop,
        shape: tuple[int, int],
        threads: int,
        verifier: Verifier,
    ) -> None:
        self._histories, self._keys = verifier.passed(_with_steps(epochs), threads), keys
        self._rows, self._length = shape
        self._crop = crop
        self._arrays: FreshSteps | None = None  # until the first game shows the shape of an action
        self._threads = [ThreadPoolExecutor(1, "nlewrap-replays") for _ in range(min(threads, self._rows))]
        self._stop = threading.Event()
        self._planned = 0  # steps of each row
        self._latest: list[_Game | None] = [None] * self._rows
        self._free_from = [(0, row) for row in range(self._rows)]  # a heap

    def __iter__(self) -> Iterator[Observation]:
        """Gives each batch while the next is under way, so that no thread waits for the slowest."""
        try:
            following = self._begin_batch()
            while following is not None:
                (batch, shares), following = following, self._begin_batch()
                for share in shares:
                    share.result()
                yield batch
        finally:
            self._stop.set()
            self._histories.close()
            for thread in self._threads:
                thread.shutdown(wait=False, cancel_futures=True)

    # ---- On the caller's thread

    def _plan(self) -> list[_Run]:
        """Says which steps the next batch has. The row that is free first gets the next game."""
        start, stop = self._planned, self._planned + self._length
        games = [(row, game) for row, game in enumerate(self._latest) if game is not None and game.ends > start]
        while self._free_from[0][0] < stop and (loaded := next(self._histories, None)) is not None:
            begins, row = self._free_from[0]
            self._latest[row] = game = _Game(*loaded, begins)
            heapq.heapreplace(self._free_from, (game.ends, row))
            games.append((row, game))
        return [_Run(game, row, max(game.begins, start) - start, min(game.ends, stop) - start) for row, game in games]

    def _begin_batch(self) -> tuple[Observation, list[Future[None]]] | None:
        if not (runs := self._plan()):
            return None
        self._arrays = self._arrays or FreshSteps(
            self._keys, self._crop, (self._rows, self._length), runs[0].game.actions.shape[1:]
        )
        batch, target = self._arrays.take()
        for name in STEP_COLUMNS:
            batch[name].fill(0)
        shares: list[list[_Run]] = [[] for _ in self._threads]
        for run in runs:
            self._write_columns(batch, run)
            shares[run.row % len(shares)].append(run)
        for ends, row in self._free_from:
            if ends < self._planned + self._length:
                for key in self._keys:
                    batch[key][row, max(ends - self._planned, 0) :] = 0
        self._planned += self._length
        pairs = zip(self._threads, shares, strict=True)
        return batch, [thread.submit(self._play, share, target) for thread, share in pairs if share]

    def _write_columns(self, batch: Observation, run: _Run) -> None:
        (game, row, start, stop), offset = run, self._planned - run.game.begins
        batch["gameids"][row, start:stop] = game.file.gameid
        batch["keypresses"][row, start:stop] = game.keypresses[offset + start : offset + stop]
        if batch["actions"].ndim - game.actions.ndim != 1:
            raise game.file.error(
                ValueError("games of commands and games of keys can't share a batch: choose with gameids")
            )
        batch["actions"][row, start:stop] = game.actions[offset + start : offset + stop]
        if game.begins and offset + start == 0:
            batch["done"][row, start] = 1
        if game.ends == self._planned + stop:
            batch["terminated"][row, stop - 1], batch["truncated"][row, stop - 1] = last_flags(game.history)

    # ---- On the other threads

    def _play(self, runs: list[_Run], target: ArraySet) -> None:
        """Writes a thread's runs. One call plays all that only go on with a game, as each may wait for the GIL."""
        games, rows, others = [], [], []
        for run in runs:
            if (player := run.game.player) is not None and player.only_presses_keys(self._length):
                games.append(run.game)
                rows.append((player, run.row * self._length))
            else:
                others.append(run)
        try:
            StepWriter.write_together(rows, target, self._length)
        except PlayerFailed as failure:
            raise games[failure.index].file.error(failure.error) from None
        for game, row, start, stop in others:
            try:
                if game.player is None:
                    game.player = StepWriter(game.history, self._keys, self._stop)
                game.player.write(target, row * self._length + start, stop - start)
                if game.player.position == game.player.length:
                    game.player.verify()
                    game.player = None
            except ValueError as error:
                raise game.file.error(error) from None
