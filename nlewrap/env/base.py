"""The env that every task builds on, under its name in NLE."""

from __future__ import annotations

import logging
import sys
from collections.abc import Sequence
from typing import Any

from nlewrap._core.infos.keys import Info
from nlewrap._core.reset import Reset
from nlewrap._gamedata.actions import USEFUL_ACTIONS
from nlewrap._gamedata.constants import DUNGEON_SHAPE, INV_STRS_SHAPE, MESSAGE_SHAPE
from nlewrap._native.keys import space_of
from nlewrap.env._built_in import built_in, built_in_of, settings_for
from nlewrap.env._hooks import ASCII_ESC, ASCII_SPACE, SKIP_EXCEPTIONS, ASCII_n, ASCII_y, Hooks, frame_layout
from nlewrap.env._loop import HookLoop
from nlewrap.env._native import NativeEnv
from nlewrap.env._nethack import Nethack, ObservationTuple
from nlewrap.env._step_limit import take_limit
from nlewrap.game._inspection import Reading, one_thread_at_a_time
from nlewrap.observations import OBSERVATION_KEYS, Observation

__all__ = ["DEFAULT_KEYS", "DUNGEON_SHAPE", "FULL_ACTIONS", "NLE", "NLE_SPACE_ITEMS", "SKIP_EXCEPTIONS"]
__all__ += ["ASCII_ESC", "ASCII_SPACE", "ASCII_n", "ASCII_y"]
__all__ += ["DEFAULT_INVSTR_PAD", "DEFAULT_INV_PAD", "DEFAULT_MSG_PAD"]

logger = logging.getLogger(__name__)  # programs set the level of NLE's

(DEFAULT_MSG_PAD,), (DEFAULT_INV_PAD, DEFAULT_INVSTR_PAD) = MESSAGE_SHAPE, INV_STRS_SHAPE
NLE_SPACE_ITEMS = tuple(space_of(OBSERVATION_KEYS).items())
FULL_ACTIONS = USEFUL_ACTIONS
DEFAULT_KEYS = (
    *("glyphs", "chars", "colors", "specials", "blstats", "message"),
    *("inv_glyphs", "inv_strs", "inv_letters", "inv_oclasses"),
    *("screen_descriptions", "tty_chars", "tty_colors", "tty_cursor"),
)


class _Setting:
    """An attribute that NLE reads at every step. It stands for a setting of the core's task or limits."""

    def __init__(self, part: str) -> None:
        self._part = part

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name.removeprefix("_")

    def __get__(self, env: Any, owner: type | None = None) -> Any:
        return self if env is None else getattr(getattr(env._core, self._part), self._name)

    def __set__(self, env: Any, value: Any) -> None:
        if hasattr(env, "_core"):  # before that, NLE's constructor would overwrite it too
            env._change(getattr(env._core, f"change_{self._part}"), **{self._name: value})


@built_in(
    task="NetHack",
    character="mon-hum-neu-mal",
    observation_keys=DEFAULT_KEYS,
    max_episode_steps=5000,
    only_as_nle=["_quit_game"],
)
class NLE(Hooks, NativeEnv):
    """NetHack with nearly every command as an action, and the change in score as the reward.

    It takes NLE's arguments, which mean what they do there, and the other settings of docs/reference.md.
    Its steps are native, unless its class overrides one of NLE's hooks, such as `_reward_fn`.

    Raises:
        ValueError: For an unknown key, character or option.
        TypeError: If a subclass has `rules` and overrides a hook, or overrides what only `nlewrap run` calls.
        MemoryError: If the process has no room for another game.
    """

    _max_episode_steps = _Setting("limits")
    no_progress_timeout = _Setting("limits")
    _allow_all_yn_questions = _Setting("task")
    _allow_all_modes = _Setting("task")
    penalty_mode = _Setting("task")
    penalty_step = _Setting("task")
    penalty_time = _Setting("task")

    def __new__(cls, *values: Any, **named: Any) -> Any:
        env = super().__new__(cls)
        has_own_step = cls.step is not built_in_of(cls).members["step"]  # which may take several for a wrapper's one
        if not has_own_step and (limit := take_limit(sys._getframe(1), named.get("max_episode_steps"))):
            vars(env)["_limit_of_make"] = limit
        return env

    def __init__(self, *values: Any, _first_keys: Sequence[str] = (), **named: Any) -> None:
        known = built_in_of(type(self))
        for name in sorted(known.only_as_nle):
            if getattr(type(self), name, None) is not known.members.get(name):
                raise TypeError(f"{type(self).__name__} overrides {name}, which only has an effect under `nlewrap run`")
        if limit := vars(self).pop("_limit_of_make", None):
            named["max_episode_steps"] = limit.beside(named.get("max_episode_steps"))
        settings = settings_for(self, values, named)
        NativeEnv.__init__(self, settings)
        core = self._core
        core.change_limits(may_overrun=limit is not None)
        vars(self).update(frame_layout(core.setup.keys, _first_keys))
        self.nethack = Nethack._of_env(core, self._observation_keys)
        self.character = settings.character
        self.savedir = None if core.series is None else str(core.series.folder)
        self._save_ttyrec_every = settings.save_ttyrec_every
        self._episode = -1  # from 0 at the first reset
        self._choose_loop()

    def _choose_loop(self) -> None:
        loop = HookLoop(self) if self._core.task.judged_in_python else None
        vars(self).update(_loop=loop, _play=self._core.step if loop is None else loop.step)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._choose_loop()

    def __setattr__(self, name: str, value: Any) -> None:
        """Refuses what would do nothing, or break the env, once it is made."""
        if "_loop" in vars(self):
            known = built_in_of(type(self))
            is_skipped = self._loop is None and name in known.hooks and not isinstance(known.members[name], _Setting)
            if name in known.only_as_nle or name in ("_core", "_loop", "_play") or is_skipped:
                raise AttributeError(
                    f"can't set {name} on an env that has been made: give it as an argument, define it in a subclass, "
                    "or start the program with `nlewrap run`"
                )
        super().__setattr__(name, value)

    _loop: HookLoop | None

    @Reading
    @one_thread_at_a_time
    def last_observation(self) -> ObservationTuple:
        """The present frame, in the order of `_observation_keys`."""
        return self.nethack._frame() if self._core.has_game else ()

    def _reset(self, reset: Reset, buffers: Any = None) -> Observation:
        obs = super()._reset(reset, buffers)
        if self._loop is None:
            return obs
        self._loop.begin()
        return self._loop.shown(self._core.frame() if self._core.answers_in_python else obs)  # type: ignore[no-any-return]

    def _first_info(self) -> Info:
        vars(self)["_episode"] += 1
        info = super()._first_info()
        return info if self._loop is None else self._get_information(self.StepStatus(info["end_status"]))

    def _get_information(self, end_status: Any) -> Info:
        """Override this for another `info`."""
        info = self._core.info()
        return info | {"end_status": end_status or info["end_status"]}
