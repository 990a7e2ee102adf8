"""`nle.env.NLE` as `nlewrap run` has it, and its tasks."""

from __future__ import annotations

import dataclasses
import random
from typing import Any, ClassVar

import gymnasium

from nlewrap._core.infos.keys import Info
from nlewrap._core.making import make_core
from nlewrap._core.reading import symbols_of
from nlewrap._native.keys import checked_keys, space_of
from nlewrap._util.pickling import Versioned
from nlewrap.compat import _old_gym
from nlewrap.compat._nethack import Nethack
from nlewrap.compat._runner import Runner
from nlewrap.compat._twins import stands_for, twin_of
from nlewrap.env import base, tasks
from nlewrap.env._built_in import built_in_of, overrides_of, settings_for
from nlewrap.env._hooks import Counter, Hooks, frame_layout
from nlewrap.env._native import report_fault
from nlewrap.errors import ResetNeededError
from nlewrap.observations import Observation
from nlewrap.replay import Snapshot
from nlewrap.views._render import MODES, renderer

_HIGHEST = {"screen_descriptions": 127, "screen_descriptions_crop": 127, "inv_strs": 255}
_OLD_ENV: Any = _old_gym.old_gym().Env if _old_gym.old_gym() else object


def box_of(key: str, box: Any, spaces: Any = gymnasium.spaces) -> Any:
    """One of our spaces, with NLE's bounds."""
    return spaces.Box(box.low.min(), _HIGHEST.get(key, box.high.max()), box.shape, box.dtype.type)


def spaces_for(env: NLE) -> Any:
    return (_old_gym.old_gym() if env._nlewrap.is_old else gymnasium).spaces


def _new_reset_arguments(seed: Any = None, options: Any = None) -> tuple[Any, Any, bool]:
    return seed, options, True


