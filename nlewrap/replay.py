"""An episode as its inputs: small, durable, and enough to regenerate every observation."""

from __future__ import annotations

import dataclasses
import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from nlewrap import _replay_file
from nlewrap._checks import integer
from nlewrap._config import StrPath, _read_at_most
from nlewrap._core import Core
from nlewrap._native import ENGINE, ffi, lib
from nlewrap._replay_file import Recording
from nlewrap.errors import EngineError
from nlewrap.observations import _FIELDS, Observation, _checked_keys, _pointers, allocate
from nlewrap.seeds import Seeds
from nlewrap.snapshot import Snapshot

__all__ = ["Frame", "Replay"]

# Part of the file format: the fields that a digest covers, in order.
_DIGEST_KEYS = (
    *("glyphs", "chars", "colors", "specials", "blstats", "message", "program_state", "internal"),
    *("inv_glyphs", "inv_letters", "inv_oclasses", "inv_strs", "misc"),
)
_SECONDS_BETWEEN_SIGNAL_CHECKS = 0.05


class Frame(NamedTuple):
    """One moment of a replay: what the agent saw, and the key that it then pressed."""

    obs: Observation
    key: int | None  # None on the last frame
    reward: float  # for the step that led here


def _digest(snapshot: Snapshot) -> str:
    arrays = allocate(_DIGEST_KEYS)
    lib.nw_snapshot_frame(snapshot._handle, _pointers(arrays))
    fields = {key: array.tobytes() for key, array in arrays.items()}
    # The version command shows when the engine was built, which is all that differs between NLE's wheels.
    fields["message"] = re.sub(rb"\d\d:\d\d:\d\d", b"00:00:00", fields["message"])
    return hashlib.sha256(b"".join(fields.values())).hexdigest()


class Replay:
    """The configuration, seeds and keys of one episode.

    Get one from `Replay.load`, `Snapshot.replay` or `EngineError.replay`. Iterating over it plays the episode
    again, and gives a `Frame` for the start and for each step.
    """

    __slots__ = ("_recording",)
    _recording: Recording

    def __init__(self) -> None:
        raise TypeError("get a Replay from Replay.load() or Snapshot.replay()")

    @classmethod
    def _wrap(cls, recording: Recording) -> Replay:
        replay = object.__new__(cls)
        replay._recording = recording
        return replay

    @classmethod
    def _of(cls, snapshot: Snapshot, fault: str | None) -> Replay:
        history = lib.nw_snapshot_history(snapshot._handle)
        keys, reseeds = (
            ffi.new("uint8_t[]", history.key_count + 1),
            ffi.new("nw_reseed[]", history.reseed_count),
        )
        lib.nw_snapshot_inputs(snapshot._handle, keys, reseeds)
        recording = Recording(
            engine=ENGINE,
            setup=snapshot._setup,
            wizkit=snapshot._wizkit,
            seeds=Seeds._from_native(history.seeds),
            frozen_steps=history.frozen_steps,
            stream=history.stream,
            keys=ffi.buffer(keys)[: history.key_count],
            reseeds=tuple((reseed.position, Seeds._from_native(reseed.seeds)) for reseed in reseeds),
            digest=_digest(snapshot) if fault is None else None,
            fault=fault,
        )
        return cls._wrap(recording)

    # ---- Files

    @classmethod
    def load(cls, path: StrPath, *, allow_data_files: bool = False) -> Replay:
        """Reads a file without playing it. Raises ValueError if it is damaged, newer or of another engine.

        NetHack trusts its data files, so a replay that brings its own needs `allow_data_files`.
        """
        data = _read_at_most("the replay", path, _replay_file.MAX_SIZE)
        try:
            replay = cls._from_bytes(data)
            if replay._recording.setup.config.data_files and not allow_data_files:
                raise ValueError("it has its own data_files; if you trust its author, pass allow_data_files=True")
        except ValueError as error:
            raise ValueError(f"can't load {os.fspath(path)}: {error}") from None
        return replay

    @classmethod
    def _from_bytes(cls, data: bytes) -> Replay:
        recording = _replay_file.decode(data)
        if recording.engine != ENGINE:
            raise ValueError(f"it was recorded on another engine, {recording.engine[:200]!r}, and this is {ENGINE!r}")
        return cls._wrap(recording)

    def save(self, path: StrPath) -> None:
        """Writes the file atomically."""
        _replay_file.write_atomically(path, _replay_file.encode(self._recording))

    def __reduce__(self) -> tuple[Any, ...]:
        return Replay._from_bytes, (_replay_file.encode(self._recording),)

    # ---- Contents

    @property
    def task(self) -> str:
        """Such as "NetHackScore", or "Game" for raw keys."""
        return self._recording.setup.rules.task

    @property
    def seeds(self) -> Seeds:
        """Those that the episode began with."""
        return self._recording.seeds

    @property
    def keys(self) -> bytes:
        """The agent's key for each step. `env.unwrapped.actions.index(key)` is its action."""
        return self._recording.keys

    @property
    def fault(self) -> str | None:
        """How the engine failed on the last key, if it did."""
        return self._recording.fault

    def __repr__(self) -> str:
        return f"<Replay of {self.task}, {len(self.keys)} steps>"

    # ---- Playing

    def __iter__(self) -> Iterator[Frame]:
        return self.frames()

    def frames(self, observation_keys: Iterable[str] | None = None, copy: bool = True) -> Iterator[Frame]:
        """Plays the episode with any observation keys, by default those that it was recorded with.

        With `copy=False` every frame has the same arrays. A replay that ends in a fault raises `EngineError`
        there, and one that does not end as it did raises ValueError.
        """
        player = _Player(self._recording, observation_keys)
        return player.frames(copy)

    def snapshot(self, steps: int | None = None) -> Snapshot:
        """Plays the episode at native speed, to its end or for `steps` steps. It raises as `frames` does."""
        end = len(self.keys)
        steps = end if steps is None else integer("steps", steps, 0, end)
        player = _Player(self._recording, None, own_arrays=False)
        player.play_to(steps)
        return player.finish() if steps == end else player.core.snapshot()


