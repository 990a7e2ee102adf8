"""What `Game` and the Gymnasium envs share: the ways to look at one game, to copy it and to go back to a copy."""

from __future__ import annotations

import inspect
import operator
import threading
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from nlewrap._core.core import Core, Fault
from nlewrap._core.reset import Reset
from nlewrap._core.settings.seeding import checked_seeds
from nlewrap._util.calls import exclusive
from nlewrap._util.pickling import Versioned
from nlewrap.levels import Level
from nlewrap.observations import Observation
from nlewrap.prompt import Prompt
from nlewrap.replay import Snapshot
from nlewrap.replay._replay import engine_error, saved_game_of
from nlewrap.seeds import Seeds

_Value = TypeVar("_Value")

# For the methods of anything that has a `_core`. A subclass's hooks may call them in the middle of a step.
one_thread_at_a_time = exclusive(operator.attrgetter("_core.claim"), threading.get_ident)


def resuming(core: Core, snapshot: Any, seeds: Any, stream_seed: int | None = None, *, is_reset: bool = False) -> Reset:
    """Checks the arguments of a restore, or of a reset with a snapshot."""
    saved = saved_game_of(snapshot)
    core.check_restorable(saved, must_go_on=is_reset)
    return Reset(stream_seed, None if seeds is None else checked_seeds(seeds), saved)


class Reading(Generic[_Value]):
    """A property that gives way to an attribute of the same name, which a subclass may well have."""

    def __init__(self, read: Callable[[Any], _Value]) -> None:
        self._read, self.__doc__ = read, read.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> _Value:
        return self if instance is None else self._read(instance)  # type: ignore[return-value]


class OwnSignature:
    """A `__signature__` for `help`, which subclasses do not inherit."""

    def __init__(self, signature: inspect.Signature) -> None:
        self.signature = signature

    def __get__(self, instance: Any, owner: type) -> inspect.Signature | None:
        return self.signature if vars(owner).get("__signature__") is self else None


class Inspection(Versioned):
    """The methods on one game.

    Each raises ResetNeededError before the first reset, and CallOrderError after `close` or while another thread is
    in a call.
    """

    _core: Core

    @one_thread_at_a_time
    def observe(self, *keys: str | Iterable[str], out: Mapping[str, Any] | NDArray[Any] | None = None) -> Observation:
        """Computes any fields of the present frame, selected or not.

        Args:
            *keys: Observation keys, one by one or as a sequence. By default, those of `out`.
            out: Arrays to write to, by key, or for one key its array. By default, new ones.

        Returns:
            An array for each key.

        Raises:
            ValueError: For an unknown key or an unfit array. Also for a `tty_*` key if none was selected at
                construction, since they need their history.
        """
        return self._core.observe(keys, out)

    @one_thread_at_a_time
    def describe(self, x: int, y: int) -> str:
        """Describes the map cell `[y, x]`.

        Returns:
            Such as "tame little dog", or "" for a cell that was never drawn.

        Raises:
            ValueError: If the cell is off the map.
        """
        return self._core.describe(x, y)

    @Reading
    @one_thread_at_a_time
    def prompt(self) -> Prompt | None:
        """What the game is asking, or None if it is waiting for a command or has ended."""
        return self._core.prompt()

    @Reading
    @one_thread_at_a_time
    def messages(self) -> list[str]:
        """What the game said during the last step or reset, with what the task skipped past, oldest first.

        Beyond 4 KiB in one step, the oldest are dropped.
        """
        return self._core.messages()

    @Reading
    @one_thread_at_a_time
    def level(self) -> Level | None:
        """The level that this episode began on, or None in NetHack's own dungeon."""
        return self._core.level

    @one_thread_at_a_time
    def action_mask(self) -> NDArray[np.bool_]:
        """Returns, for each action, or in a `Game` for each of the 256 keys, whether the open prompt takes it.

        All are true if there is no prompt, or if it takes none of them. With commands it is the masks of the verb, the
        choice, the direction and the cell, end to end, where an argument is allowed if any verb allows it.
        """
        return self._core.action_mask()

    @one_thread_at_a_time
    def annotate(self, note: str) -> None:
        """Keeps a note in the episode's replay, with the next step. It has no effect on the game.

        Raises:
            ValueError: If the episode's notes would pass 16 MiB.
        """
        self._core.annotate(self._core.checked_note(note))

    @one_thread_at_a_time
    def snapshot(self) -> Snapshot:
        """Returns a copy of the game as it is now, at any prompt.

        Raises:
            EngineError: If NetHack has failed in this episode.
        """
        try:
            return Snapshot._of(self._core.save())
        except Fault as fault:
            raise engine_error(fault) from None

    @one_thread_at_a_time
    def restore(self, snapshot: Snapshot, seeds: Seeds | None = None) -> Observation:
        """Goes back to a snapshot.

        Args:
            snapshot: Of the same task, with the same settings.
            seeds: New ones give the same state another future.

        Returns:
            The snapshot's frame.

        Raises:
            ValueError: If the settings differ. It names those that do.
        """
        try:
            return self._reset(resuming(self._core, snapshot, seeds))
        except Fault as fault:
            raise engine_error(fault) from None

    def _reset(self, reset: Reset, buffers: Any = None) -> Observation:
        return self._core.reset(reset, buffers)
