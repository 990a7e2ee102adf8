"""The settings of a task and the limits of an episode, as the native core takes them."""

from __future__ import annotations

import functools
import math
import numbers
from dataclasses import dataclass
from typing import Any

from nlewrap._native import ffi, lib
from nlewrap.rules._tasks import PAYS_ONLY_IN_PLAY, TASK_RULES, UNLOCKS_DOORS

_PENALTY_MODES = {
    mode: getattr(lib, f"NW_PENALTY_{mode.upper()}") for mode in ("constant", "exp", "square", "linear", "always")
}
_NEVER = 2**62
# The members of a task that no argument sets, and in which a snapshot may differ from its env.
INNER_SWITCHES = ("judged_in_python", "answered_in_python", "feels_next_level")


@dataclass(frozen=True)
class Task:
    """What is rewarded and which prompts are answered. All but `name` may change in the middle of an episode."""

    name: str
    penalty_mode: str = "constant"
    penalty_step: float = 0.0
    penalty_time: float = 0.0
    allow_all_yn_questions: bool = False
    allow_all_modes: bool = False
    judged_in_python: bool = False  # hooks give its rewards and endings
    answered_in_python: bool = False  # and answer its prompts, with raw keys
    takes_commands: bool = False
    feels_next_level: bool = False  # as in replays of formats 1 and 2; `nw_task` explains it

    def __post_init__(self) -> None:
        if self.name not in TASK_RULES:
            raise ValueError(f"unknown task {self.name!r}")
        if not isinstance(self.penalty_mode, str) or self.penalty_mode not in _PENALTY_MODES:
            raise ValueError(f"penalty_mode must be one of {', '.join(_PENALTY_MODES)}, not {self.penalty_mode!r}")
        for name in ("penalty_step", "penalty_time"):
            if not isinstance(getattr(self, name), numbers.Real):
                raise TypeError(f"{name} must be a number, not {getattr(self, name)!r}")
            if not math.isfinite(getattr(self, name)):
                raise ValueError(f"{name} must be finite, not {getattr(self, name)!r}")
            vars(self)[name] = float(getattr(self, name))
        for name in ("allow_all_yn_questions", "allow_all_modes", "takes_commands", *INNER_SWITCHES):
            vars(self)[name] = bool(getattr(self, name))

    def to_native(self) -> Any:
        fields = {**vars(self), "penalty_mode": _PENALTY_MODES[self.penalty_mode]}
        name = fields.pop("name")
        fields |= {"is_raw": name == "Game", "penalises_only_play": name in PAYS_ONLY_IN_PLAY}
        fields["unlocks_doors"] = name in UNLOCKS_DOORS
        return ffi.new("nw_task *", fields)

    @staticmethod
    def from_native(name: str, native: Any) -> Task:
        """`native` points to an `nw_task`."""
        return _task_from_bytes(name, ffi.buffer(native)[:])


# Every restore compares two tasks, and making one costs a good part of a step.
@functools.lru_cache(maxsize=64)
def _task_from_bytes(name: str, data: bytes) -> Task:
    native = ffi.from_buffer("nw_task *", data)
    fields = {field: getattr(native, field) for field in dir(native) if field in Task.__dataclass_fields__}
    fields["penalty_mode"] = next(mode for mode, number in _PENALTY_MODES.items() if number == native.penalty_mode)
    return Task(name, **fields)


@dataclass(frozen=True)
class Limits:
    """When an episode is truncated. They belong to an env, and are no part of a snapshot or a replay."""

    max_episode_steps: float | None = None  # NLE's own default for the Challenge is a float
    no_progress_timeout: float | None = None
    may_overrun: bool = False  # whether steps go on after `max_episode_steps`, as they would under a TimeLimit

    def __post_init__(self) -> None:
        for name in ("max_episode_steps", "no_progress_timeout"):
            limit = getattr(self, name)
            if limit is not None and not (isinstance(limit, numbers.Real) and (float(limit) >= 1 or limit == -1)):
                raise ValueError(f"{name} must be at least 1, or None for no limit, not {limit!r}")
            # -1 is how gym.make says that there is none.
            vars(self)[name] = None if limit is None or not 0 < float(limit) < _NEVER else math.ceil(limit)

    def to_native(self) -> Any:
        fields = {name: _NEVER if value is None else value for name, value in vars(self).items()}
        return ffi.new("nw_limits *", fields)

    @staticmethod
    def from_native(native: Any) -> Limits:
        return _limits(native.max_episode_steps, native.no_progress_timeout, native.may_overrun)


_limits = functools.lru_cache(maxsize=64)(Limits)
