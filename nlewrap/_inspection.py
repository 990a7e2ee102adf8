"""The ways to look at one game, which `Game` and the Gymnasium envs share. None of them changes it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlewrap._core import Core
from nlewrap.observations import Observation
from nlewrap.prompt import Prompt, _read_mask, _read_messages, _read_prompt
from nlewrap.snapshot import Snapshot


class Inspection:
    _core: Core
    _action_keys: Mapping[int, int] = {key: key for key in range(256)}  # an env has its own

    def observe(self, *keys: str | Iterable[str], out: Mapping[str, Any] | NDArray[Any] | None = None) -> Observation:
        """Computes any fields of the present frame, selected or not, into new arrays or into `out`.

        The `tty_*` keys need their history, so one of them must have been selected at construction.
        """
        return self._core.observe(keys, out)

    def describe(self, x: int, y: int) -> str:
        """Describes the map cell `[y, x]`, such as "tame little dog". A cell that was never drawn gives ""."""
        return self._core.describe(x, y)

    @property
    def prompt(self) -> Prompt | None:
        """What the game is asking, or None if it is waiting for a command or has ended."""
        return _read_prompt(self._core.handle)

    @property
    def messages(self) -> list[str]:
        """What the game said during the last step or reset, with what the task skipped past, oldest first.

        Beyond 4 KiB in one step, the oldest are dropped.
        """
        return _read_messages(self._core.handle)

    def action_mask(self) -> NDArray[np.bool_]:
        """For each action, or in a `Game` for each of the 256 keys, whether the open prompt takes it.

        All are true if there is no prompt, or if it takes none of them.
        """
        return _read_mask(self._core.handle, bytes(self._action_keys.values()))

    def snapshot(self) -> Snapshot:
        """Copies the game as it is now, at any prompt."""
        return self._core.snapshot()