@stands_for(
    base.NLE, "nle.env.base", **built_in_of(base.NLE).defaults, descriptions="nle", as_nle=True, limit_comes_first=True
)
class NLE(Hooks, Versioned, gymnasium.Env[Observation, Any], _OLD_ENV):  # type: ignore[misc]
    """NetHack with NLE's attributes, flags, last frame, arrays, `info`, seeding and descriptions."""

    metadata: ClassVar[dict[str, Any]] = {**base.NLE.metadata, "render.modes": list(MODES)}  # type: ignore[misc]
    nethack: Nethack
    last_observation: Any = ()  # the arrays that every frame is written to
    _random = random.SystemRandom()  # subclasses draw seeds from it

    def __init__(self, *values: Any, _first_keys: tuple[str, ...] = (), **named: Any) -> None:
        always_hooked, settings = named.get("_in_python", False), settings_for(self, values, named)
        shown = checked_keys(settings.observation_keys)
        self.__dict__.update(frame_layout(shown, _first_keys))
        # The hooks have the limits, and each step looks up its key.
        own = {"actions": None, "max_episode_steps": None, "no_progress_timeout": None, "copy": False}
        core = make_core(dataclasses.replace(settings, observation_keys=self._observation_keys, **own))  # type: ignore[arg-type]
        self.nethack = Nethack._of_env(core, self._observation_keys)
        for name in ("character", "actions", "render_mode", *built_in_of(type(self)).defaults.keys() & _OF_SOME_TASKS):
            setattr(self, name, getattr(settings, name))
        for name in ("max_episode_steps", "allow_all_yn_questions", "allow_all_modes", "save_ttyrec_every"):
            setattr(self, f"_{name}", getattr(settings, name))
        self.savedir = None if core.series is None else str(core.series.folder)
        self._episode = -1
        self._nlewrap = Runner(self, shown, _old_gym.is_wanted(), always_hooked, set())
        spaces, ours = spaces_for(self), space_of(shown, core.setup.crop)
        self.observation_space = spaces.Dict({key: box_of(key, ours[key], spaces) for key in shown})
        self.action_space = spaces.Discrete(len(self.actions))
        if self._nlewrap.is_old:
            self._actions, self.env = self.actions, self.nethack  # their names in NLE 0.8

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if (runner := vars(self).get("_nlewrap")) is not None and name in runner.watched:
            runner.notice(name)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_nlewrap": self._nlewrap.state(), "last_observation": ()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self.__dict__["_nlewrap"] = Runner(self, **self.__dict__["_nlewrap"])
        self.last_observation = self.nethack._frame() if self.nethack._core.has_game else ()

    def reset(self, *args: Any, **kwargs: Any) -> Any:
        """Starts an episode. Its `seed` is for `np_random` alone: the method `seed` is what fixes a game."""
        runner = self._nlewrap
        seed, options, has_info = (_old_gym.reset_arguments if runner.is_old else _new_reset_arguments)(*args, **kwargs)
        gymnasium.Env.reset(self, seed=seed)
        self.nethack._save_replay()
        runner.prepare_reset()
        self._episode += 1
        self.last_observation = frame = self.nethack.reset(None, options=options)
        obs = runner.begin()
        status = runner.core.info()["end_status"]
        if runner.is_hooked and not runner.is_old:
            status = self._get_end_status(frame, False)
        return (obs, self._get_information(status)) if has_info else obs

    def step(self, action: Any) -> Any:
        """Presses the action's key. Every ending sets `terminated`, and gives the frame after the game."""
        runner = self._nlewrap
        if not self.last_observation:
            raise ResetNeededError("step called without reset()")  # NLE's words, which its tests expect
        step = runner.loop.step(action) if runner.is_hooked else runner.step_natively(self.actions[action])
        if step[2] or step[3]:
            step = (
                *step[:2],
                step[2] or "fault" in step[4],
                *step[3:],
            )  # a loop that waits for `terminated` must get it
            report_fault(step[4])
            if (
                self.nethack._unsaved and runner.core.result.over and "step" not in overrides_of(self)
            ):  # which may pay otherwise
                self.nethack._save_replay()
        return (*step[:3], step[4]) if runner.is_old else step

    def _get_information(self, end_status: Any) -> Info:
        return {"end_status": end_status, "is_ascended": self.nethack._core.result.is_ascended}

    def seed(self, core: Any = None, disp: Any = None, reseed: bool = False, lgen: Any = None) -> Any:
        """Gives the next reset its seeds, and returns them."""
        return Hooks.seed(self, core, disp, reseed, lgen)[: 3 if self._nlewrap.is_old else 4]

    def get_seeds(self) -> tuple[Any, ...]:
        """Returns the present episode's seeds."""
        return super().get_seeds()[: 3 if self._nlewrap.is_old else 4]

    def render(self, mode: str | None = None) -> Any:
        """Renders in `render_mode`, or as the old Gym does in `mode`."""
        core, mode = self.nethack._core, mode or self.render_mode
        keys, show = renderer("ansi" if mode == "string" else mode, core.setup.config.terminal)
        observe = core.observe_ending if core.result.over and not core.result.faulted else core.observe
        return show(observe(keys), symbols_of(core)) if keys else None

    def close(self) -> None:
        """Completes any recording, and frees the game's memory."""
        self.nethack.close()

    def snapshot(self) -> Snapshot:
        """Returns a copy of the game, as our envs do. `nethack.game` has their other ways to look."""
        return self.nethack.game.snapshot()


_OF_SOME_TASKS = {"penalty_mode", "penalty_step", "penalty_time", "no_progress_timeout"}


def _refuse_seeds(*args: Any, **kwargs: Any) -> Any:
    raise RuntimeError("Should not try changing seeds")  # NLE's words, which its tests expect


def _looks_without_progress(env: NLE) -> int:
    """NLE counts its looks for progress, and not steps. From 1.0 it looks twice in a step, and once at the reset."""
    counters, looks = env.nethack._core.counters, 1 if env._nlewrap.is_old else 2
    if not counters.steps:
        return -1  # the first look finds the turn that the game began on
    return int(looks * counters.idle_steps + looks - 1 - (counters.steps == counters.idle_steps))


@stands_for(tasks.NetHackChallenge, "nle.env.tasks")
class NetHackChallenge(twin_of(tasks.NetHackChallenge, "nle.env.tasks")):  # type: ignore[misc]
    """It can't be seeded, but in the old interface, as in the forks of NLE that such programs use."""

    _no_progress_count = Counter(_looks_without_progress)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        _seal(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        _seal(self)

    def seed(self, core: Any = None, disp: Any = None, reseed: bool = False, lgen: Any = None) -> Any:
        """Raises RuntimeError."""
        if not self._nlewrap.is_old:
            raise RuntimeError("NetHackChallenge doesn't allow seed changes")  # NLE's words, which its tests expect
        return super().seed(core, disp, reseed, lgen)


def _seal(env: NLE) -> None:
    """On the instance, as in NLE, where programs that need seeds delete these or go through the class."""
    if not env._nlewrap.is_old:
        vars(env.nethack).update(
            dict.fromkeys(("set_initial_seeds", "set_current_seeds", "get_current_seeds"), _refuse_seeds)
        )
