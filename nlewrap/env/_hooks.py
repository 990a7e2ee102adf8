"""NLE's hooks, and the step that calls them. It runs only for an env that overrides one."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any, SupportsFloat

from nlewrap._core.arrays import ArraySet, empty_arrays
from nlewrap._core.core import Core
from nlewrap._core.infos.keys import Info, read_step
from nlewrap._core.replays.inputs import Verdict
from nlewrap._gamedata.constants import NLE_BL_SCORE
from nlewrap._util.calls import warn_from_outside
from nlewrap.env._engine import Engine
from nlewrap.env._overrides import ObservationTuple
from nlewrap.game._inspection import Inspection, one_thread_at_a_time
from nlewrap.observations import Observation

Step = tuple[Observation, float, bool, bool, Info]

ASCII_SPACE, ASCII_ESC, ASCII_y, ASCII_n = b" \x1byn"
# A yes/no question with one of these words is left to the agent.
SKIP_EXCEPTIONS = (b"eat", b"attack", b"direction?", b"pray")
_QUIT = 0x80 | ord("q")
_IN_MOVE_LOOP = 3  # in "program_state"
_PROMPTS = slice(1, 4)  # in "internal": a question, a line of text and --More--


class Counter:
    """A counter that NLE keeps in Python. It is read from native code, until the hooks or a user set it."""

    def __init__(self, read: Callable[[Core], Any]) -> None:
        self._read = read

    def __get__(self, env: Any, owner: type) -> Any:
        return self if env is None else self._read(env._core)


def storing_its_reward(step: Callable[..., Any]) -> Callable[..., Any]:
    """For a subclass's own `step`, so that the replay has the reward that its caller got.

    If it presses several keys, each keeps the reward that the env gave it.
    """

    @functools.wraps(step)
    @one_thread_at_a_time
    def step_and_store(env: Any, *arguments: Any, **named: Any) -> Any:
        result = env._core.result
        expected_length = result.episode_length + 1
        returned = step(env, *arguments, **named)
        reward: Any = returned[1] if isinstance(returned, tuple) and len(returned) > 1 else None
        is_number = isinstance(reward, SupportsFloat) and getattr(reward, "ndim", 0) == 0
        if is_number and result.episode_length == expected_length and float(reward) != result.reward:
            env._core.pay(float(reward))
        return returned

    return step_and_store


class PythonRules(Inspection):
    StepStatus: Any
    nethack: Engine
    _max_episode_steps: Any
    _observation_keys: list[str]
    _blstats_index: int
    _message_index: int
    _program_state_index: int
    _internal_index: int
    _allow_all_yn_questions: Any
    _statuses: dict[int, Any]

    # The frame that the hooks last saw, with the game's revision at the time.
    _last_judged: tuple[int, ObservationTuple] | None = None
    _being_judged: tuple[int, ObservationTuple] | None = None

    _has_warned_of_overrun = False

    @property
    @one_thread_at_a_time
    def last_observation(self) -> ObservationTuple:
        """The present frame, in the order of `_observation_keys`."""
        core = self._core
        if self._being_judged is not None and self._being_judged[0] == core.revision:
            return self._being_judged[1]
        return tuple(core.observe((self._observation_keys,)).values()) if core.has_game else ()

    @property
    def _steps(self) -> int:
        return int(self._core.result.episode_length)

    def _frame_before_step(self) -> ObservationTuple:
        """After a start, or a step that the hooks did not see through, their counters are stale too."""
        if self._last_judged is None or self._last_judged[0] != self._core.revision:
            self._load_counters()
            self._last_judged = self._core.revision, self.last_observation
        return self._last_judged[1]

    def _load_counters(self) -> None:
        """Sets a task's Python counters from the native ones, which are what a snapshot carries."""

    def _step_in_python(self, action: Any, key: int) -> Step | None:
        """Returns None if NetHack fails."""
        core, before = self._core, self._frame_before_step()
        seen = ArraySet(empty_arrays(tuple(self._observation_keys), core.setup.crop), core.setup.crop)
        obs = core.step(key, seen.pointers)
        if core.result.faulted:
            return None
        # The hooks see what they would on NLE, which at the end of a game is an empty frame.
        observation = tuple(seen.arrays.values())
        self._being_judged = judged = core.revision, observation
        try:
            end_status = self._get_end_status(observation, core.result.terminated)
            reward = float(self._reward_fn(before, action, observation, end_status))
        finally:
            self._being_judged = None
        aborted = end_status == self.StepStatus.ABORTED
        truncated = bool(aborted or (end_status and self._out_of_steps()))
        core.pay(reward)
        core.conclude(Verdict(int(end_status), bool(end_status) and not aborted, truncated))
        self._last_judged = judged
        self._warn_of_overrun()
        _, terminated, truncated, info = read_step(core.result_bytes, self._statuses)
        info = self._get_information(end_status or info["end_status"])
        return self._as_subclass_shows(obs), reward, terminated, truncated, info

    def _warn_of_overrun(self) -> None:
        """A loop that was written for NLE may wait for `terminated`, which the step limit does not set."""
        core = self._core
        if self._has_warned_of_overrun or not core.result.truncated:
            return
        limits = core.limits
        if limits.may_overrun and core.result.episode_length > (limits.max_episode_steps or math.inf):
            self._has_warned_of_overrun = True
            warn_from_outside(
                f"step() was called after the episode was truncated, at its limit of {limits.max_episode_steps} steps. "
                "Reset on `terminated or truncated`, or run a program that was written for NLE with `nlewrap run`.",
                UserWarning,
            )

    def _as_subclass_shows(self, obs: Observation) -> Any:
        if getattr(self._get_observation, "__func__", None) is _default_get_observation:
            return obs
        return self._get_observation(self.last_observation)

    def _info(self) -> Info:
        _, terminated, truncated, info = read_step(self._core.result_bytes, self._statuses)
        return info | {"killer": self._core.killer} | (self._core.record() if terminated or truncated else {})

    def _out_of_steps(self) -> bool:
        counters = self._core.counters
        timeout = getattr(self, "no_progress_timeout", None)
        limits = (self._max_episode_steps, counters.steps), (timeout, counters.idle_steps)
        return any(limit is not None and count >= limit for limit, count in limits)

    def _gain(self, last_observation: ObservationTuple, observation: ObservationTuple, stat: int) -> int:
        return int(observation[self._blstats_index][stat] - last_observation[self._blstats_index][stat])

    # ---- For code that presses keys through `nethack.step`. Steps do the same natively, so these can't be overridden.

    def _in_moveloop(self, observation: ObservationTuple) -> Any:
        return observation[self._program_state_index][_IN_MOVE_LOOP]

    def _perform_known_steps(
        self, observation: ObservationTuple, done: bool, exceptions: bool = True
    ) -> tuple[ObservationTuple, bool]:
        """Gets past menus and lines of text, and then declines one question, unless it is among the `exceptions`."""
        asking, reading_line, at_more = observation[self._internal_index][_PROMPTS]
        while (at_more or reading_line) and not done:
            observation, done = self.nethack.step(ASCII_SPACE if at_more else ASCII_ESC)
            asking, reading_line, at_more = observation[self._internal_index][_PROMPTS]
        question = observation[self._message_index].tobytes()
        is_kept = exceptions and (self._allow_all_yn_questions or any(word in question for word in SKIP_EXCEPTIONS))
        return self.nethack.step(ASCII_ESC) if asking and not (done or is_kept) else (observation, done)

    def _quit_game(self, observation: ObservationTuple, done: bool) -> None:
        observation, done = self._perform_known_steps(observation, done, exceptions=False)
        for key in (_QUIT, ASCII_y):
            if not done:
                observation, done = self.nethack.step(key)
        self._perform_known_steps(observation, done, exceptions=False)

    # ---- The hooks, with the names and arguments that NLE's `env/base.py` gives them

    def _get_observation(self, observation: ObservationTuple) -> Any:
        """Override this to return something else from `reset` and `step`."""
        return dict(zip(self._core.setup.keys, observation, strict=False))

    def _get_information(self, end_status: Any) -> Info:
        """Override this for another `info`."""
        return self._info() | {"end_status": end_status}

    def _get_end_status(self, observation: ObservationTuple, done: bool) -> Any:
        aborted = self._check_abort(observation)
        status = self._is_episode_end(observation)
        return self.StepStatus(done or status or (self.StepStatus.ABORTED if aborted else self.StepStatus.RUNNING))

    def _check_abort(self, observation: ObservationTuple) -> bool:
        return self._out_of_steps()

    def _is_episode_end(self, observation: ObservationTuple) -> Any:
        """Override this to end episodes: return a `StepStatus` other than RUNNING."""
        return self.StepStatus.RUNNING

    def _reward_fn(
        self, last_observation: ObservationTuple, action: Any, observation: ObservationTuple, end_status: Any
    ) -> float:
        """Override this for another reward."""
        return self._gain(last_observation, observation, NLE_BL_SCORE) if self.nethack.in_normal_game() else 0.0


_default_get_observation = PythonRules._get_observation
