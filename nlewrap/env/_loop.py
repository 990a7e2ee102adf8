"""The step that calls NLE's hooks, in the order that its `env/base.py` does."""

from __future__ import annotations

import weakref
from typing import Any

from nlewrap._core.core import Core, Step
from nlewrap._core.replays.inputs import Verdict
from nlewrap.env._built_in import built_in_of
from nlewrap.env._hooks import ASCII_SPACE, Counter
from nlewrap.env._nethack import ObservationTuple
from nlewrap.errors import EngineError
from nlewrap.game._inspection import one_thread_at_a_time
from nlewrap.observations import Observation

_GAME_OVER = 0  # in "program_state"
_MOST_OPENING_KEYS = 1000


class HookLoop:
    """Plays the steps of an env that is judged in Python: a subclass with overrides, or one under `nlewrap run`.

    With `as_nle`, episodes end as NLE's do: every ending sets `terminated`, and shows the frame after the game.

    Attributes:
        checks_early: Whether `_check_abort` is also asked straight after the key, for `truncated`, as from NLE 1.0.
        quits: Whether `_quit_game` ends the game. Otherwise it only looks as if it had.
    """

    def __init__(self, env: Any) -> None:
        self._env = weakref.ref(env)  # which holds this
        self._core: Core = env.nethack._core
        self._built_in = built_in_of(type(env))
        self.as_nle = self.checks_early = self._built_in.as_nle
        self.quits = False
        self.counters = {name: one for name, one in self._built_in.members.items() if isinstance(one, Counter)}

    def begin(self) -> None:
        """Takes up the episode that the core has just begun or resumed."""
        env: Any = self._env()
        raw, frame = env.nethack, env.nethack._frame()
        for _ in range(_MOST_OPENING_KEYS * self._core.answers_in_python):
            if env._in_moveloop(frame):
                break
            frame, _ = raw.step(ASCII_SPACE)
        vars(env).update({name: counter.__get__(env) for name, counter in self.counters.items()})
        raw._latest_step = None, None
        self._built_in.members["_begin_judging"](env, frame)

    def shown(self, obs: Observation) -> Any:
        """What the env makes of the present frame. It gets the arrays in `obs`, which may be the caller's own."""
        env: Any = self._env()
        frame = env.nethack._frame()
        return env._get_observation(frame if self.as_nle else tuple(map(obs.get, env.nethack._keys, frame)))

    @one_thread_at_a_time
    def step(self, action: Any) -> Step:
        env: Any = self._env()
        core, raw = self._core, env.nethack
        given = core.actions.read(env.actions[action] if self.as_nle else action)
        action = action if self.as_nle else given.action
        before = tuple([array.copy() for array in raw._frame()]) if self.as_nle else raw._frame()
        raw._latest_step = before, action
        obs = core.press(given)
        try:
            if not core.result.faulted:
                return self._judged(env, before, action, obs)
        except EngineError:
            if not core.result.faulted:
                raise
        return self.shown(obs), *core.latest_step(obs)[1:]

    def _judged(self, env: Any, before: ObservationTuple, action: Any, obs: Observation) -> Step:
        core, raw = self._core, env.nethack
        done = core.result.terminated
        frame = raw._frame(ending=done)
        truncated = self.checks_early and env._check_abort(frame)
        if core.answers_in_python and (frame[env._program_state_index][_GAME_OVER] or not env._allow_all_modes):
            frame, done = env._perform_known_steps(frame, done, exceptions=True)
            frame, obs = raw._frame(ending=True) if done else frame, obs if self.as_nle else core.frame()
        env._steps += 1

        vars(env)["last_observation"] = frame  # which at a game's end is NLE's empty one
        try:
            status = env._get_end_status(frame, done)
            reward = float(env._reward_fn(before, action, frame, status))
        finally:
            if not self.as_nle:
                del vars(env)["last_observation"]
        core.pay(reward)

        aborted = status == env.StepStatus.ABORTED
        if status and not done and self.quits:
            env._quit_game(frame, done)
        if core.result.terminated or not self.quits:
            core.conclude(
                Verdict(int(status), bool(status) and not aborted, bool(aborted or (status and core.is_at_a_limit())))
            )
        if self.as_nle:
            frame = raw._frame() if status and not done else frame
            return env._get_observation(frame), reward, bool(done or status), truncated, env._get_information(status)
        return self.shown(obs), reward, core.result.terminated, core.result.truncated, env._get_information(status)
