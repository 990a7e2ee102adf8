"""The calls on one native environment that change nothing."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlewrap._core.arrays import ArraySet, arrays_to_observe
from nlewrap._core.infos.keys import Info, read_outcome
from nlewrap._core.infos.record import read_ending, read_identity
from nlewrap._core.prompts import flat_mask, read_mask, read_messages, read_prompt, read_question
from nlewrap._core.replays.inputs import Setup
from nlewrap._core.settings.actions import Actions
from nlewrap._native import check, ffi, lib, text
from nlewrap._native.fields import FIELDS
from nlewrap._util.checks import integer
from nlewrap.commands import MASK_KEYS, Question
from nlewrap.errors import CallOrderError
from nlewrap.levels._level import Level, level_from, source_in
from nlewrap.observations import Observation
from nlewrap.prompt import Prompt
from nlewrap.rules._program import Program
from nlewrap.seeds import Seeds

CLOSED = "this game has been closed"
_ROWS, _COLUMNS, _TEXT_SIZE = FIELDS["screen_descriptions"].shape
_uncleared = ffi.new_allocator(should_clear_after_alloc=False)


class ReadOnlyCore:
    """The part of `Core` that only reads."""

    setup: Setup
    program: Program
    actions: Actions
    result: Any
    _handle: Any  # None once it is closed

    @property
    def handle(self) -> Any:
        if (handle := self._handle) is None:
            raise CallOrderError(CLOSED)
        return handle

    def observe(self, keys: tuple[Any, ...], out: Any = None) -> Observation:
        target = ArraySet(arrays_to_observe(keys, out, self.setup.config.terminal, self.setup.crop), self.setup.crop)
        self.observe_into(target)
        return target.arrays

    def observe_into(self, target: ArraySet) -> None:
        check(lib.nw_env_observe(self.handle, target.pointers))

    def observe_ending(self, keys: tuple[Any, ...], out: Any = None) -> Observation:
        target = ArraySet(arrays_to_observe(keys, out, self.setup.config.terminal, self.setup.crop), self.setup.crop)
        check(lib.nw_env_observe_ending(self.handle, target.pointers))
        return target.arrays

    def describe(self, x: int, y: int) -> str:
        description = ffi.new("char[]", _TEXT_SIZE + 1)
        cell = integer("x", x, 0, _COLUMNS - 1), integer("y", y, 0, _ROWS - 1)
        check(lib.nw_env_describe(self.handle, *cell, description))
        return text(description)

    def prompt(self) -> Prompt | None:
        return read_prompt(self.handle)

    def question(self) -> Question | None:
        return read_question(self.handle)

    def messages(self) -> list[str]:
        return read_messages(self.handle)

    def action_mask(self) -> NDArray[np.bool_]:
        if self.actions.are_commands:
            return flat_mask(self.observe(MASK_KEYS))
        return read_mask(self.handle, self.actions.first_keys)

    def _view(self, of: Callable[[Any], Any]) -> Any:
        """A pointer into the env, which keeps it alive if another thread closes it."""
        handle = self.handle
        return ffi.gc(of(handle), lambda _, keep_alive=handle: None)

    def explored_by_level(self) -> dict[tuple[int, int], int]:
        """For rules that read `explored`: its share from each dungeon and level."""
        return self.program.explored_by_level(self._view(lib.nw_env_rule_memory))

    @property
    def revision(self) -> int:
        """Grows with each start, step and reseeding."""
        return int(lib.nw_env_revision(self.handle))

    @property
    def has_next_seeds(self) -> bool:
        return bool(lib.nw_env_carryover(self.handle).has_next_seeds)

    @property
    def is_seeded(self) -> bool:
        """Whether a reset has been given a `seed`, which fixes the stream of later ones."""
        return bool(lib.nw_env_carryover(self.handle).seeded)

    @property
    def has_game(self) -> bool:
        return bool(lib.nw_env_has_game(self.handle))

    @property
    def in_normal_game(self) -> bool:
        return bool(lib.nw_env_in_normal_game(self.handle))

    @property
    def how_done(self) -> int:
        return int(lib.nw_env_how_done(self.handle))

    @property
    def seeds(self) -> Seeds:
        check(lib.NW_OK if self.has_game else lib.NW_NOT_STARTED)
        return Seeds._from_native(lib.nw_env_seeds(self.handle))

    @property
    def level(self) -> Level | None:
        check(lib.NW_OK if self.has_game else lib.NW_NOT_STARTED)
        source = source_in(self._view(lib.nw_env_level))
        return None if source is None else level_from(source)

    @property
    def killer(self) -> str | None:
        return self.ending()["killer"] if self.has_game else None

    @property
    def fault_cause(self) -> str:
        handle = self.handle
        return text(lib.nw_env_fault(handle))

    def identity(self) -> dict[str, Any]:
        """What a reset tells of the new episode."""
        handle = self.handle
        return read_identity(lib.nw_env_identity(handle)) | {"seeds": Seeds._from_native(lib.nw_env_seeds(handle))}

    def _episode_end(self) -> Any:
        check(lib.NW_OK if self.has_game else lib.NW_NOT_STARTED)
        native = _uncleared("nw_episode_end *")
        lib.nw_env_episode_end(self.handle, native)
        return native

    def ending(self) -> Info:
        """What an episode's last info adds. While the game goes on, the record is as if the player quit."""
        return read_ending(self._episode_end(), self.program.names)

    def outcome(self) -> Info:
        return read_outcome(self.result, self._episode_end(), self.program.names)
