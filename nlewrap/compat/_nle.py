"""Our envs, with NLE's behaviour wherever ours differs on purpose.

`NLE` here sits just above ours in each task's ancestry, so the tasks and their native rules are the usual ones.
"""

from __future__ import annotations

import inspect
import random
from collections.abc import Sequence
from typing import Any

import gymnasium as gym

from nlewrap._core.core import quick_step
from nlewrap._core.infos.keys import Info
from nlewrap._core.replays.inputs import Verdict
from nlewrap._gamedata.constants import NLE_BL_TIME
from nlewrap._native.keys import checked_keys
from nlewrap._util.checks import integer, strings
from nlewrap._util.pickling import stored_as
from nlewrap.compat._nethack import Engine, character_to_set, prepare_reset
from nlewrap.env import base, tasks
from nlewrap.env._hooks import Step
from nlewrap.env._overrides import ALWAYS_KEPT, ObservationTuple, is_native, native
from nlewrap.errors import ResetNeededError
from nlewrap.game._inspection import one_thread_at_a_time
from nlewrap.observations import Observation

_ARGUMENTS = [name for name in inspect.signature(base.NLE.__init__).parameters if name != "self"]
_ASCII_ONLY = ("screen_descriptions", "screen_descriptions_crop")


def as_nle_has(key: str, space: Any) -> Any:
    return gym.spaces.Box(0, 127, space.shape, space.dtype.type) if key in _ASCII_ONLY else space


