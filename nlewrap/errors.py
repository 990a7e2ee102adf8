"""The errors and warnings that are particular to nlewrap."""

from __future__ import annotations

from typing import TYPE_CHECKING

import gymnasium.error

if TYPE_CHECKING:
    from nlewrap.replay import Replay

__all__ = ["CallOrderError", "EngineError", "EngineWarning", "ResetNeededError"]


class EngineError(RuntimeError):
    """NetHack itself failed. That game is over, and the process and its other games are not affected.

    `replay` plays the episode up to the fault, or is None if no episode had begun.
    """

    def __init__(self, message: str, replay: Replay | None = None) -> None:
        super().__init__(message)
        self.replay = replay


class EngineWarning(RuntimeWarning):
    """An environment truncated an episode because NetHack itself failed."""


class CallOrderError(RuntimeError, gymnasium.error.Error):
    """A call came at the wrong time, such as after `close` or while another is under way. It did nothing."""


class ResetNeededError(CallOrderError, gymnasium.error.ResetNeeded):
    """There is no episode to act on: none has begun, or it has ended."""
