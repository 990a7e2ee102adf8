"""The ways to look at one game, which `Game` and the Gymnasium envs share. None of them changes it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from numpy.typing import NDArray

from nlewrap._core import Core
from nlewrap.observations import Observation
from nlewrap.snapshot import Snapshot


class Inspection:
    _core: Core

    def observe(self, *keys: str | Iterable[str], out: Mapping[str, Any] | NDArray[Any] | None = None) -> Observation:
        """Computes any fields of the present frame, selected or not, into new arrays or into `out`.

        The `tty_*` keys need their history, so one of them must have been selected at construction.
        """
        return self._core.observe(keys, out)

    def describe(self, x: int, y: int) -> str:
        """Describes the map cell `[y, x]`, such as "tame little dog". A cell that was never drawn gives ""."""
        return self._core.describe(x, y)

    def snapshot(self) -> Snapshot:
        """Copies the game as it is now, at any prompt."""
        return self._core.snapshot()