@native
@stored_as("nle.env.base")
class NLE(base.NLE, _pays_natively=True):
    """`nlewrap.env.NLE`, with NLE's flags, last frame, arrays, `info`, seeding and descriptions."""

    _make_engine = Engine
    _as_nle = True
    _always_kept: tuple[str, ...] = ALWAYS_KEPT
    last_observation: Any = ()  # the arrays that every frame is written to
    _uncounted_steps = 0
    _abort_checks = 2  # in each step: one for `truncated`, and one for the status
    _random = random.SystemRandom()  # subclasses draw seeds from it

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        given = dict(**dict(zip(_ARGUMENTS, args, strict=False)), **kwargs)
        shown = checked_keys(given.get("observation_keys", base.DEFAULT_KEYS))
        character = given.get("character", "mon-hum-neu-mal")
        given["character"] = character_to_set(character, given.get("wizard", False))
        if given["character"] != character and not given.get("wizard"):
            options = self._default_options if given.get("options") is None else strings("options", given["options"])
            given["options"] = (*options, f"name:Agent-{character}")
        given |= {"observation_keys": (*shown, *self._always_kept), "copy": False}
        given.setdefault("descriptions", "nle")
        super().__init__(**given)
        self.character = character
        self._shown_keys = self._original_observation_keys = shown
        self._original_indices = tuple(range(len(shown)))
        self._hidden_keys = tuple(key for key in self._core.setup.keys if key not in shown)
        # MiniHack makes its crops and pictures anew, so its users keep them without copying.
        self._fresh_keys = tuple(key for key in shown if key.endswith("_crop") or key == "pixel")
        spaces: Any = self.observation_space
        self.observation_space = gym.spaces.Dict({key: as_nle_has(key, spaces[key]) for key in shown})

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if self._core.has_game:
            self._core.frame()
            self._find_arrays()

    def _find_arrays(self) -> None:
        vars(self)["last_observation"] = tuple(map(self._core.reused_arrays.__getitem__, self._observation_keys))

    @property
    def _steps(self) -> int:
        return int(self._core.result.episode_length - self._uncounted_steps)

    @_steps.setter
    def _steps(self, steps: int) -> None:
        if hasattr(self, "_core") and self._core.has_game and steps != self._steps:
            self._uncounted_steps += self._steps - steps
            self._judged_in_python = True  # until the next reset, since the native limit has its own count
            self._core.change_task(judged_in_python=True)

    # ---- Episodes

    @one_thread_at_a_time
    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observation, Info]:
        """Starts an episode. `seed` is for `np_random` alone: the method `seed` is what fixes a game."""
        gym.Env.reset(self, seed=seed)
        prepare_reset(self._core, options)
        obs, _ = super().reset(None, options)
        return obs, self._get_information(self._first_status())

    def _start(self, reset: Any, buffers: Any = None) -> Any:
        obs = super()._start(reset, buffers)
        vars(self)["_uncounted_steps"] = 0
        self._find_arrays()
        return obs if self._judged_in_python else self._shown(obs)

    def _first_status(self) -> Any:
        if self._judged_in_python:
            return self._get_end_status(self.last_observation, False)
        return self._statuses[self._core.result.end_status]

    def step(self, action: Any) -> Step:
        """Presses the action's key. Every ending sets `terminated`, and gives the frame after the game."""
        core = self._core
        ready = None if self._judged_in_python else core.ready
        stepped = quick_step(ready, self._action_keys, action, None, NLE._result, self)
        if stepped is None:
            return self._step(action)
        if len(stepped) > 2:
            return stepped  # type: ignore[no-any-return]
        return (
            self._shown(stepped[0]),
            core.result.reward,
            False,
            False,
            {"end_status": self._statuses[0], "is_ascended": False},
        )

    @one_thread_at_a_time
    def _step(self, action: Any) -> Step:
        if not self._core.has_game:
            raise ResetNeededError("step called without reset()")  # NLE's words, which its tests expect
        count = len(self._action_keys)
        is_from_the_end = hasattr(action, "__index__") and action < 0
        return super()._step(integer("action", action, -count) + count if is_from_the_end else action)

    def _shown(self, obs: Observation) -> Observation:
        for key in self._hidden_keys:
            del obs[key]
        for key in self._fresh_keys:
            obs[key] = obs[key].copy()
        return obs

    def _result(self, obs: Observation) -> Step:
        core, result = self._core, self._core.result
        if result.faulted:  # a loop that waits for `terminated` must get it
            obs, reward, _, truncated, info = super()._result(obs)
            return obs if self._judged_in_python else self._shown(obs), reward, True, truncated, info
        status, reward = self._statuses[result.end_status], result.reward
        if result.terminated and not core.in_normal_game:
            status = self.StepStatus.DEATH
        elif result.truncated and result.terminated:  # the limit comes before a success
            status = self.StepStatus.ABORTED
            if core.setup.rules is None:
                core.pay(reward := core.counters.time_penalty)
        if status:
            core.show_ending()
        truncated = result.truncated and result.episode_length > (self._max_episode_steps or result.episode_length)
        return self._shown(obs), reward, bool(status), truncated, self._get_information(status)

    def _frame_to_render(self, keys: tuple[str, ...]) -> Observation:
        result = self._core.result
        return self._core.observe_ending(keys) if result.over and not result.faulted else self._core.observe(keys)

    # ---- The same with the hooks, in the order that NLE calls them

    def _frame_before_step(self) -> ObservationTuple:
        self._find_arrays()
        super()._frame_before_step()
        return tuple(array.copy() for array in self.last_observation)

    def _step_in_python(self, action: Any, key: int) -> Step | None:
        core, before, observation = self._core, self._frame_before_step(), self.last_observation
        core.step(key)
        if core.result.faulted:
            return None
        has_ended = core.result.terminated
        if has_ended:
            core.show_ending()
        vars(self)["_uncounted_steps"] = self._uncounted_steps + 1  # NLE asks this before it counts the step
        try:
            truncated = self._abort_checks > 1 and self._check_abort(observation)
        finally:
            vars(self)["_uncounted_steps"] -= 1
        status = self._get_end_status(observation, has_ended)
        reward = float(self._reward_fn(before, action, observation, status))
        core.pay(reward)
        aborted = status == self.StepStatus.ABORTED
        core.conclude(Verdict(int(status), bool(status) and not aborted, aborted))
        self._last_judged = core.revision, observation
        if status and not has_ended:
            core.show_ending()
        done = has_ended or bool(status)
        return self._get_observation(observation), reward, done, truncated, self._get_information(status)

    def _as_subclass_shows(self, obs: Observation) -> Any:
        return self._get_observation(self.last_observation) if self._judged_in_python else obs

    def _get_observation(self, observation: ObservationTuple) -> Any:
        frame = dict(zip(self._observation_keys, observation, strict=False))
        return {key: frame[key].copy() if key in self._fresh_keys else frame[key] for key in self._shown_keys}

    def _get_information(self, end_status: Any) -> Info:
        return {"end_status": end_status, "is_ascended": self._core.result.ascended}

    def _get_end_status(self, observation: ObservationTuple, done: bool) -> Any:
        status = self.StepStatus.ABORTED if self._check_abort(observation) else self._is_episode_end(observation)
        return self.StepStatus(done or status)

    def _check_abort(self, observation: ObservationTuple) -> bool:
        return self._max_episode_steps is not None and self._steps >= self._max_episode_steps


