"""Sokoban and Boxoban, which pay for each boulder that is put in its place."""

from __future__ import annotations

from typing import Any

import numpy as np

from nlewrap import rules as r
from nlewrap._util.files import StrPath
from nlewrap.env._overrides import ObservationTuple, native
from nlewrap.minihack._boxoban_levels import BoxobanMaker, puzzle_folder
from nlewrap.minihack._settings import with_settings
from nlewrap.minihack.base import MiniHackNavigation, _warn_of_no_effect
from nlewrap.rules import Rules, Term

_UNUSED = {"reward_win": 1, "reward_lose": 0, "penalty_mode": "constant", "penalty_step": -0.01}
_BOULDER, _PIT, _TARGET = "`^{"


@native
class _Puzzle(MiniHackNavigation):
    """Pays 1 for success, nothing for another ending, and for any other step a fixed penalty and its progress."""

    _reward_settings = (*MiniHackNavigation._reward_settings, "_time_penalty", "_reward_shaping_coefficient")

    def __init__(self, *args: Any, penalty_time: float, reward_shaping_coefficient: float, **kwargs: Any) -> None:
        unused = [name for name, default in _UNUSED.items() if kwargs.get(name, default) != default]
        _warn_of_no_effect(unused, "on this task, as in MiniHack")
        self._time_penalty, self._reward_shaping_coefficient = penalty_time, reward_shaping_coefficient
        super().__init__(*args, **kwargs)

    def _rules_for(self, progress: Term, success: Term) -> Rules:
        shaped = self._time_penalty + r.change(progress) * self._reward_shaping_coefficient
        return Rules(
            r.where(r.succeeded | r.game_over | r.at_step_limit, r.succeeded, shaped), success & ~r.at_step_limit
        )

    def _cells(self, observation: ObservationTuple, char: str) -> Any:
        return self._field("chars", observation) == ord(char)

    def _placed(self, observation: ObservationTuple) -> int:
        raise NotImplementedError

    def _reward_fn(
        self, last_observation: ObservationTuple, action: Any, observation: ObservationTuple, end_status: Any
    ) -> float:
        if end_status != self.StepStatus.RUNNING:
            return float(end_status == self.StepStatus.TASK_SUCCESSFUL)
        gained = self._placed(observation) - self._placed(last_observation)
        return self._time_penalty + gained * self._reward_shaping_coefficient


@native
class Sokoban(_Puzzle):
    """The staircase counts only once no pit shows.

    Args:
        penalty_time: Added at every step.
        reward_shaping_coefficient: Paid for each pit that leaves the map, and taken back if it returns.
    """

    def __init__(
        self, *args: Any, penalty_time: float = -0.001, reward_shaping_coefficient: float = 0.1, **kwargs: Any
    ) -> None:
        _warn_of_no_effect(
            ["reward_manager"] * (kwargs.get("reward_manager") is not None), "on Sokoban's rewards, only on its endings"
        )
        shaping = {"penalty_time": penalty_time, "reward_shaping_coefficient": reward_shaping_coefficient}
        super().__init__(*args, **shaping, **with_settings("Sokoban", kwargs))

    def _own_rules(self, events: tuple[Term, Term] | None) -> Rules:
        pits = r.count(r.chars(_PIT))
        return self._rules_for(-pits, (r.on_stairs_down if events is None else events[1] | r.on_stairs_down) & ~pits)

    def _placed(self, observation: ObservationTuple) -> int:
        return -int(self._cells(observation, _PIT).sum())

    def _is_episode_end(self, observation: ObservationTuple) -> Any:
        status = super()._is_episode_end(observation)
        return self.StepStatus.RUNNING if self._placed(observation) else status


@native
class BoxoHack(_Puzzle):
    """A Boxoban puzzle, chosen by the episode's core seed. Every boulder must be pushed onto a fountain.

    Args:
        puzzles: The folder with your copy of the puzzles. By default it is the environment variable NLEWRAP_BOXOBAN,
            or where MiniHack's own script has put them.
        level_set, level_mode: The folders within it to draw from.
        flags: More of `LevelGenerator`'s.
        penalty_time: Added at every step.
        reward_shaping_coefficient: Paid for each boulder that reaches a fountain, and taken back if it leaves.

    Raises:
        FileNotFoundError: If there are no puzzles. It says where to get them.
    """

    def __init__(
        self,
        *args: Any,
        puzzles: StrPath | None = None,
        level_set: str = "unfiltered",
        level_mode: str = "train",
        flags: Any = (),
        penalty_time: float = 0,
        reward_shaping_coefficient: float = 0,
        **kwargs: Any,
    ) -> None:
        _warn_of_no_effect(
            ["reward_manager"] * (kwargs.pop("reward_manager", None) is not None), "on Boxoban, as in MiniHack"
        )
        maker = BoxobanMaker.of(puzzle_folder(puzzles) / level_set / level_mode, flags)
        shaping = {"penalty_time": penalty_time, "reward_shaping_coefficient": reward_shaping_coefficient}
        super().__init__(*args, des_file=maker, **shaping, **with_settings("BoxoHack", kwargs))

    def _own_rules(self, events: tuple[Term, Term] | None) -> Rules:
        boulders, targets = r.chars(_BOULDER), r.chars(_TARGET)
        placed = r.count(boulders, on=targets)
        return self._rules_for(placed, (placed == r.count(boulders)) & (placed == r.first(r.count(targets))))

    def _start_judging(self, first_frame: ObservationTuple) -> bool:
        self._targets = self._cells(first_frame, _TARGET)
        return True

    def _placed(self, observation: ObservationTuple) -> int:
        return int((self._cells(observation, _BOULDER) & self._targets).sum())

    def _is_episode_end(self, observation: ObservationTuple) -> Any:
        is_solved = np.array_equal(self._cells(observation, _BOULDER), self._targets)
        return self.StepStatus.TASK_SUCCESSFUL if is_solved else self.StepStatus.RUNNING
