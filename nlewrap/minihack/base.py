"""The envs that MiniHack's tasks and users' own levels are built on."""

from __future__ import annotations

import copy
import os
import weakref
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from nlewrap import rules as r
from nlewrap._core.infos.keys import Info
from nlewrap._core.reset import Reset
from nlewrap._gamedata import actions as keys
from nlewrap._native.keys import checked_keys
from nlewrap._util.calls import warn_from_outside
from nlewrap._util.checks import integer
from nlewrap._util.files import StrPath
from nlewrap.env import _overrides
from nlewrap.env._hooks import Step
from nlewrap.env._overrides import ALWAYS_KEPT, ObservationTuple, native
from nlewrap.env._reset_options import checked_reset_options
from nlewrap.env.base import DEFAULT_KEYS, FULL_ACTIONS
from nlewrap.env.tasks import NetHackStaircase
from nlewrap.levels import Level, LevelMaker
from nlewrap.minihack import _event_rules
from nlewrap.minihack._looking import NO_WIKI, Looking
from nlewrap.minihack._settings import recorded, with_settings
from nlewrap.minihack.level_generator import PATH_DAT_DIR
from nlewrap.minihack.reward_manager import AbstractRewardManager
from nlewrap.observations import Observation
from nlewrap.rules import Rules, Term
from nlewrap.rules._overlay import laid_over
from nlewrap.rules._rules import checked_rules
from nlewrap.seeds import Seeds

__all__ = ["MH_DEFAULT_OBS_KEYS", "MH_FULL_ACTIONS", "MiniHack", "MiniHackNavigation", "MiniHackSkill"]

_MAPS = ["glyphs", "chars", "colors", "specials"]
MH_DEFAULT_OBS_KEYS = [*_MAPS, *(f"{key}_crop" for key in _MAPS), "blstats", "message"]
MH_FULL_ACTIONS = [key for key in FULL_ACTIONS if key != keys.MiscDirection.UP]
_SEE_ACTIONS = frozenset(b'[=()!+"')

Description = StrPath | Level | LevelMaker

# By a reward manager's id, the env whose progress it holds.
_user_of: weakref.WeakValueDictionary[int, MiniHack] = weakref.WeakValueDictionary()


def _found(des_file: Any) -> Any:
    """A name that is not in the current folder may be that of one of MiniHack's files."""
    is_name = isinstance(des_file, str) and des_file.endswith(".des") and not os.path.exists(des_file)
    return Path(PATH_DAT_DIR, des_file) if is_name and os.path.isfile(Path(PATH_DAT_DIR, des_file)) else des_file


def _is_in_use(manager: AbstractRewardManager, apart_from: MiniHack | None = None) -> bool:
    user = _user_of.get(id(manager))
    if user is None or user is apart_from:
        return False
    return user.reward_manager is manager and user._core._handle is not None  # and so not closed


def _warn_of_no_effect(names: Iterable[str], reason: str) -> None:
    for name in names:
        warn_from_outside(f"{name} has no effect {reason}", UserWarning)


