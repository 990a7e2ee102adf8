"""A native snapshot, and the history that can be read off it."""

from __future__ import annotations

import functools
import hashlib
import re
from typing import Any

import numpy as np

from nlewrap._core.arrays import ArraySet
from nlewrap._core.replays import replay_file
from nlewrap._core.replays.inputs import EpisodeInputs, History, Setup, Verdict
from nlewrap._core.settings.task import Task
from nlewrap._native import ENGINE, check, ffi, lib
from nlewrap._native.structs import dtype_of
from nlewrap._util.pickling import reduced
from nlewrap.levels._level import source_in
from nlewrap.observations import allocate
from nlewrap.seeds import Seeds

# Part of the file format: the fields that a digest covers, in order.
_DIGEST_KEYS = (
    *("glyphs", "chars", "colors", "specials", "blstats", "message", "program_state", "internal"),
    *("inv_glyphs", "inv_letters", "inv_oclasses", "inv_strs", "misc"),
)
_PAYMENT = dtype_of("nw_payment")
_STEP_INPUT = np.dtype([("key", "u1"), ("code", "<u4")])
_TIME_OF_DAY = re.compile(rb"\d\d:\d\d:\d\d")
_spare_frames: list[ArraySet] = []  # making one costs more than the rest of a digest


def native_string(chars: str, earlier: Any = ffi.NULL) -> Any:
    native = lib.nw_string_new(earlier, chars.encode())
    check(lib.NW_OK if native else lib.NW_NO_MEMORY)
    return ffi.gc(native, lib.nw_string_free)


def read_string(native: Any) -> str:
    chars = bytearray(lib.nw_string_size(native))
    lib.nw_string_read(native, ffi.from_buffer(chars))
    return chars.decode()


def _by_step(native_payments: Any, steps: int) -> tuple[bytes, bytes]:
    payments = np.frombuffer(ffi.buffer(native_payments), _PAYMENT)
    has_reward, rewards = np.zeros(steps, np.uint8), np.zeros(steps, "<f8")
    has_reward[payments["step"]] = payments["note"]
    rewards[payments["step"]] = payments["reward"]  # of two for one step, the later stays
    return has_reward.tobytes(), rewards.tobytes()


def _leading_sections(snapshot: Any, room: int, steps: int) -> dict[str, Any]:
    keys, sizes = ffi.new("uint8_t[]", room), ffi.new("uint16_t[]", steps)
    count = lib.nw_snapshot_leading_keys(snapshot, keys, sizes)
    return {"leading_keys": ffi.buffer(keys)[:count], "leading_sizes": ffi.buffer(sizes)[:]}


class SavedGame:
    """A native snapshot, which never changes. One taken after a fault has a history, but no game to restore."""

    def __init__(self, native: Any, setup: Setup) -> None:
        self.handle = ffi.gc(native, lib.nw_snapshot_free)
        self.setup = setup
        self.twin: SavedGame | None = None  # the same game with a terminal if this has none, or else without

    def __deepcopy__(self, memo: dict[int, Any]) -> SavedGame:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced("saved game", replay=replay_file.encode(self.history()))

    @property
    def task(self) -> Task:
        return Task.from_native(self.setup.task_name, lib.nw_snapshot_task(self.handle))

    @property
    def steps(self) -> int:
        return int(lib.nw_snapshot_history(self.handle).key_count)

    @functools.cached_property
    def lineage(self) -> Any:
        """For the episodes that start here, as an `nw_string` that shares the lines of its own start."""
        earlier = lib.nw_snapshot_history(self.handle).lineage
        return native_string(replay_file.lineage_line(self._own_inputs(), not earlier), earlier)

    @property
    def lineage_size(self) -> int:
        return int(lib.nw_string_size(self.lineage))

    def size(self, with_levels: bool = True) -> int:
        return int(lib.nw_snapshot_size(self.handle, with_levels))

    def digest(self) -> str:
        try:
            frame = _spare_frames.pop()
        except IndexError:
            frame = ArraySet(allocate(_DIGEST_KEYS))
        lib.nw_snapshot_frame(self.handle, frame.pointers)
        fields = {key: array.tobytes() for key, array in frame.arrays.items()}
        _spare_frames.append(frame)
        # The version command shows when the engine was built, which is all that differs between NLE's wheels.
        fields["message"] = _TIME_OF_DAY.sub(b"00:00:00", fields["message"])
        return hashlib.sha256(b"".join(fields.values())).hexdigest()

    def _task_in(self, holder: Any) -> Task:
        return Task.from_native(self.setup.task_name, ffi.addressof(holder, "task"))

    def _annotations(self) -> bytes:
        entries = ffi.new("char[]", lib.nw_snapshot_annotations(self.handle, ffi.NULL))
        return bytes(ffi.unpack(entries, lib.nw_snapshot_annotations(self.handle, entries)))

    def history(self, fault: str | None = None) -> History:
        native = lib.nw_snapshot_history(self.handle)
        inputs = self._own_inputs()._replace(
            start=read_string(native.lineage), start_index=native.start_index, annotations=self._annotations()
        )
        return History(ENGINE, inputs, Verdict.of(native.verdict), self.digest() if fault is None else None, fault)

    def _own_inputs(self) -> EpisodeInputs:
        """All but the start."""
        native = lib.nw_snapshot_history(self.handle)
        steps, changes = ffi.new("nw_step_input[]", native.key_count), ffi.new("nw_change[]", native.change_count)
        payments = ffi.new("nw_payment[]", native.payment_count)
        lib.nw_snapshot_inputs(self.handle, steps, changes, payments)
        inputs = np.frombuffer(ffi.buffer(steps), _STEP_INPUT)
        has_reward, rewards = _by_step(payments, native.key_count) if len(payments) else (b"", b"")
        return EpisodeInputs(
            setup=self.setup,
            task=self._task_in(native),
            wizkit=read_string(native.wizkit),
            seeds=Seeds._from_native(native.seeds),
            frozen_steps=native.frozen_steps,
            keypresses=inputs["key"].tobytes(),
            codes=inputs["code"].tobytes(),
            changes=tuple(
                (change.position, Seeds._from_native(change.seeds) if change.is_reseed else self._task_in(change))
                for change in changes
            ),
            has_stored_reward=has_reward,
            stored_rewards=rewards,
            **(_leading_sections(self.handle, native.leading_room, native.key_count) if native.leading_room else {}),
            level=source_in(native.level),
        )
