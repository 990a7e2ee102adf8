"""The settings of a task, as the native core takes them."""

from __future__ import annotations

import math
import numbers
from dataclasses import dataclass
from typing import Any

from nlewrap._native import ffi, lib

_KINDS = {
    "Game": lib.NW_TASK_RAW,
    "NetHack": lib.NW_TASK_BASE,
    "NetHackScore": lib.NW_TASK_SCORE,
    "NetHackStaircase": lib.NW_TASK_STAIRCASE,
    "NetHackStaircasePet": lib.NW_TASK_STAIRCASE_PET,
    "NetHackOracle": lib.NW_TASK_ORACLE,
    "NetHackGold": lib.NW_TASK_GOLD,
    "NetHackEat": lib.NW_TASK_EAT,
    "NetHackScout": lib.NW_TASK_SCOUT,
    "NetHackChallenge": lib.NW_TASK_SCORE,
}
_PENALTY_MODES = ("constant", "exp", "square", "linear", "always")  # in the order of nw_penalty
_NEVER = 2**62

# A snapshot can go to an env that differs in these.
LIMITS = ("max_episode_steps", "no_progress_timeout", "judged_in_python")


@dataclass(frozen=True)
class Rules:
    task: str
    penalty_mode: str = "constant"
    penalty_step: float = 0.0
    penalty_time: float = 0.0
    allow_all_yn_questions: bool = False
    allow_all_modes: bool = False
    max_episode_steps: float | None = None  # NLE's own default for the Challenge is a float
    no_progress_timeout: float | None = None
    judged_in_python: bool = False

    def __post_init__(self) -> None:
        if self.task not in _KINDS:
            raise ValueError(f"unknown task {self.task!r}")
        if self.penalty_mode not in _PENALTY_MODES:
            raise ValueError(f"penalty_mode must be one of {', '.join(_PENALTY_MODES)}, not {self.penalty_mode!r}")
        for name in ("penalty_step", "penalty_time"):
            if not isinstance(getattr(self, name), numbers.Real):
                raise TypeError(f"{name} must be a number, not {getattr(self, name)!r}")
            if not math.isfinite(getattr(self, name)):
                raise ValueError(f"{name} must be finite, not {getattr(self, name)!r}")
            vars(self)[name] = float(getattr(self, name))
        for name in ("allow_all_yn_questions", "allow_all_modes"):
            vars(self)[name] = bool(getattr(self, name))
        for name in ("max_episode_steps", "no_progress_timeout"):
            limit = getattr(self, name)
            if limit is not None and not (isinstance(limit, numbers.Real) and float(limit) >= 1):
                raise ValueError(f"{name} must be at least 1, or None for no limit, not {limit!r}")

    def to_native(self) -> Any:
        limits = (int(min(limit or _NEVER, _NEVER)) for limit in (self.max_episode_steps, self.no_progress_timeout))
        penalty = _PENALTY_MODES.index(self.penalty_mode), self.penalty_step, self.penalty_time
        switches = self.allow_all_yn_questions, self.allow_all_modes, self.judged_in_python
        return ffi.new("nw_task *", (_KINDS[self.task], *penalty, *limits, *switches))
