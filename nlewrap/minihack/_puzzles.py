"""Sokoban and Boxoban, which pay for each boulder that is put in its place."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from nlewrap import rules as r
from nlewrap._util.files import StrPath
from nlewrap.env._built_in import built_in, refuse_idle
from nlewrap.env._nethack import ObservationTuple
from nlewrap.minihack._boxoban_levels import BoxobanMaker, puzzle_folder
from nlewrap.minihack._questions import field_of
from nlewrap.minihack._settings import with_settings
from nlewrap.minihack.base import MiniHackNavigation
from nlewrap.rules import Rules, Term

_UNUSED = {"reward_win": 1, "reward_lose": 0, "penalty_mode": "constant", "penalty_step": -0.01}
_BOULDER, _PIT, _TARGET = "`^{"


def _shaped_rules(env: _Puzzle, progress: Term, success: Term) -> Rules:
    shaped = env._time_penalty + r.change(progress) * env._reward_shaping_coefficient
    return Rules(r.where(r.succeeded | r.game_over | r.at_step_limit, r.succeeded, shaped), success & ~r.at_step_limit)


def _shaped_reward(env: _Puzzle, status: Any, progress: Callable[[], int]) -> float:
    if status != env.StepStatus.RUNNING:
        return float(status == env.StepStatus.TASK_SUCCESSFUL)
    return env._time_penalty + progress() * env._reward_shaping_coefficient


@built_in()
class _Puzzle(MiniHackNavigation):
    """Pays 1 for success, nothing for another ending, and for any other step a fixed penalty and its progress."""

    _time_penalty = _reward_shaping_coefficient = 0.0

    def __init__(self, *args: Any, penalty_time: float, reward_shaping_coefficient: float, **kwargs: Any) -> None:
        for name in (name for name, default in _UNUSED.items() if kwargs.get(name, default) != default):
            refuse_idle(self, f"{name} would do nothing: as in MiniHack, this task has a reward of its own")
        self._time_penalty, self._reward_shaping_coefficient = penalty_time, reward_shaping_coefficient
        super().__init__(*args, **kwargs)

    def _object_positions(self, observation: ObservationTuple, object_char: str) -> set[tuple[int, ...]]:
        return set(map(tuple, np.argwhere(field_of(self, "chars", observation) == ord(object_char)).tolist()))


@built_in()
class Sokoban(_Puzzle):
    """The staircase counts only once no pit shows.

    As in MiniHack, a reward manager can end its episodes, and pays nothing.

    Args:
        penalty_time: Added at every step.
        reward_shaping_coefficient: Paid for each pit that leaves the map, and taken back if it returns.
    """

    def __init__(
        self, *args: Any, penalty_time: float = -0.001, reward_shaping_coefficient: float = 0.1, **kwargs: Any
    ) -> None:
        shaping = {"penalty_time": penalty_time, "reward_shaping_coefficient": reward_shaping_coefficient}
        super().__init__(*args, **shaping, **with_settings(self, "Sokoban", kwargs))

    def _rules_for(self, events: tuple[Term, Term] | None) -> Rules:
        pits = r.count(r.chars(_PIT))
        return _shaped_rules(
            self, -pits, (r.on_stairs_down if events is None else events[1] | r.on_stairs_down) & ~pits
        )

    @property
    def current_pits(self) -> set[tuple[int, ...]]:
        """The row and column of each pit that shows."""
        return self._object_positions(self.last_observation, _PIT)

    def _is_episode_end(self, observation: ObservationTuple) -> Any:
        status = super()._is_episode_end(observation)
        return self.StepStatus.RUNNING if status and self.current_pits else status

    def _reward_fn(
        self, last_observation: ObservationTuple, action: Any, observation: ObservationTuple, end_status: Any
    ) -> float:
        pits = self._object_positions
        return _shaped_reward(
            self, end_status, lambda: len(pits(last_observation, _PIT)) - len(pits(observation, _PIT))
        )


@built_in(only_as_nle=("get_env_map", "get_lvl_gen"))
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

    _remembers_first_frame = True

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
        if kwargs.pop("reward_manager", None) is not None:
            refuse_idle(self, "reward_manager would do nothing: as in MiniHack, this task has a reward of its own")
        maker = BoxobanMaker.of(puzzle_folder(puzzles) / level_set / level_mode, flags)
        shaping = {"penalty_time": penalty_time, "reward_shaping_coefficient": reward_shaping_coefficient}
        super().__init__(*args, des_file=maker, **shaping, **with_settings(self, "BoxoHack", kwargs))

    def _rules_for(self, events: tuple[Term, Term] | None) -> Rules:
        boulders, targets = r.chars(_BOULDER), r.chars(_TARGET)
        placed = r.count(boulders, on=targets)
        return _shaped_rules(self, placed, (placed == r.count(boulders)) & (placed == r.first(r.count(targets))))

    def _begin_judging(self, first_frame: ObservationTuple) -> None:
        self._goal_pos_set = self._object_positions(first_frame, _TARGET)

    def _count_boulders_on_fountains(self, observation: ObservationTuple) -> int:
        return len(self._goal_pos_set & self._object_positions(observation, _BOULDER))

    def _is_episode_end(self, observation: ObservationTuple) -> Any:
        is_solved = self._goal_pos_set == self._object_positions(observation, _BOULDER)
        return self.StepStatus.TASK_SUCCESSFUL if is_solved else self.StepStatus.RUNNING

    def _reward_fn(
        self, last_observation: ObservationTuple, action: Any, observation: ObservationTuple, end_status: Any
    ) -> float:
        placed = self._count_boulders_on_fountains
        return _shaped_reward(self, end_status, lambda: placed(observation) - placed(last_observation))
