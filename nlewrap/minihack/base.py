"""The envs that MiniHack's tasks and users' own levels are built on."""

from __future__ import annotations

import copy
import os
import weakref
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from nlewrap import rules as r
from nlewrap._core.infos.keys import Info
from nlewrap._core.levels import Supply
from nlewrap._core.settings.actions import wants_commands
from nlewrap._core.settings.options import checked, parse
from nlewrap._gamedata import actions as keys
from nlewrap._native.keys import checked_keys
from nlewrap._util.calls import warn_from_outside
from nlewrap._util.checks import integer, ordered
from nlewrap._util.files import StrPath
from nlewrap.commands import COMMAND_KEYS
from nlewrap.env._built_in import built_in, built_in_of, overrides_of, refuse_idle
from nlewrap.env._nethack import Nethack, ObservationTuple
from nlewrap.env._resets import checked_reset_options
from nlewrap.env.base import DEFAULT_KEYS, FULL_ACTIONS
from nlewrap.env.tasks import NetHackStaircase
from nlewrap.game._inspection import Reading, one_thread_at_a_time
from nlewrap.levels import Level, LevelMaker
from nlewrap.minihack import _event_rules
from nlewrap.minihack._frozen import freeze, is_frozen
from nlewrap.minihack._questions import NO_WIKI, FrameQuestions
from nlewrap.minihack._settings import recorded, with_settings
from nlewrap.minihack.level_generator import PATH_DAT_DIR
from nlewrap.minihack.reward_manager import AbstractRewardManager
from nlewrap.observations import Observation
from nlewrap.rules import Rules, Term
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


@one_thread_at_a_time
def _set_level(raw: Nethack, level: Description) -> None:
    raw._core.set_supply(Supply(level if callable(level) else Level.compile(level)))


def _own_copy(env: MiniHack, manager: AbstractRewardManager) -> AbstractRewardManager:
    """The manager for an env that keeps its progress in it. `SyncVectorEnv` gives all of its envs the same one."""
    user = _user_of.get(id(manager), env)
    is_shared = user is not env and user.reward_manager is manager and user.nethack._core._handle is not None
    if is_frozen(manager) or (is_shared and not built_in_of(type(env)).as_nle):
        manager = copy.deepcopy(manager)
    _user_of[id(manager)] = env
    return manager


def _settle_progress(env: MiniHack) -> None:
    """Tells the core whether the hooks remember anything of an episode, which a restore would get wrong."""
    core, manager = env.nethack._core, env.reward_manager
    remembers = env._remembers_first_frame or (manager is not None and bool(getattr(manager, "events", True)))
    core.has_progress_in_python = remembers and (core.task.judged_in_python or built_in_of(type(env)).as_nle)


def _with_options(env: MiniHack, options: Any, autopickup: bool, pet: bool) -> dict[str, Any]:
    """The arguments that give NetHack its options. In MiniHack, `options` cancels the other two."""
    if built_in_of(type(env)).as_nle and options is not ...:
        return {"options": options}
    chosen = ["!autopickup"] * (not autopickup) + ["pettype:none"] * (not pet)
    if options is ... or options is None:
        return {"_default_options": (*recorded()["options"], *chosen)}
    options = checked(options)
    names = {option.name for option in parse(options)}
    return {"options": [*options, *(option.text for option in parse(chosen) if option.name not in names)]}


def _native_rules(env: MiniHack, takes_commands: bool) -> Rules | None:
    """The task as rules, or None if it has a part that only Python can work out."""
    known, manager = built_in_of(type(env)), env.reward_manager
    rules: Rules = known.members["_rules_for"](env, None)  # which checks the numbers
    if manager is None or env.remove_alignment_blstats:
        return None if env.remove_alignment_blstats else rules
    data = None if known.as_nle else _event_rules.data_of(manager, takes_commands)
    try:
        return data and known.members["_rules_for"](env, _event_rules.reward_and_success(data))
    except ValueError as error:
        warn_from_outside(f"the reward manager runs in Python, which is slower: {error}", UserWarning)
        return None


