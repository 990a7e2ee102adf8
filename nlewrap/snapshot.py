"""A game at one moment, to come back to."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from nlewrap._config import StrPath
from nlewrap._native import ffi, lib

if TYPE_CHECKING:
    from nlewrap._core import Setup
    from nlewrap.replay import Replay

__all__ = ["Snapshot"]


class Snapshot:
    """An immutable copy of a game, with its task's counters and its stream of seeds.

    Get one from `snapshot()` on a `Game` or an env, or from `Snapshot.load`. It outlives its env, and restores
    any number of times into any env of the same configuration. Saving and pickling store the episode's inputs,
    so loading takes as long as playing them natively.
    """

    __slots__ = ("_handle", "_setup", "_wizkit")
    _handle: Any
    _setup: Setup
    _wizkit: str

    def __init__(self) -> None:
        raise TypeError("get a Snapshot from snapshot() on a Game or an env, or from Snapshot.load()")

    @classmethod
    def _wrap(cls, native: Any, setup: Setup, wizkit: str) -> Snapshot:
        snapshot = object.__new__(cls)
        snapshot._handle = ffi.gc(native, lib.nw_snapshot_free)
        snapshot._setup = setup
        snapshot._wizkit = wizkit
        return snapshot

    @property
    def nbytes(self) -> int:
        """Its size in memory, with its saved levels, which it shares with other snapshots of the same game."""
        size: int = lib.nw_snapshot_size(self._handle, True)
        return size

    def _replay(self, fault: str | None = None) -> Replay:
        from nlewrap.replay import Replay  # which builds on snapshots

        return Replay._of(self, fault)

    def replay(self) -> Replay:
        """The episode from its start up to this moment."""
        return self._replay()

    def save(self, path: StrPath) -> None:
        """Writes a replay file, atomically."""
        self.replay().save(path)

    @staticmethod
    def load(path: StrPath, *, allow_data_files: bool = False) -> Snapshot:
        """Plays a replay file to its end. Raises ValueError if `Replay.load` does, or if it plays differently."""
        from nlewrap.replay import Replay

        return Replay.load(path, allow_data_files=allow_data_files).snapshot()

    def __copy__(self) -> Snapshot:
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> Snapshot:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        from nlewrap.replay import Replay

        return Replay.snapshot, (self.replay(),)

    def __repr__(self) -> str:
        steps = lib.nw_snapshot_history(self._handle).key_count
        return f"<Snapshot of {self._setup.rules.task} after {steps} steps>"
