"""NLE's tasks.

Their rules run natively. The methods here state the same rules in Python, for subclasses to build on, and parity
with NLE's `env/tasks.py` dictates them. `nlewrap run` puts the same class bodies on a base of its own.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from nlewrap._core.settings.actions import wants_commands
from nlewrap._gamedata import actions as keys
from nlewrap._gamedata.constants import GLYPH_CMAP_OFF, NLE_BL_DLEVEL, NLE_BL_DNUM, NLE_BL_GOLD, NLE_BL_TIME
from nlewrap._gamedata.glyphs import glyph_is_pet
from nlewrap._gamedata.options import NETHACKOPTIONS
from nlewrap.env._built_in import built_in, built_in_of, refuse_idle
from nlewrap.env._hooks import Counter, stat_gain
from nlewrap.env._nethack import ObservationTuple
from nlewrap.env.base import DEFAULT_KEYS, NLE

__all__ = [
    "TASK_ACTIONS",
    "NetHackChallenge",
    "NetHackEat",
    "NetHackGold",
    "NetHackOracle",
    "NetHackScore",
    "NetHackScout",
    "NetHackStaircase",
    "NetHackStaircasePet",
]

TASK_ACTIONS = (
    keys.MiscAction.MORE,
    *keys.CompassDirection,
    *keys.CompassDirectionLonger,
    *keys.MiscDirection,
    keys.Command.KICK,
    keys.Command.EAT,
    keys.Command.SEARCH,
)
_ON_STAIRS_DOWN, _NUTRITION = 4, 7  # in "internal"


def _around_hero(env: Any, observation: ObservationTuple) -> Any:
    """The glyphs of nine cells. As in NLE, there are none on the top row or in the first column."""
    x, y = observation[env._blstats_index][:2]
    return observation[env._glyph_index][y - 1 : y + 2, x - 1 : x + 2]


def _while_playing(env: Any, progress: int, before: ObservationTuple, now: ObservationTuple) -> float:
    """A reward that is nothing, with no penalty, for the step that ends the game."""
    return progress + env._get_time_penalty(before, now) if env.nethack.in_normal_game() else 0.0


@built_in(task="NetHackScore", actions=TASK_ACTIONS, penalty_mode="constant", penalty_step=-0.01, penalty_time=-0.0)
class NetHackScore(NLE):
    """Rewards the change in score, less a penalty for steps that take no time.

    Args:
        penalty_mode: How the penalty grows with a run of such steps: "constant", "linear", "square" or "exp".
            "always" applies it to every step.
        penalty_step: The size of the penalty.
        penalty_time: Added for each turn that passes.
    """

    _frozen_steps: Any = Counter(lambda env: env.nethack._core.counters.frozen_steps)

    def _get_time_penalty(self, last_observation: ObservationTuple, observation: ObservationTuple) -> float:
        turns = stat_gain(self, last_observation, observation, NLE_BL_TIME)
        frozen = self._frozen_steps = 0 if turns else self._frozen_steps + 1
        weights = {
            "constant": min(frozen, 1),
            "linear": frozen,
            "square": frozen**2,
            "exp": 2 ** min(frozen, 1023),
        }
        return float(weights.get(self.penalty_mode, 1) * self.penalty_step + turns * self.penalty_time)

    def _reward_fn(
        self, last_observation: ObservationTuple, action: Any, observation: ObservationTuple, end_status: Any
    ) -> float:
        gain = super()._reward_fn(last_observation, action, observation, end_status)
        return gain + self._get_time_penalty(last_observation, observation)


@built_in(task="NetHackStaircase")
class NetHackStaircase(NetHackScore):
    """Rewards 1, and ends, when the hero stands on a staircase down."""

    def _has_succeeded(self, observation: ObservationTuple) -> bool:
        return bool(observation[self._internal_index][_ON_STAIRS_DOWN])

    def _is_episode_end(self, observation: ObservationTuple) -> Any:
        return self.StepStatus.TASK_SUCCESSFUL if self._has_succeeded(observation) else self.StepStatus.RUNNING

    def _reward_fn(
        self, last_observation: ObservationTuple, action: Any, observation: ObservationTuple, end_status: Any
    ) -> float:
        return bool(end_status == self.StepStatus.TASK_SUCCESSFUL) + self._get_time_penalty(
            last_observation, observation
        )


@built_in(task="NetHackStaircasePet")
class NetHackStaircasePet(NetHackStaircase):
    """Like the staircase task, but a pet must be beside the hero."""

    def _has_succeeded(self, observation: ObservationTuple) -> bool:
        return super()._has_succeeded(observation) and bool(np.any(glyph_is_pet(_around_hero(self, observation))))


@built_in(task="NetHackOracle")
class NetHackOracle(NetHackStaircase):
    """Rewards 1, and ends, when the hero stands beside the Oracle."""

    oracle_glyph = 270

    def _has_succeeded(self, observation: ObservationTuple) -> bool:
        return self.oracle_glyph in _around_hero(self, observation)


@built_in(
    task="NetHackGold",
    default_options=tuple("pickup_types:$" if "pickup_types" in option else option for option in NETHACKOPTIONS),
)
class NetHackGold(NetHackScore):
    """Rewards the change in gold carried. By default the hero picks up gold and nothing else."""

    def _reward_fn(
        self, last_observation: ObservationTuple, action: Any, observation: ObservationTuple, end_status: Any
    ) -> float:
        return _while_playing(
            self, stat_gain(self, last_observation, observation, NLE_BL_GOLD), last_observation, observation
        )


@built_in(task="NetHackEat")
class NetHackEat(NetHackScore):
    """Rewards nutrition gained."""

    def _reward_fn(
        self, last_observation: ObservationTuple, action: Any, observation: ObservationTuple, end_status: Any
    ) -> float:
        before, now = (int(frame[self._internal_index][_NUTRITION]) for frame in (last_observation, observation))
        return _while_playing(self, max(now - before, 0), last_observation, observation)


@built_in(task="NetHackScout")
class NetHackScout(NetHackScore):
    """Rewards each map cell that is uncovered."""

    dungeon_explored: Any = Counter(lambda env: env.nethack._core.explored_by_level())

    def _reward_fn(
        self, last_observation: ObservationTuple, action: Any, observation: ObservationTuple, end_status: Any
    ) -> float:
        if not self.nethack.in_normal_game():
            return 0.0
        dungeon, level = observation[self._blstats_index][[NLE_BL_DNUM, NLE_BL_DLEVEL]].tolist()
        before: int = self.dungeon_explored.get((dungeon, level), 0)
        known = self.dungeon_explored[dungeon, level] = int((observation[self._glyph_index] != GLYPH_CMAP_OFF).sum())
        return known - before + self._get_time_penalty(last_observation, observation)


@built_in(
    task="NetHackChallenge",
    character="@",
    actions=keys.ACTIONS,
    observation_keys=(*(key for key in DEFAULT_KEYS if key != "screen_descriptions"), "misc"),
    allow_all_yn_questions=True,
    allow_all_modes=True,
    penalty_step=-0.0,
    max_episode_steps=1_000_000,
    no_progress_timeout=10_000,
)
class NetHackChallenge(NetHackScore):
    """The NetHack Challenge: the whole keyboard, a random character, and every prompt left to the agent.

    Args:
        no_progress_timeout: Truncates an episode after this many steps in which no turn passed.
    """

    _turns: Any = Counter(lambda env: env.nethack._core.result.turns if env.nethack._core.has_game else None)
    _no_progress_count: Any = Counter(lambda env: env.nethack._core.counters.idle_steps)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        takes_commands = wants_commands(kwargs.get("actions", built_in_of(type(self)).defaults["actions"]))
        if "actions" in kwargs and not takes_commands:
            raise TypeError('the Challenge takes no actions argument but "commands": it has the whole keyboard')
        if not takes_commands and kwargs.pop("wizard", False):
            refuse_idle(self, 'the Challenge has no wizard mode: use "NetHack-v0" for that')
        super().__init__(*args, **kwargs)

    def _check_abort(self, observation: ObservationTuple) -> bool:
        turns = observation[self._blstats_index][NLE_BL_TIME]
        self._no_progress_count = self._no_progress_count + 1 if turns == self._turns else 0
        self._turns = int(turns)
        is_stuck = self.no_progress_timeout is not None and self._no_progress_count >= self.no_progress_timeout
        return super()._check_abort(observation) or bool(is_stuck)