_twins: dict[type, type] = {base.NLE: NLE}


def stands_for(ours: type, module: str) -> Any:
    """Marks a class as the one that NLE's or MiniHack's `module` has in place of `ours`."""

    def mark(twin: type) -> type:
        twin.__module__ = module
        return _twins.setdefault(ours, native(twin) if is_native(ours) else twin)

    return mark


def twin_of(ours: type, module: str) -> Any:
    """A class of the same name, which has the twin of each of its ancestors too."""
    if ours not in _twins:
        parent = next(parent for parent in ours.__bases__ if issubclass(parent, base.NLE))
        stands_for(ours, module)(type(ours.__name__, (ours, twin_of(parent, module)), {"__doc__": ours.__doc__}))
    return _twins[ours]


def _refuse_seeds(*args: Any, **kwargs: Any) -> Any:
    raise RuntimeError("Should not try changing seeds")  # NLE's words, which its tests expect


def _sealed_engine(core: Any, keys: Sequence[str]) -> Engine:
    """On the instance, as in NLE, where programs that need seeds delete these or go through the class."""
    engine = Engine(core, keys)
    vars(engine).update(dict.fromkeys(("set_initial_seeds", "set_current_seeds", "get_current_seeds"), _refuse_seeds))
    return engine


@stands_for(tasks.NetHackChallenge, "nle.env.tasks")
class NetHackChallenge(tasks.NetHackChallenge, twin_of(tasks.NetHackScore, "nle.env.tasks"), _pays_natively=True):  # type: ignore[misc]
    """NLE looks for progress twice in each step, so its timeout comes after half as many."""

    _make_engine = staticmethod(_sealed_engine)

    def _start(self, reset: Any, buffers: Any = None) -> Any:
        obs = super()._start(reset, buffers)
        self._turns, self._no_progress_count = None if self._judged_in_python else self._core.result.turns, 0
        return obs

    def step(self, action: Any) -> Step:
        """Presses the action's key. Every ending sets `terminated`, and gives the frame after the game."""
        step = NLE.step(self, action)
        if self._judged_in_python:
            return step
        own, core = self.__dict__, self._core  # which is quicker than our __setattr__
        turns, checks = core.result.turns, self._abort_checks
        count = own["_no_progress_count"] + checks if turns == own["_turns"] else checks - 1
        own["_turns"], own["_no_progress_count"] = turns, count
        if count < core.native_limits.no_progress_timeout:
            return step
        truncated = step[3] or count > self.no_progress_timeout
        if not step[2]:
            core.conclude(Verdict(self.StepStatus.ABORTED, False, True))
            step = self._result(core.reused_arrays.copy())
        return step[0], step[1], True, truncated, step[4]

    def _check_abort(self, observation: ObservationTuple) -> bool:
        turns = observation[self._blstats_index][NLE_BL_TIME]
        self._no_progress_count = self._no_progress_count + 1 if turns == self._turns else 0
        self._turns = turns
        is_stuck = self.no_progress_timeout is not None and self._no_progress_count >= self.no_progress_timeout
        return NLE._check_abort(self, observation) or is_stuck

    def seed(self, core: Any = None, disp: Any = None, reseed: bool = True, lgen: Any = None) -> Any:
        """Raises RuntimeError."""
        raise RuntimeError("NetHackChallenge doesn't allow seed changes")  # NLE's words, which its tests expect