@native
class MiniHack(Looking, NetHackStaircase):
    """One level, whose goal is the staircase down or the events of a reward manager.

    The arguments are MiniHack's. The rest are those of `NetHackStaircase`, with a limit of 200 steps, no new monsters,
    and every yes/no question left to the agent.

    Args:
        des_file: The level: its text, the path of a .des file or the name of one of MiniHack's, a `Level`, or a
            function from an episode's core seed to the text.
        reward_win: Paid for success, unless there is a reward manager.
        reward_lose: Likewise for death, and at the step limit.
        reward_manager: Pays, and ends episodes. The staircase down still ends them, and pays nothing.
        use_wiki: Must be false.
        autopickup: Whether the hero picks up whatever it steps on.
        pet: Whether the hero has one.
        seeds: The same as `seed_pool`.
        include_see_actions: False leaves seven keys that only list things out of the default actions.
        include_alignment_blstats: False drops the last entry of `blstats`, in Python.

    Raises:
        ValueError: For a bad level, with the compiler's message and the line.
    """

    _task = "MiniHack"

    # Setting either makes Python judge each step.
    remove_alignment_blstats = False
    _python_rewards = False
    # The rules are made from these. Once one has changed, they are out of date.
    _reward_settings: tuple[str, ...] = ("reward_win", "reward_lose", "reward_manager")
    _has_users_rules = False
    _was_seeded = False
    _previous_obs: ObservationTuple | None = None
    _previous_action: Any = None
    # MiniHack calls these methods. Here native code does their work.
    _never_called: tuple[str, ...] = ("_crop_observation", "_get_obs_space_dict", "_patch_nhdat")

    def __init__(
        self,
        *args: Any,
        des_file: Description | None = None,
        reward_win: float = 1,
        reward_lose: float = 0,
        reward_manager: AbstractRewardManager | None = None,
        use_wiki: bool = False,
        autopickup: bool = True,
        pet: bool = False,
        observation_keys: Iterable[str] = MH_DEFAULT_OBS_KEYS,
        seeds: Sequence[int] | None = None,
        include_see_actions: bool = True,
        include_alignment_blstats: bool = True,
        rules: Rules | None = None,
        **kwargs: Any,
    ) -> None:
        if use_wiki:
            raise NotImplementedError(NO_WIKI)
        _warn_of_no_effect((name for name in self._never_called if hasattr(type(self), name)), "here: nothing calls it")
        if kwargs.get("level") is None:  # which replaces a task's own
            kwargs["level"] = _found(des_file)
        if kwargs["level"] is None:
            raise TypeError(f"{type(self).__name__} needs des_file: a level's text, or the path of a .des file")
        if seeds is not None:
            if kwargs.get("seed_pool") is not None:
                raise ValueError("seeds and seed_pool are the same thing: give only one")
            kwargs["seed_pool"] = seeds
        if "options" in kwargs:
            _warn_of_no_effect(["autopickup"] * (not autopickup) + ["pet"] * bool(pet), "beside options")
        else:
            self._default_options = (
                *recorded()["options"],
                *["!autopickup"] * (not autopickup),
                *["pettype:none"] * (not pet),
            )
        kwargs.setdefault(
            "actions", tuple(key for key in MH_FULL_ACTIONS if include_see_actions or key not in _SEE_ACTIONS)
        )
        selected = checked_keys(observation_keys)
        selected += ("glyphs_crop",) * ("pixel_crop" in selected and "glyphs_crop" not in selected)

        self.reward_win, self.reward_lose, self.reward_manager = reward_win, reward_lose, reward_manager
        self.use_wiki = False
        if not include_alignment_blstats:
            self.remove_alignment_blstats = True
        kwargs = {"max_episode_steps": 200, "allow_all_yn_questions": True, "spawn_monsters": False} | kwargs
        kwargs.setdefault("obs_crop_pad", 0)
        super().__init__(*args, observation_keys=selected, rules=self._all_rules(rules), **kwargs)

        if not include_see_actions and not _SEE_ACTIONS.isdisjoint(self.actions):
            _warn_of_no_effect(["include_see_actions"], "beside actions")
        if self.remove_alignment_blstats and "blstats" in selected:
            spaces: Any = self.observation_space
            whole = spaces["blstats"]
            self.observation_space = gym.spaces.Dict(
                {**spaces, "blstats": gym.spaces.Box(whole.low[:-1], whole.high[:-1], dtype=whole.dtype)}
            )
        self._lay_out_tuples(selected)

    def _lay_out_tuples(self, selected: tuple[str, ...]) -> None:
        """MiniHack's hooks get all of NLE's default keys, in that order. Here the terminal's must be selected."""
        usual = [key for key in DEFAULT_KEYS if key in selected or not key.startswith("tty_")]
        self._observation_keys = self._original_observation_keys = list(
            dict.fromkeys([*usual, *ALWAYS_KEPT, *selected])
        )
        position = self._observation_keys.index
        self._glyph_index, self._blstats_index, self._message_index = map(position, ("glyphs", "blstats", "message"))
        self._program_state_index, self._internal_index = position("program_state"), position("internal")
        self._scr_descr_index = position("screen_descriptions")

    @property
    def obs_crop_h(self) -> int:
        """The height of crops."""
        return self._core.setup.crop.height

    @property
    def obs_crop_w(self) -> int:
        """Their width."""
        return self._core.setup.crop.width

    @property
    def obs_crop_pad(self) -> int | None:
        """Their value beyond the edge."""
        return self._core.setup.crop.pad

    # ---- The task as rules

    def _all_rules(self, given: Rules | None) -> Rules | None:
        """The task's own under the user's, or None if Python judges."""
        manager, given = self.reward_manager, checked_rules(given)
        if manager is not None:
            if not hasattr(manager, "check_episode_end_call"):
                raise TypeError(f"reward_manager must be a RewardManager, not {manager!r:.100}")
            if not _is_in_use(manager):
                manager.reset()
            changed = ["reward_win"] * (self.reward_win != 1) + ["reward_lose"] * (self.reward_lose != 0)
            _warn_of_no_effect(changed, "beside a reward manager")
        self._manager_data = None if manager is None else _event_rules.data_of(manager)
        own = self._own_rules(None)  # which checks the numbers
        if self._manager_data is not None:
            try:
                own = self._own_rules(_event_rules.reward_and_success(self._manager_data))
            except ValueError as error:
                warn_from_outside(f"the reward manager runs in Python, which is slower: {error}", UserWarning)
                self._manager_data = None
        if manager is not None and self._manager_data is None:
            if given is not None:
                raise TypeError("a reward manager that runs in Python can't go with rules=")
            self._python_rewards = True
        if _overrides.needs_python(self):
            return given  # which is refused
        self._has_users_rules = given is not None
        return own if given is None else laid_over(own, given)

    def _own_rules(self, events: tuple[Term, Term] | None) -> Rules:
        """`events` are a manager's reward and success. The step limit comes before either."""
        if events is not None:
            reward, success = events
            return Rules(
                r.where(r.at_step_limit, 0, reward) + r.time_penalty, (success | r.on_stairs_down) & ~r.at_step_limit
            )
        loss = r.where(r.game_over | r.at_step_limit, self.reward_lose, 0)
        return Rules(r.where(r.succeeded, self.reward_win, loss) + r.time_penalty, r.on_stairs_down & ~r.at_step_limit)

    @property
    def _has_rules(self) -> bool:
        return self._has_users_rules

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self._reward_settings and hasattr(self, "_core"):
            self._python_rewards = True
        super().__setattr__(name, value)

    def _follow_overrides(self) -> None:
        is_stale = self._manager_data is not None and _event_rules.data_of(self.reward_manager) != self._manager_data
        if is_stale and not self._python_rewards:
            self._python_rewards = True  # which comes back here
        super()._follow_overrides()

    # ---- Episodes

    def update(self, des_file: Description) -> None:
        """Gives later episodes another level.

        Raises:
            ValueError: For a bad level. The old one then stays.
        """
        self._set_level(_found(des_file))

    def seed(self, *args: Any, **kwargs: Any) -> tuple[int, int, bool, int | None]:
        """Gives the next reset its seeds, as `NLE.seed` does. They come before any in `seeds`."""
        given = super().seed(*args, **kwargs)
        self._was_seeded = True
        return given

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None, *, sample_seed: bool = True
    ) -> tuple[Observation, Info]:
        """Starts an episode, as `NLE.reset` does. With `sample_seed=False`, it is any game, and not one of `seeds`."""
        if not (sample_seed or self._was_seeded) and self._core.setup.seed_pool:
            options = checked_reset_options(options)
            if not options.keys() & {"seeds", "snapshot"}:
                # Not `seed` alone, since the reset gives that to `np_random`, which would then draw the same again.
                source = self.np_random if seed is None else np.random.default_rng([1, integer("seed", seed, 0)])
                options["seeds"] = Seeds(*source.integers(2**63, size=2).tolist())
        started = super().reset(seed, options)
        if self._was_seeded:
            self._was_seeded = False
        return started

    # ---- The same task in Python, for subclasses and for reward functions

    def _start(self, reset: Reset, buffers: Any = None) -> Any:
        obs = super()._start(reset, buffers)
        if self._judged_in_python:
            self._previous_obs = self._previous_action = None
            if self._start_judging(self._frame_before_step()) and reset.saved is not None and self._steps:
                message = "a snapshot does not carry the progress that Python has judged, so that starts afresh"
                warn_from_outside(message, UserWarning)
        return obs

    def _start_judging(self, first_frame: ObservationTuple) -> bool:
        """Returns whether the task keeps any progress in Python."""
        if (manager := self.reward_manager) is None:
            return False
        if _is_in_use(manager, self):  # `SyncVectorEnv` gives all of its envs the same one
            manager = vars(self)["reward_manager"] = copy.deepcopy(manager)
        _user_of[id(manager)] = self
        manager.reset()
        manager.check_episode_end_call(self, None, None, first_frame)
        return bool(getattr(manager, "events", True))

    def _step_in_python(self, action: Any, key: int) -> Step | None:
        self._previous_obs, self._previous_action = self._frame_before_step(), action
        return super()._step_in_python(action, key)

    def _get_end_status(self, observation: ObservationTuple, done: bool) -> Any:
        status = self.StepStatus.ABORTED if self._check_abort(observation) else self._is_episode_end(observation)
        return self.StepStatus(done or status)

    def _is_episode_end(self, observation: ObservationTuple) -> Any:
        manager, before = self.reward_manager, (self._previous_obs, self._previous_action)
        if manager is not None and manager.check_episode_end_call(self, *before, observation):
            return self.StepStatus.TASK_SUCCESSFUL
        return super()._is_episode_end(observation)

    def _reward_fn(
        self, last_observation: ObservationTuple, action: Any, observation: ObservationTuple, end_status: Any
    ) -> float:
        if self.reward_manager is not None:
            earned = self.reward_manager.collect_reward()
        else:
            by_status = {self.StepStatus.TASK_SUCCESSFUL: self.reward_win, self.StepStatus.RUNNING: 0}
            earned = by_status.get(end_status, self.reward_lose)
        return earned + self._get_time_penalty(last_observation, observation)

    def _get_observation(self, observation: ObservationTuple) -> Any:
        fields = dict(zip(self._observation_keys, observation, strict=True))
        return self._trimmed({key: fields[key] for key in self._core.setup.keys})

    def _as_subclass_shows(self, obs: Observation) -> Any:
        if getattr(self._get_observation, "__func__", None) is _default_get_observation:
            return self._trimmed(obs)
        return self._get_observation(self.last_observation)

    def _trimmed(self, obs: Observation) -> Observation:
        return obs | {"blstats": obs["blstats"][:-1]} if self.remove_alignment_blstats and "blstats" in obs else obs


_default_get_observation = MiniHack._get_observation


@native
class MiniHackNavigation(MiniHack):
    """For finding the way: a Rogue, the eight moves, most questions declined, and 100 steps."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **with_settings("MiniHackNavigation", kwargs))


@native
class MiniHackSkill(MiniHack):
    """For using things: a Caveman, nearly every key, the inventory among the keys, no autopickup, and 250 steps."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **with_settings("MiniHackSkill", kwargs))
