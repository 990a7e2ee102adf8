"""Playing replays into arrays of steps. A step is a frame, the key pressed on it and the reward for that key."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np

from nlewrap._core.arrays import ArraySet, FreshArrays, empty_arrays
from nlewrap._core.core import Fault
from nlewrap._core.playback.player import SECONDS_BETWEEN_SIGNAL_CHECKS, Player
from nlewrap._core.replays.inputs import History
from nlewrap._core.reset import Reset
from nlewrap._core.ttyrecs.writer import Files
from nlewrap._native import ffi, lib
from nlewrap._native.fields import Crop

# What a batch has besides its observations.
STEP_COLUMNS = {
    "keypresses": np.uint8,
    "actions": np.int64,
    "rewards": np.float64,
    "terminated": np.bool_,
    "truncated": np.bool_,
    "done": np.uint8,
    "gameids": np.int32,
}
_KEYS_BETWEEN_WRITES = 512


def step_arrays(
    keys: tuple[str, ...], crop: Crop, shape: tuple[int, ...], action_shape: tuple[int, ...] = ()
) -> ArraySet:
    """Not yet written."""
    target = ArraySet(empty_arrays(keys, crop, shape), crop)
    target.arrays.update({name: np.empty(shape, dtype) for name, dtype in STEP_COLUMNS.items()})
    target.arrays["actions"] = np.empty(shape + action_shape, np.int64)
    return target


class FreshSteps(FreshArrays):
    """`FreshArrays` with the `STEP_COLUMNS`."""

    def __init__(
        self, keys: tuple[str, ...], crop: Crop, batch: tuple[int, ...], action_shape: tuple[int, ...]
    ) -> None:
        super().__init__(keys, crop, batch)
        self._action_shape = action_shape

    def _new_set(self) -> ArraySet:
        return step_arrays(self._keys, self._crop, self._batch, self._action_shape)


def last_flags(history: History) -> tuple[bool, bool]:
    """`terminated` and `truncated` for the last step. A replay that was saved in mid-game is truncated there."""
    return history.verdict.terminated, history.verdict.truncated or not history.verdict.terminated


class Abandoned(Exception):
    """Nobody waits for this work any more."""


class PlayerFailed(Exception):
    """Says which of several players raised what."""

    def __init__(self, index: int, error: ValueError) -> None:
        super().__init__(index, error)
        self.index, self.error = index, error


def _write_steps(runs: Any, count: int, done: Any, target: ArraySet) -> int:
    rewards = ffi.from_buffer("double[]", target.arrays["rewards"])
    return int(lib.nw_write_steps(runs, count, done, SECONDS_BETWEEN_SIGNAL_CHECKS, target.pointers, rewards))


class StepWriter(Player):
    """A player for which the fault that a replay recorded is an ending like any other.

    Once `stop` is set it raises `Abandoned`, which is how a worker thread is made to hear Ctrl-C.
    """

    def __init__(self, history: History, keys: tuple[str, ...], stop: threading.Event | None = None) -> None:
        self._stop = stop
        self._target: tuple[ArraySet, int] | None = None  # with the row of the replay's first step
        super().__init__(history, keys)
        self.length = len(history.inputs.keypresses)

    def _check(self, status: int) -> None:
        try:
            super()._check(status)
        except Fault as fault:
            if self.position < len(self.history.inputs.keypresses):
                raise ValueError(f"the replay diverged at step {self.position}: NetHack failed: {fault}") from None

    def _check_stop(self) -> None:
        if self._stop is not None and self._stop.is_set():
            raise Abandoned

    def _press_keys_up_to(self, end: int) -> None:
        self._check_stop()
        if self._target is None:
            return super()._press_keys_up_to(end)
        target, first_row = self._target
        run = ffi.new(
            "nw_replay_run *", (self.core.handle, self._inputs, self.position, end, first_row + self.position)
        )
        status = _write_steps(run, 1, ffi.new("size_t *"), target)
        self.position = run.position
        self._check(status)

    def only_presses_keys(self, count: int) -> bool:
        """Whether the next steps have no change of seeds or task among them or after them, and are not the last."""
        changes, end = self.history.inputs.changes, self.position + count
        return end < self.length and (self._changes_made == len(changes) or changes[self._changes_made][0] > end)

    @staticmethod
    def write_together(rows: Sequence[tuple[StepWriter, int]], target: ArraySet, count: int) -> None:
        """Does `write(target, row, count)` for players that `only_presses_keys`, without taking the GIL between them.

        Raises:
            PlayerFailed: In place of a player's ValueError.
        """
        fields = [(one.core.handle, one._inputs, one.position, one.position + count, row) for one, row in rows]
        runs, done = ffi.new("nw_replay_run[]", fields), ffi.new("size_t *")
        while done[0] < len(rows):
            rows[0][0]._check_stop()
            if status := _write_steps(runs, len(rows), done, target):
                player, _ = rows[done[0]]
                player.position = runs[done[0]].position
                try:
                    player._check(status)
                except ValueError as error:
                    raise PlayerFailed(done[0], error) from None
        for player, _ in rows:
            player.position += count

    def write(self, target: ArraySet, row: int, count: int) -> None:
        """Writes the frames and rewards of the next steps, from `row` of arrays whose leading axes count as one."""
        assert 0 <= row <= row + count <= target.arrays["rewards"].size and self.position + count <= self.length
        self._target = target, row - self.position
        try:
            self.play_to(self.position + count)
        finally:
            self._target = None

    def verify(self) -> None:
        """Plays to the end. Raises ValueError if that is not the recorded one."""
        self.play_to(self.length)
        if not self.core.result.faulted:
            self.finish()

    def outcome(self) -> dict[str, Any]:
        """Plays to the end, and returns what a vector env's `record=` would have put in the index."""
        self.verify()
        return self.core.outcome()

    def write_ttyrec(self, files: Files) -> None:
        """Plays to the end, and records it from here. The player must have a terminal."""
        self.core.reset(Reset(saved=self.core.save()), files=files)
        recorder = self.core._recorder
        assert recorder is not None
        try:
            while self.position < self.length:
                self.play_to(min(self.position + _KEYS_BETWEEN_WRITES, self.length))
                recorder.count_steps(_KEYS_BETWEEN_WRITES)
            self.verify()
        finally:
            self.core.close()
