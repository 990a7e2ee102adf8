"""Which of an env's steps under `nlewrap run` can be native.

NLE reads its attributes and calls its hooks at every step, and programs change them at any time. So the env tells this
of each attribute that is set. Steps are native while nothing that they depend on has changed, and while no limit is
near, since NLE has its own ways with those. `HookLoop` plays all others.
"""

from __future__ import annotations

import math
import weakref
from typing import Any

from nlewrap._core.core import Step
from nlewrap.env._built_in import built_in_of, needs_answers, overrides_of
from nlewrap.env._loop import HookLoop
from nlewrap.observations import Observation
from nlewrap.rules import StepStatus

_LIMITS = ("_max_episode_steps", "no_progress_timeout")
# The attributes that hooks read, besides the members of their class. Each step looks in `actions` anyway.
_SETTINGS = {
    *("penalty_mode", "penalty_step", "penalty_time", "_allow_all_yn_questions", "_allow_all_modes"),
    *("_original_observation_keys", "_original_indices", "_minihack_obs_keys", "_glyph_mapper"),
    *("obs_crop_h", "obs_crop_w", "obs_crop_pad"),
}


class Runner:
    """All that an env keeps besides NLE's attributes, under one name that no subclass will have.

    Attributes:
        is_old: Whether the env has the interface of NLE before 1.0.
        changed: The attributes that have been set since it was made.
        always_hooked: Whether it was made with a part that only Python can work out.
        is_hooked: Whether `loop` plays the present episode's next step.
    """

    def __init__(self, env: Any, shown: tuple[str, ...], is_old: bool, always_hooked: bool, changed: set[str]) -> None:
        self.shown, self.is_old, self.always_hooked, self.changed = shown, is_old, always_hooked, changed
        self._env, self.core, self.loop = weakref.ref(env), env.nethack._core, HookLoop(env)
        self.loop.checks_early = not is_old
        self._hooks = built_in_of(type(env)).hooks
        self.watched = {*self._hooks, *_SETTINGS, *_LIMITS} - {"last_observation"}
        # MiniHack makes its crops and pictures anew, so its users keep them without copying.
        self._fresh_keys = [key for key in shown if key.endswith("_crop") or key == "pixel"]
        self.core.show_only(shown, ("end_status", "is_ascended"))
        self.is_hooked = self.core.task.judged_in_python
        self.loop.quits = "_quit_game" in self._overridden()
        self._read_limits()

    def state(self) -> dict[str, Any]:
        """What a copy's is made from."""
        return {name: getattr(self, name) for name in ("shown", "is_old", "always_hooked", "changed")}

    def _overridden(self) -> set[str]:
        return (overrides_of(self._env()) & self._hooks) | self.changed

    def _read_limits(self) -> None:
        env: Any = self._env()
        has_timeout = "no_progress_timeout" in built_in_of(type(env)).defaults
        steps, idle = env._max_episode_steps or math.inf, (has_timeout and env.no_progress_timeout) or math.inf
        self._last_native_step = steps - 1 if steps > 0 else math.inf
        self._most_idle_steps = idle / 2 - 2  # NLE may count each twice

    def notice(self, name: str) -> None:
        """One of the `watched` attributes has been set."""
        if name in _LIMITS:
            self._read_limits()
        elif name not in self.loop.counters:
            self.changed.add(name)
        if name in self.loop.counters and self.is_hooked:
            return
        if self.core.has_game and (name not in _LIMITS or self.is_near_a_limit()):
            self.use_hooks()

    def is_near_a_limit(self) -> bool:
        return bool(
            self.core.counters.steps >= self._last_native_step or self.core.counters.idle_steps >= self._most_idle_steps
        )

    def prepare_reset(self) -> None:
        """A class may have been patched, so each episode chooses afresh."""
        if self.always_hooked or self._overridden():
            self.use_hooks()
        elif self.is_hooked:
            self.core.change_task(judged_in_python=False, answered_in_python=False)
            self.is_hooked = False

    def begin(self) -> Any:
        """Takes up the episode that has just begun, and returns its first observation."""
        env: Any = self._env()
        if self.is_hooked or self.is_near_a_limit():
            carried = {name: value for name, value in vars(env).items() if name == "_frozen_steps" and self.is_hooked}
            self.use_hooks()
            self.loop.begin()
            vars(env).update(carried)
            return env._get_observation(env.last_observation)
        for name in self.loop.counters:
            vars(env).pop(name, None)
        built_in_of(type(env)).members["_begin_judging"](env, env.last_observation)  # for when the hooks take over
        return self._with_fresh_keys({key: self.core.reused_arrays[key] for key in self.shown})

    def use_hooks(self) -> None:
        """Hands the rest of the episode to them, with the counters as they stand."""
        env: Any = self._env()
        hooks = self._overridden()
        prompts = {name: getattr(env, f"_{name}") for name in ("allow_all_yn_questions", "allow_all_modes")}
        self.core.change_task(judged_in_python=True, answered_in_python=needs_answers(env, hooks), **prompts)
        vars(env).update({name: getattr(env, name) for name in self.loop.counters})
        self.loop.quits, self.is_hooked = "_quit_game" in hooks, True

    def step_natively(self, key: int) -> Step:
        step: Step = self.core.step(key)
        if step[2] or step[3]:
            return self._ending(step)
        counters = self.core.counters
        if counters.steps >= self._last_native_step or counters.idle_steps >= self._most_idle_steps:
            self.use_hooks()
        if self._fresh_keys:
            self._with_fresh_keys(step[0])
        return step

    def _with_fresh_keys(self, obs: Observation) -> Observation:
        obs.update({key: obs[key].copy() for key in self._fresh_keys})
        return obs

    def _ending(self, step: Step) -> Step:
        if not self.core.result.faulted:
            self.core.show_ending()
            if not self.core.in_normal_game:
                step[4]["end_status"] = StepStatus.DEATH
        self._with_fresh_keys(step[0])
        return step
