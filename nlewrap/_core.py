"""One native environment, under `Game`, the Gymnasium envs and each row of a vector env."""

from __future__ import annotations

import dataclasses
import secrets
import weakref
from typing import Any, NamedTuple

from nlewrap import _character
from nlewrap._checks import integer, strings
from nlewrap._config import Config, native_config
from nlewrap._native import check, ffi, lib, text
from nlewrap._rules import LIMITS, Rules
from nlewrap.errors import CallOrderError, EngineError
from nlewrap.observations import (
    _FIELDS,
    Observation,
    _arrays_to_observe,
    _checked_arrays,
    _pointers,
    allocate,
)
from nlewrap.seeds import Seeds, _checked, _stream_seed
from nlewrap.snapshot import Snapshot
from nlewrap.views._ttyrec import Files, Recording, Series

MAX_WIZKIT_LENGTH = 4095  # NLE's limit
_ROWS, _COLUMNS, _TEXT_SIZE = _FIELDS["screen_descriptions"].shape


class Setup(NamedTuple):
    """All that a core is made from."""

    config: Config
    rules: Rules
    keys: tuple[str, ...]
    seed_pool: bytes = b""  # of 64-bit seeds, so that any number of games can share it

    def check_accepts(self, other: Setup) -> None:
        """Raises ValueError unless a snapshot taken under `other` can be restored here."""
        if other[:2] == self[:2]:  # the config and the rules
            return
        pairs = [
            (name, getattr(theirs, name), value)
            for theirs, ours in ((other.rules, self.rules), (other.config, self.config))
            for name, value in vars(ours).items()
            if name not in LIMITS
        ]
        differences = [
            f"observation_keys (tty_* keys or ttyrecs: {theirs} there, {ours} here)"
            if name == "terminal"
            else f"{name} ({repr(theirs)[:200]} there, {repr(ours)[:200]} here)"
            for name, theirs, ours in pairs
            if theirs != ours
        ]
        if differences:
            raise ValueError(f"the snapshot is of a different configuration: {'; '.join(differences)}")


