"""Playing an episode again from its inputs."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
from collections.abc import Iterable

import numpy as np

from nlewrap._core.core import Core, Fault
from nlewrap._core.playback import checkpoints
from nlewrap._core.replays import agent_notes, replay_file
from nlewrap._core.replays.inputs import History, Verdict
from nlewrap._core.reset import Reset
from nlewrap._core.saved_game import SavedGame, native_string
from nlewrap._core.starts import Starts, check_can_begin
from nlewrap._native import check, ffi, lib
from nlewrap._native.fields import fields_with
from nlewrap._native.keys import checked_keys
from nlewrap._util.pickling import builders
from nlewrap.errors import EngineError
from nlewrap.levels._level import level_from
from nlewrap.seeds import Seeds

SECONDS_BETWEEN_SIGNAL_CHECKS = 0.05


class Player:
    """Feeds a history to a game of its own. It raises `Fault` only where the history ends in one.

    Attributes:
        position: How many keys have been pressed.
    """

    def __init__(
        self,
        history: History,
        observation_keys: Iterable[str] | None = None,
        copy: bool = True,
        start: SavedGame | None = None,
    ) -> None:
        """`start` is the game that the episode starts from, if the caller has it already."""
        self.history, inputs = history, history.inputs
        setup = inputs.setup._replace(seed_pool=b"")
        if observation_keys is not None:
            keys = checked_keys(observation_keys)
            terminal = any(fields_with(setup.crop)[key].needs_terminal for key in keys)
            setup = setup._replace(keys=keys, config=dataclasses.replace(setup.config, terminal=terminal))
        try:
            level = None if inputs.level is None else level_from(inputs.level)
            self.core = Core(setup, inputs.task, copy=copy, level=level)
        except (ValueError, EngineError) as error:
            raise ValueError(f"the replay's configuration does not work: {error}") from None
        # The arrays are kept beside the struct that points to them.
        pressed, ends = inputs.actions() if inputs.leading_keys else (inputs.keypresses, np.empty(0, np.uint32))
        self._arrays = [
            ffi.from_buffer(one)
            for one in (pressed, ends, inputs.codes, inputs.has_stored_reward, inputs.stored_rewards)
        ]
        pointers = [ffi.cast("void *", one if len(one) else 0) for one in self._arrays]
        self._inputs = ffi.new("nw_replay_inputs *", pointers)
        if start is None and inputs.start:
            start = _end_of_lineage(inputs.start, setup.config.terminal)
        if start is not None:
            check_can_begin(start, setup.config)
        self._reset = Reset(seeds=inputs.seeds, starts=None if start is None else Starts([start]))
        self._begin()

    def _begin(self) -> None:
        inputs = self.history.inputs
        self.core.carry_over(inputs.wizkit, frozen_steps=inputs.frozen_steps)
        check(lib.nw_env_set_task(self.core.handle, inputs.task.to_native()))
        self.position = 0
        self._changes_made = 0
        fields = self._reset.to_native() | {"may_end": self.history.verdict.terminated and not inputs.keypresses}
        fields["start_number"] = inputs.start_index + 1
        self._check(lib.nw_env_reset(self.core.handle, [fields], ffi.NULL, ffi.NULL))
        self._set_notes(inputs.annotations)

    def _set_notes(self, entries: bytes) -> None:
        check(lib.nw_env_set_annotations(self.core.handle, entries, len(entries)))

    def _check(self, status: int) -> None:
        if status == lib.NW_EPISODE_OVER:
            raise ValueError(f"the replay diverged: the game ended before step {self.position}")
        try:
            self.core.check(status)
        except Fault as fault:
            if self.history.fault is not None:
                raise
            raise ValueError(f"the replay diverged at step {self.position}: NetHack failed: {fault}") from None

    def play_to(self, position: int) -> None:
        """Also makes the changes that came after the last of those keys."""
        changes = self.history.inputs.changes
        while True:
            next_change = changes[self._changes_made][0] if self._changes_made < len(changes) else position + 1
            if next_change == self.position:
                change = changes[self._changes_made][1]
                self._changes_made += 1
                if isinstance(change, Seeds):
                    self._check(lib.nw_env_reseed(self.core.handle, [change._to_native()]))
                else:
                    check(lib.nw_env_set_task(self.core.handle, change.to_native()))
            elif self.position < position:
                self._press_keys_up_to(min(position, next_change))
            else:
                return

    def skip_to(self, position: int) -> None:
        """As `play_to`, but in either direction. It plays from the nearest checkpoint, and leaves some."""
        inputs = self.history.inputs._replace(setup=self.core.setup)
        saved = checkpoints.nearest(inputs, position)
        if saved is not None and not saved.steps <= self.position <= position:
            self.core.resume(saved, Verdict())
            self._set_notes(inputs.annotations)
            self.position = saved.steps
            self._changes_made = sum(at <= self.position for at, _ in inputs.changes)
        elif position < self.position:
            self._begin()
        for stop in checkpoints.positions_to_keep(inputs, self.position, position):
            self.play_to(stop)
            checkpoints.keep(inputs, self.core.save())
        self.play_to(position)

    def _press_keys_up_to(self, end: int) -> None:
        position = ffi.new("size_t *", self.position)
        status = lib.nw_env_replay(self.core.handle, self._inputs, position, end, SECONDS_BETWEEN_SIGNAL_CHECKS)
        self.position = position[0]
        self._check(status)

    def leave(self) -> SavedGame:
        """The game as it is short of the end, without the notes of the steps to come."""
        self._set_notes(agent_notes.before(self.history.inputs.annotations, self.position))
        return self.core.save()

    def keystrokes(self) -> bytes:
        """Plays the whole episode, and returns every key that the game gets."""
        inputs = self.history.inputs
        count = 2 * (len(inputs.keypresses) + len(inputs.leading_keys)) + 256  # a guess, until it has been played
        while True:
            log = ffi.new("uint8_t[]", count)
            lib.nw_env_log_keys(self.core.handle, log, count)
            try:
                with contextlib.suppress(Fault):
                    self._begin()
                    self.play_to(len(inputs.keypresses))
            finally:
                count = lib.nw_env_log_keys(self.core.handle, ffi.NULL, 0)
            if count <= len(log):
                return bytes(ffi.buffer(log, count))

    def finish(self) -> SavedGame:
        """Plays to the end, and checks that it is the recorded one."""
        history = self.history
        self.skip_to(len(history.inputs.keypresses))
        if history.fault is not None:
            raise ValueError(f"the replay diverged: it should end in a fault ({history.fault[:200]}) and does not")
        if any(history.verdict):
            self.core.conclude(history.verdict)
        saved = self.core.save()
        if saved.digest() != history.digest:
            raise ValueError("the replay diverged: its final frame is not the one that was recorded")
        return saved


def _keys_for(terminal: bool) -> tuple[str, ...]:
    return ("tty_cursor",) if terminal else ()


@functools.lru_cache(maxsize=32)
def _end_of_lineage(lineage: str, terminal: bool) -> SavedGame | None:
    saved = None
    for inputs in replay_file.episodes_in(lineage):
        if saved is not None:
            saved.lineage = native_string(inputs.start)
        player = Player(History("", inputs, Verdict(), None, None), _keys_for(terminal), False, saved)
        player.skip_to(len(inputs.keypresses))
        saved = player.core.save()
    if saved is not None:
        saved.lineage = native_string(lineage)
    return saved


def with_terminal(saved: SavedGame, terminal: bool) -> SavedGame:
    """The same game, with a terminal or without. A screen needs all that was printed, so it is played again."""
    if saved.setup.config.terminal == terminal:
        return saved
    if saved.twin is None:
        saved.twin = Player(saved.history(), _keys_for(terminal), copy=False).finish()
    return saved.twin


def take_back_step(core: Core, length: int) -> None:
    """Plays the episode again up to the step before its `length`th, unless it is there already."""
    if core.result.episode_length == length:
        player = Player(core.history(), copy=False)
        player.play_to(len(player.history.inputs.keypresses) - 1)
        core.resume(player.leave(), Verdict())


builders["saved game"] = lambda replay: Player(replay_file.decode(replay)).finish()