@built_in(
    task="MiniHack",
    max_episode_steps=200,
    allow_all_yn_questions=True,
    spawn_monsters=False,
    limit_comes_first=True,
    only_as_nle=(
        "_crop_observation",
        "_get_obs_space_dict",
        "_patch_nhdat",
        "obs_crop_h",
        "obs_crop_w",
        "obs_crop_pad",
    ),
)
class MiniHack(FrameQuestions, NetHackStaircase):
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

    reward_win: float = 1
    reward_lose: float = 0
    reward_manager: AbstractRewardManager | None = None
    remove_alignment_blstats = False
    use_wiki = False
    _remembers_first_frame = False
    _previous_obs: Any = Reading(lambda env: env.nethack._latest_step[0])
    _previous_action: Any = Reading(lambda env: env.nethack._latest_step[1])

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
        options: Any = ...,
        obs_crop_h: int = 9,
        obs_crop_w: int = 9,
        obs_crop_pad: int | None = 0,
        **kwargs: Any,
    ) -> None:
        if use_wiki:
            raise NotImplementedError(NO_WIKI)
        if kwargs.get("level") is None:  # which replaces a task's own
            kwargs["level"] = _found(des_file)
        elif des_file is not None and type(self) in (MiniHack, MiniHackNavigation, MiniHackSkill):
            raise ValueError("des_file and level are the same thing: give only one")
        if kwargs["level"] is None:
            raise TypeError(f"{type(self).__name__} needs des_file: a level's text, or the path of a .des file")
        if seeds is not None:
            if kwargs.get("seed_pool") is not None:
                raise ValueError("seeds and seed_pool are the same thing: give only one")
            kwargs["seed_pool"] = seeds
        kwargs.setdefault(
            "actions", tuple(key for key in MH_FULL_ACTIONS if include_see_actions or key not in _SEE_ACTIONS)
        )
        if not include_see_actions and not _SEE_ACTIONS.isdisjoint(kwargs["actions"] or FULL_ACTIONS):
            refuse_idle(
                self, "include_see_actions=False only changes the default actions: leave those keys out of yours"
            )
        if reward_manager is not None:
            if not hasattr(reward_manager, "check_episode_end_call"):
                raise TypeError(f"reward_manager must be a RewardManager, not {reward_manager!r:.100}")
            if (reward_win, reward_lose) != (1, 0) and "_reward_fn" not in overrides_of(self):
                refuse_idle(self, "a reward manager pays in place of reward_win and reward_lose: give one or the other")
        selected = checked_keys(ordered("observation_keys", observation_keys))
        takes_commands = wants_commands(kwargs["actions"])
        selected += COMMAND_KEYS * (takes_commands and observation_keys is MH_DEFAULT_OBS_KEYS)
        selected += ("glyphs_crop",) * ("pixel_crop" in selected and "glyphs_crop" not in selected)

        self.reward_win, self.reward_lose, self.reward_manager = reward_win, reward_lose, reward_manager
        self.remove_alignment_blstats = not include_alignment_blstats
        self._minihack_obs_keys = list(selected)
        crop = {"obs_crop_h": obs_crop_h, "obs_crop_w": obs_crop_w, "obs_crop_pad": obs_crop_pad}
        vars(self).update(crop)
        rules = _native_rules(self, takes_commands)
        # MiniHack's hooks get all of NLE's default keys, in that order. Here the terminal's must be selected.
        first = [key for key in DEFAULT_KEYS if key in selected or key[:4] != "tty_" or built_in_of(type(self)).as_nle]
        kwargs |= crop | _with_options(self, options, autopickup, pet)
        super().__init__(
            *args, observation_keys=selected, _first_keys=first, _own_rules=rules, _in_python=rules is None, **kwargs
        )

        self._scr_descr_index = self._observation_keys.index("screen_descriptions")
        if not self.nethack._core.task.judged_in_python:
            freeze(reward_manager)
        _settle_progress(self)
        if self.remove_alignment_blstats and "blstats" in selected:
            spaces: Any = self.observation_space
            short = type(spaces["blstats"])(spaces["blstats"].low[:-1], spaces["blstats"].high[:-1], dtype=np.int64)
            self.observation_space = type(spaces)({**spaces, "blstats": short})

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if not self.nethack._core.task.judged_in_python:
            freeze(self.reward_manager)
        _settle_progress(self)

    def _rules_for(self, events: tuple[Term, Term] | None) -> Rules:
        """The task as rules. `events` are a manager's reward and success. The step limit comes before either."""
        if events is not None:
            reward, success = events
            return Rules(
                r.where(r.at_step_limit, 0, reward) + r.time_penalty, (success | r.on_stairs_down) & ~r.at_step_limit
            )
        loss = r.where(r.game_over | r.at_step_limit, self.reward_lose, 0)
        return Rules(r.where(r.succeeded, self.reward_win, loss) + r.time_penalty, r.on_stairs_down & ~r.at_step_limit)

    def update(self, des_file: Description) -> None:
        """Gives later episodes another level.

        Raises:
            ValueError: For a bad level. The old one then stays.
        """
        _set_level(self.nethack, _found(des_file))

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None, *, sample_seed: bool = True
    ) -> tuple[Observation, Info]:
        """Starts an episode, as `NLE.reset` does. With `sample_seed=False`, it is any game, and not one of `seeds`."""
        if not sample_seed and self._core.setup.seed_pool and not self._core.has_next_seeds:
            options = checked_reset_options(options)
            if not options.keys() & {"seeds", "snapshot"}:
                # Not `seed` alone, since the reset gives that to `np_random`, which would then draw the same again.
                source = np.random.default_rng(None if seed is None else [1, integer("seed", seed, 0)])
                source = self.np_random if seed is None and self._core.is_seeded else source
                options["seeds"] = Seeds(*source.integers(2**63, size=2).tolist())
        return super().reset(seed, options)

    # ---- The same task as hooks, which parity with MiniHack's `base.py` dictates

    def _begin_judging(self, first_frame: ObservationTuple) -> None:
        if self.reward_manager is not None:
            manager = vars(self)["reward_manager"] = _own_copy(self, self.reward_manager)
            manager.reset()
            if not built_in_of(type(self)).as_nle:  # where the reset itself asks for the first status
                manager.check_episode_end_call(self, None, None, first_frame)
        _settle_progress(self)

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
        fields = super()._get_observation(observation)
        obs = {key: fields[key] for key in self._minihack_obs_keys if key in fields}
        return obs | {"blstats": obs["blstats"][:-1]} if self.remove_alignment_blstats and "blstats" in obs else obs


@built_in()
class MiniHackNavigation(MiniHack):
    """For finding the way: a Rogue, the eight moves, most questions declined, and 100 steps."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **with_settings(self, "MiniHackNavigation", kwargs))


@built_in()
class MiniHackSkill(MiniHack):
    """For using things: a Caveman, nearly every key, the inventory among the keys, no autopickup, and 250 steps."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **with_settings(self, "MiniHackSkill", kwargs))
