"""The errors and warnings that are particular to nlewrap."""

from typing import Any

import gymnasium.error

__all__ = ["CallOrderError", "EngineError", "EngineWarning", "NotNativeError", "ResetNeededError", "SettingWarning"]


class EngineError(RuntimeError):
    """NetHack itself failed. That game is over, and the process and its other games are not affected.

    Attributes:
        replay: An `nlewrap.Replay` of the episode up to the fault, or None if no episode had begun.
    """

    def __init__(self, message: str, replay: Any = None) -> None:
        super().__init__(message)
        self.replay = replay


class EngineWarning(RuntimeWarning):
    """An environment truncated or skipped an episode because NetHack itself failed."""


class SettingWarning(UserWarning):
    """An argument, an option or a line of an rc file was skipped, has no effect, or loses to another."""


class NotNativeError(TypeError):
    """The task runs Python code for each game, so the native vector env can't play it."""


class CallOrderError(RuntimeError, gymnasium.error.Error):
    """A call came at the wrong time, such as after `close` or while another is under way. It did nothing."""


class ResetNeededError(CallOrderError, gymnasium.error.ResetNeeded):
    """There is no episode to act on: none has begun, or it has ended."""
