"""Getting the step limit from `gym.make`, so that the env is its only owner.

`gym.make` keeps `max_episode_steps` for a `TimeLimit` wrapper, and tells the env nothing of it. That wrapper's count
would miss restores, `.unwrapped` would have another limit, and the env could not say that an episode was aborted.
Gymnasium has no way to ask for the argument, and `gym.make_vec` refuses a spec with a wrapper of our own. So a new
env reads it from the frame of the `gym.make` that is calling, and leaves -1 there, which means no wrapper.
"""

from __future__ import annotations

import ctypes
import sys
import types
from typing import Any, NamedTuple

import gymnasium as gym

from nlewrap._core.settings.task import Limits

ENTRY_POINTS = "nlewrap._registration"


class LimitOfMake(NamedTuple):
    steps: float | None
    is_final: bool  # with our own ids. A user's class may also have one of its own

    def beside(self, own: Any) -> float | None:
        """The lower holds, as it would under the wrapper."""
        limits = (Limits(one).max_episode_steps for one in (self.steps, None if self.is_final else own))
        return min(filter(None, limits), default=None)


def take_limit(caller: types.FrameType, in_kwargs: Any) -> LimitOfMake | None:
    """None unless `caller` is `gym.make`, and has a say in the limit."""
    if caller.f_code is not gym.make.__code__:
        return None
    variables = caller.f_locals
    spec = variables["env_spec"]
    is_ours = str(spec.entry_point).startswith(f"{ENTRY_POINTS}:")
    given = variables["max_episode_steps"], in_kwargs if is_ours else None, spec.max_episode_steps
    variables["max_episode_steps"] = -1
    if sys.version_info < (3, 13):  # where `f_locals` is a copy
        ctypes.pythonapi.PyFrame_LocalsToFast(ctypes.py_object(caller), 0)
    steps = next((one for one in given if one is not None), None)
    return LimitOfMake(steps, is_ours) if is_ours or steps is not None else None
