"""NLE's tasks.

Their rules run natively. The methods here state the same rules in Python, for subclasses to build on.
"""

from __future__ import annotations

import enum
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlewrap._core.core import Core
from nlewrap._gamedata import actions as keys
from nlewrap._gamedata.constants import GLYPH_CMAP_OFF, NLE_BL_DLEVEL, NLE_BL_DNUM, NLE_BL_GOLD, NLE_BL_TIME
from nlewrap._gamedata.glyphs import glyph_is_pet
from nlewrap._gamedata.options import NETHACKOPTIONS
from nlewrap._util.calls import warn_from_outside
from nlewrap.env._hooks import Counter
from nlewrap.env._overrides import ObservationTuple, Setting, native
from nlewrap.env.base import DEFAULT_KEYS, NLE
from nlewrap.errors import SettingWarning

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
_CHALLENGE_KEYS = (*(key for key in DEFAULT_KEYS if key != "screen_descriptions"), "misc")
_ON_STAIRS_DOWN, _NUTRITION = 4, 7  # in "internal"


@native
class NetHackScore(NLE):
    """Rewards the change in score, less a penalty for steps that take no time.

    Args:
        penalty_mode: How the penalty grows with a run of such steps: "constant", "linear", "square" or "exp".
            "always" applies it to every step.
        penalty_step: The size of the penalty.
        penalty_time: Added for each turn that passes.
    """

    _task = "NetHackScore"

    penalty_mode = Setting("penalty_mode")
    penalty_step = Setting("penalty_step")
    penalty_time = Setting("penalty_time")
    _frozen_steps: Any = Counter(lambda core: core.counters.frozen_steps)

    def __init__(
        self,
        *args: Any,
        penalty_mode: str = "constant",
        penalty_step: float = -0.01,
        penalty_time: float = -0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(*args, **{"actions": TASK_ACTIONS, **kwargs})
        self._core.change_task(penalty_mode=penalty_mode, penalty_step=penalty_step, penalty_time=penalty_time)
        has_own_penalty = penalty_time or penalty_step not in (0, -0.01)
        if has_own_penalty and self._has_rules and not self._core.program.pays_time_penalty:
            warn_from_outside(
                "The penalty_* arguments do nothing: add time_penalty to the rules' reward.", SettingWarning
            )

    def _load_counters(self) -> None:
        self._frozen_steps = self._core.counters.frozen_steps

    def _get_time_penalty(self, last_observation: ObservationTuple, observation: ObservationTuple) -> float:
        turns = self._gain(last_observation, observation, NLE_BL_TIME)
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


@native
class NetHackStaircase(NetHackScore):
    """Rewards 1, and ends, when the hero stands on a staircase down."""

    _task = "NetHackStaircase"

    class StepStatus(enum.IntEnum):
        ABORTED = -1
        RUNNING = 0
        DEATH = 1
        TASK_SUCCESSFUL = 2

    def _has_succeeded(self, observation: ObservationTuple) -> bool:
        return bool(observation[self._internal_index][_ON_STAIRS_DOWN])

    def _around_hero(self, observation: ObservationTuple) -> NDArray[Any]:
        # As in NLE's `env/tasks.py`, this is empty on the top row and in the first column, which rewards depend on.
        x, y = observation[self._blstats_index][:2]
        return observation[self._glyph_index][y - 1 : y + 2, x - 1 : x + 2]

    def _is_episode_end(self, observation: ObservationTuple) -> Any:
        return self.StepStatus.TASK_SUCCESSFUL if self._has_succeeded(observation) else self.StepStatus.RUNNING

    def _reward_fn(
        self, last_observation: ObservationTuple, action: Any, observation: ObservationTuple, end_status: Any
    ) -> float:
        return bool(end_status == self.StepStatus.TASK_SUCCESSFUL) + self._get_time_penalty(
            last_observation, observation
        )


@native
class NetHackStaircasePet(NetHackStaircase):
    """Like the staircase task, but a pet must be beside the hero."""

    _task = "NetHackStaircasePet"

    def _has_succeeded(self, observation: ObservationTuple) -> bool:
        return super()._has_succeeded(observation) and bool(np.any(glyph_is_pet(self._around_hero(observation))))


@native
class NetHackOracle(NetHackStaircase):
    """Rewards 1, and ends, when the hero stands beside the Oracle."""

    _task = "NetHackOracle"
    oracle_glyph = 270

    def _has_succeeded(self, observation: ObservationTuple) -> bool:
        return self.oracle_glyph in self._around_hero(observation)


@native
class _RewardsWhilePlaying(NetHackScore):
    """Gives nothing, and no penalty, for the step that ends the game."""

    def _progress(self, last_observation: ObservationTuple, observation: ObservationTuple) -> int:
        raise NotImplementedError

    def _reward_fn(
        self, last_observation: ObservationTuple, action: Any, observation: ObservationTuple, end_status: Any
    ) -> float:
        if not self.nethack.in_normal_game():
            return 0.0
        return self._progress(last_observation, observation) + self._get_time_penalty(last_observation, observation)


@native
class NetHackGold(_RewardsWhilePlaying):
    """Rewards the change in gold carried. By default the hero picks up gold and nothing else."""

    _task = "NetHackGold"
    _default_options = tuple("pickup_types:$" if "pickup_types" in option else option for option in NETHACKOPTIONS)

    def _progress(self, last_observation: ObservationTuple, observation: ObservationTuple) -> int:
        return self._gain(last_observation, observation, NLE_BL_GOLD)


@native
class NetHackEat(_RewardsWhilePlaying):
    """Rewards nutrition gained."""

    _task = "NetHackEat"

    def _progress(self, last_observation: ObservationTuple, observation: ObservationTuple) -> int:
        before, now = (int(frame[self._internal_index][_NUTRITION]) for frame in (last_observation, observation))
        return max(now - before, 0)


@native
class NetHackScout(_RewardsWhilePlaying):
    """Rewards each map cell that is uncovered."""

    _task = "NetHackScout"
    dungeon_explored: Any = Counter(Core.explored_by_level)

    def _load_counters(self) -> None:
        super()._load_counters()
        self.dungeon_explored = self._core.explored_by_level()

    def _progress(self, last_observation: ObservationTuple, observation: ObservationTuple) -> int:
        dungeon, level = observation[self._blstats_index][[NLE_BL_DNUM, NLE_BL_DLEVEL]].tolist()
        before: int = self.dungeon_explored.get((dungeon, level), 0)
        known = self.dungeon_explored[dungeon, level] = int((observation[self._glyph_index] != GLYPH_CMAP_OFF).sum())
        return known - before


@native
class NetHackChallenge(NetHackScore):
    """The NetHack Challenge: the whole keyboard, a random character, and every prompt left to the agent.

    As in NLE, it never runs in wizard mode.

    Args:
        no_progress_timeout: Truncates an episode after this many steps in which no turn passed.
    """

    _task = "NetHackChallenge"

    no_progress_timeout = Setting("no_progress_timeout", is_limit=True)
    _turns: Any = Counter(lambda core: core.result.turns if core.has_game else None)
    _no_progress_count: Any = Counter(lambda core: core.counters.idle_steps)

    def __init__(
        self,
        *args: Any,
        character: str = "@",
        allow_all_yn_questions: bool = True,
        allow_all_modes: bool = True,
        penalty_mode: str = "constant",
        penalty_step: float = -0.0,
        penalty_time: float = -0.0,
        max_episode_steps: float | None = 1_000_000,
        observation_keys: Iterable[str] = _CHALLENGE_KEYS,
        no_progress_timeout: int | None = 10_000,
        **kwargs: Any,
    ) -> None:
        # The signature, with its defaults, is that of NLE's `env/tasks.py`.
        if "actions" in kwargs:
            raise TypeError("NetHackChallenge takes no actions argument: its actions are the whole keyboard")
        if kwargs.get("wizard"):
            warn_from_outside(
                'The Challenge ignores wizard=True, as on NLE: use "NetHack-v0" for that.', SettingWarning
            )
        game = {"character": character, "wizard": False, "actions": keys.ACTIONS, "observation_keys": observation_keys}
        prompts = {"allow_all_yn_questions": allow_all_yn_questions, "allow_all_modes": allow_all_modes}
        penalties = {"penalty_mode": penalty_mode, "penalty_step": penalty_step, "penalty_time": penalty_time}
        kwargs.update(game, **prompts, **penalties)
        super().__init__(*args, max_episode_steps=max_episode_steps, **kwargs)
        self._core.change_limits(no_progress_timeout=no_progress_timeout)
