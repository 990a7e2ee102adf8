"""Giving the step limit one owner: the env.

`gym.make` keeps `max_episode_steps` for a `TimeLimit` wrapper, and tells the env nothing of it. The wrapper's own count
would then miss restores, and the env could not say that the episode was aborted. So the env takes the limit over when
the wrapper first resets it.
"""

from __future__ import annotations

import sys
import warnings
from collections.abc import Iterator
from typing import Any

from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit

from nlewrap._util.pickling import stored_as

_RESET_CODE = TimeLimit.reset.__code__
_MOST_CALLERS = 12  # far enough up for a subclass's reset and a few wrappers


class _Delegated:
    """The wrapped env's method, so that a step costs no call here. It can still be replaced on the wrapper."""

    def __get__(self, wrapper: Any, owner: type) -> Any:
        return self if wrapper is None else wrapper.env.step

    def __call__(self, wrapper: Any, action: Any) -> Any:
        return wrapper.env.step(action)


@stored_as("nlewrap.env")
class StepLimit(TimeLimit[Any, Any]):
    """What a `TimeLimit` directly around an nlewrap env becomes, once the env has taken over its limit.

    It passes every call on. Its limit and its count of steps are the env's.
    """

    step = _Delegated()

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        """Resets the env, and returns what that does."""
        return self.env.reset(seed=seed, options=options)

    @property
    def _max_episode_steps(self) -> Any:
        return self.unwrapped._core.limits.max_episode_steps  # type: ignore[attr-defined]

    @_max_episode_steps.setter
    def _max_episode_steps(self, limit: int) -> None:
        self.unwrapped._change_settings(True, max_episode_steps=limit)  # type: ignore[attr-defined]

    @property
    def _elapsed_steps(self) -> Any:
        return self.unwrapped._steps  # type: ignore[attr-defined]

    @_elapsed_steps.setter
    def _elapsed_steps(self, steps: Any) -> None:
        if steps != self._elapsed_steps:
            message = "setting _elapsed_steps does nothing: the env counts its own steps, and a snapshot has that count"
            warnings.warn(message, RuntimeWarning, stacklevel=2)


def _resetting_time_limits() -> Iterator[Any]:
    """Those whose `reset` is among our callers, innermost first."""
    frame: Any = sys._getframe(2)
    for _ in range(_MOST_CALLERS):
        if (frame := frame.f_back) is None:
            return
        if frame.f_code is _RESET_CODE and type(frame.f_locals["self"]) is TimeLimit:
            yield frame.f_locals["self"]


def take_over_time_limits(env: Any) -> None:
    """Call it from `env.reset`. A wrapper that could step the env more or less often than it is stepped stays."""
    for wrapper in _resetting_time_limits():
        inner, passed = wrapper.env, set()
        while type(inner) in (OrderEnforcing, PassiveEnvChecker, StepLimit):
            passed.add(type(inner))
            inner = inner.env
        if inner is not env:
            return
        limits, new = env._core.limits, wrapper._max_episode_steps
        # A limit that came from a wrapper which is no longer around the env is forgotten.
        present = limits.max_episode_steps if not limits.may_overrun or StepLimit in passed else None
        if present is None or new < present:
            env._core.change_limits(max_episode_steps=new, may_overrun=True)
        wrapper.__class__ = StepLimit