class Core:
    """With `own_arrays` false, the frames go wherever a pool aims them."""

    def __init__(self, setup: Setup, own_arrays: bool = True) -> None:
        self.setup = setup
        config, pool = native_config(setup.config), ffi.from_buffer("uint64_t[]", setup.seed_pool)
        made = ffi.new("nw_env **")
        check(lib.nw_env_new(config, setup.rules.to_native(), made))
        # Freed with the last reference, so `close` can't pull it from under a thread that is stepping.
        self._handle = ffi.gc(made[0], lambda env, free=lib.nw_env_free, keep_alive=(config, pool): free(env))
        lib.nw_env_set_seed_pool(self._handle, pool, len(pool))
        lib.nw_env_seed_stream(self._handle, secrets.randbits(64))
        # Views of native memory, for a step to read while it holds the handle.
        self.live_result = lib.nw_env_result(self._handle)
        self.result_bytes = ffi.buffer(self.live_result)
        self.arrays = allocate(setup.keys if own_arrays else ())
        self.has_callers_arrays = False
        self.started = False
        self.wizkit = ""  # for the next reset
        self.episode_wizkit = ""
        self._wizkit_bytes: Any = None
        self.press = lib.nw_env_step  # a recording puts its own here, so that other games pay nothing for it
        self.series: Series | None = None  # if set, it names the files to record each episode in
        self._finish_recording: Any = None

    @property
    def handle(self) -> Any:
        if self._handle is None:
            raise CallOrderError("this game has been closed")
        return self._handle

    def close(self) -> None:
        try:
            self.stop_recording()
        finally:
            self._handle = None

    def set_rules(self, **changes: Any) -> None:
        rules = dataclasses.replace(self.setup.rules, **changes)
        check(lib.nw_env_set_task(self.handle, rules.to_native()))
        self.setup = self.setup._replace(rules=rules)

    # ---- Starting an episode

    def checked_wizkit(self, items: Any) -> str:
        if items is None:
            return self.wizkit
        if not self.setup.config.wizard:
            raise ValueError("wizkit_items needs wizard=True")
        wizkit = "\n".join(strings("wizkit_items", items))
        if len(wizkit) > MAX_WIZKIT_LENGTH or "\0" in wizkit:
            raise ValueError(f"wizkit_items must be text of at most {MAX_WIZKIT_LENGTH:,} characters in all")
        return wizkit

    def seed_stream(self, seed: int | None) -> None:
        if seed is not None:
            lib.nw_env_seed_stream(self.handle, _stream_seed(seed))

    def prepare(self, seed: int | None, seeds: Seeds | None, wizkit: str) -> None:
        """Sets up the next reset, from arguments that have been checked."""
        self.seed_stream(seed)
        if seed is not None:  # otherwise a run of frozen steps carries over from the last episode, as in NLE
            self.counters.frozen_steps = 0
        if seeds is not None:
            lib.nw_env_set_next_seeds(self.handle, seeds._to_native())
        if wizkit or self.wizkit:
            self._wizkit_bytes = ffi.new("char[]", wizkit.encode())
            lib.nw_env_set_wizkit(self.handle, self._wizkit_bytes)
        self.wizkit = self.episode_wizkit = wizkit

    def reset(
        self,
        seed: int | None = None,
        seeds: Any = None,
        buffers: Any = None,
        wizkit_items: Any = None,
        files: Files | None = None,
    ) -> None:
        seeds, wizkit = _checked(seeds), self.checked_wizkit(wizkit_items)
        arrays = self._arrays_for(buffers)
        self.try_wizkit(wizkit)
        self._switch_recording(files)
        self.prepare(seed, seeds, wizkit)
        status = lib.nw_env_reset(
            self.handle, _pointers(arrays) if arrays is not self.arrays or not self.started else ffi.NULL
        )
        if status != lib.NW_BUSY:
            self._adopt(arrays)
        self.check(status)

    def try_wizkit(self, wizkit: str) -> None:
        """Only a game can tell a bad wish, so a spare one does, and this one loses nothing."""
        if wizkit and wizkit != self.wizkit:
            spare = Core(self.setup, own_arrays=False)
            spare.prepare(0, None, wizkit)
            spare.check(lib.nw_env_reset(spare.handle, ffi.NULL))

    def check_restorable(self, snapshot: Any) -> None:
        if not isinstance(snapshot, Snapshot):
            raise TypeError(f"expected an nlewrap.Snapshot, not {type(snapshot).__name__}")
        self.setup.check_accepts(snapshot._setup)

    def restore(self, snapshot: Snapshot, seeds: Any = None, buffers: Any = None) -> None:
        self.check_restorable(snapshot)
        new_seeds = ffi.NULL if _checked(seeds) is None else seeds._to_native()
        arrays = self._arrays_for(buffers)
        pointers = _pointers(arrays) if arrays is not self.arrays or not self.started else ffi.NULL
        recording = self._switch_recording()
        check(lib.nw_env_restore(self.handle, snapshot._handle, new_seeds, pointers))
        self._adopt(arrays)
        self.episode_wizkit = snapshot._wizkit
        if recording is not None:
            recording.paint(self.observe(("tty_chars", "tty_colors", "tty_cursor")))

    def _arrays_for(self, buffers: Any) -> Observation:
        return self.arrays if buffers is None else _checked_arrays(buffers, self.setup.keys)

    def _adopt(self, arrays: Observation) -> None:
        self.has_callers_arrays |= arrays is not self.arrays
        self.arrays = arrays
        self.started = True

    # ---- Recording

    def _switch_recording(self, files: Files | None = None) -> Recording | None:
        """Ends the last episode's recording, and begins the next one's if it has files."""
        handle = self.handle
        if self.series is not None:
            files = self.series.next_files()
        if files is not None:
            files.create()
        self.stop_recording()
        if files is None:
            return None
        recording = Recording(handle, files)
        self.press = recording.press
        # It also runs if the env is dropped, or the program ends, without a `close`.
        self._finish_recording = weakref.finalize(self, recording.finish)
        return recording

    def stop_recording(self) -> None:
        if self._finish_recording is not None:
            finish, self._finish_recording, self.press = self._finish_recording, None, lib.nw_env_step
            finish()

    # ---- Faults

    def check(self, status: int) -> None:
        if status == lib.NW_FAULT:
            raise self.fault()
        if status == lib.NW_BAD_OPTION:
            raise ValueError(f"bad wizkit_items or rcfile: {text(lib.nw_env_fault(self.handle))}")
        check(status)

    def fault(self) -> EngineError:
        return self.engine_error(text(lib.nw_env_fault(self.handle)), self._capture())

    @staticmethod
    def engine_error(cause: str, wreck: Snapshot | None) -> EngineError:
        return EngineError(f"NetHack failed: {cause}", None if wreck is None else wreck._replay(fault=cause))

    # ---- Looking

    def observe(self, keys: tuple[Any, ...], out: Any = None) -> Observation:
        arrays = _arrays_to_observe(keys, out, self.setup.config.terminal)
        check(lib.nw_env_observe(self.handle, _pointers(arrays)))
        return arrays

    def describe(self, x: int, y: int) -> str:
        description = ffi.new("char[]", _TEXT_SIZE + 1)
        cell = integer("x", x, 0, _COLUMNS - 1), integer("y", y, 0, _ROWS - 1)
        check(lib.nw_env_describe(self.handle, *cell, description))
        return text(description)

    @property
    def result(self) -> Any:
        return lib.nw_env_result(self.handle)

    @property
    def counters(self) -> Any:
        return lib.nw_env_counters(self.handle)

    @property
    def seeds(self) -> Seeds:
        check(0 if self.started else lib.NW_NOT_STARTED)
        return Seeds._from_native(lib.nw_env_seeds(self.handle))

    @property
    def killer(self) -> str | None:
        return text(lib.nw_env_killer(self.handle)) or None

    def identity(self) -> dict[str, Any]:
        """What a reset tells of the new episode."""
        chosen = lib.nw_env_character(self.handle)
        indexes = {part: getattr(chosen, part) for part in _character.CODES}
        parts = {part: _character.CODES[part][index] if index >= 0 else None for part, index in indexes.items()}
        return {**parts, "seeds": self.seeds}

    # ---- Copying

    def _capture(self) -> Snapshot:
        made = ffi.new("nw_snapshot **")
        check(lib.nw_env_snapshot(self.handle, made))
        return self.wrap(made[0])

    def wrap(self, native_snapshot: Any) -> Snapshot:
        return Snapshot._wrap(native_snapshot, self.setup, self.episode_wizkit)

    def snapshot(self) -> Snapshot:
        if self.result.faulted:
            raise self.fault()
        return self._capture()

    def __getstate__(self) -> dict[str, Any]:
        snapshot = self._capture() if self.started else None
        stream = None if snapshot is None else lib.nw_snapshot_history(snapshot._handle).stream
        return {
            "setup": self.setup,
            "own_arrays": bool(self.arrays),
            "wizkit": self.wizkit,
            "stream": stream,
            "series": self.series,
            "snapshot": None if self.result.faulted else snapshot,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        Core.__init__(self, state["setup"], state["own_arrays"])
        self.prepare(None, None, state["wizkit"])
        if state["stream"] is not None:
            lib.nw_env_resume_stream(self.handle, state["stream"])
        if state["snapshot"] is not None:
            self.restore(state["snapshot"])
        self.series = state["series"]  # last, so that a copy records from its own next episode