class _Player:
    """Feeds a recording to a game of its own."""

    def __init__(self, recording: Recording, observation_keys: Iterable[str] | None, own_arrays: bool = True) -> None:
        self.recording = recording
        config, rules, keys, _ = recording.setup
        if observation_keys is not None:
            keys = _checked_keys(observation_keys)
            config = dataclasses.replace(config, terminal=any(_FIELDS[key].needs_terminal for key in keys))
        rules = dataclasses.replace(rules, max_episode_steps=None, no_progress_timeout=None, judged_in_python=False)
        try:
            self.core = Core(recording.setup._replace(config=config, rules=rules, keys=keys, seed_pool=b""), own_arrays)
        except (ValueError, EngineError) as error:
            raise ValueError(f"the replay's configuration does not work: {error}") from None
        self.core.prepare(None, recording.seeds, recording.wizkit)
        lib.nw_env_resume_stream(self.core.handle, recording.stream)
        self.core.counters.frozen_steps = recording.frozen_steps
        self.position = 0
        self._reseeds_done = 0
        self._keys = ffi.from_buffer("uint8_t[]", recording.keys)
        self._played = ffi.new("size_t *")
        self.core.started = True
        self._check(lib.nw_env_reset(self.core.handle, _pointers(self.core.arrays)))

    def _check(self, status: int) -> None:
        try:
            self.core.check(lib.NW_OK if status == lib.NW_EPISODE_OVER else status)
        except EngineError as error:
            if self.recording.fault is not None:
                raise
            raise ValueError(f"the replay diverged at step {self.position}: {error}") from None
        if status == lib.NW_EPISODE_OVER:
            raise ValueError(f"the replay diverged: the game ended before step {self.position}")

    def play_to(self, position: int) -> None:
        reseeds = self.recording.reseeds
        while True:
            next_reseed = reseeds[self._reseeds_done][0] if self._reseeds_done < len(reseeds) else position + 1
            if next_reseed == self.position:
                self._check(lib.nw_env_reseed(self.core.handle, reseeds[self._reseeds_done][1]._to_native()))
                self._reseeds_done += 1
            elif self.position < position:
                count = min(position, next_reseed) - self.position
                status = lib.nw_env_replay_keys(
                    self.core.handle,
                    self._keys + self.position,
                    count,
                    _SECONDS_BETWEEN_SIGNAL_CHECKS,
                    self._played,
                )
                self.position += self._played[0]
                self._check(status)
            else:
                return

    def finish(self) -> Snapshot:
        if self.recording.fault is not None:
            raise ValueError(
                f"the replay diverged: it should end in a fault ({self.recording.fault[:200]}) and does not"
            )
        snapshot = self.core.snapshot()
        if _digest(snapshot) != self.recording.digest:
            raise ValueError("the replay diverged: its final frame is not the one that was recorded")
        return snapshot

    def frames(self, copy: bool) -> Iterator[Frame]:
        keys, arrays = self.recording.keys, self.core.arrays
        for position in range(len(keys) + 1):
            self.play_to(position)
            if position == len(keys):
                self.finish()
            obs = {name: array.copy() for name, array in arrays.items()} if copy else arrays
            yield Frame(obs, keys[position] if position < len(keys) else None, self.core.result.reward)
