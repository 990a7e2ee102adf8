"""NLE's hooks: the methods that its subclasses override and call. Parity with its `env/base.py` dictates them."""

from __future__ import annotations

import functools
import secrets
from collections.abc import Callable, Sequence
from typing import Any, SupportsFloat

from nlewrap._gamedata.constants import NLE_BL_SCORE
from nlewrap.env._built_in import built_in_of
from nlewrap.env._nethack import Nethack, ObservationTuple
from nlewrap.game._inspection import Reading, one_thread_at_a_time
from nlewrap.rules import StepStatus

ASCII_SPACE, ASCII_ESC, ASCII_y, ASCII_n = b" \x1byn"
# A yes/no question with one of these words is left to the agent.
SKIP_EXCEPTIONS = (b"eat", b"attack", b"direction?", b"pray")
# NLE keeps these whatever the keys, and its subclasses count on them.
ALWAYS_KEPT = ("glyphs", "blstats", "message", "program_state", "internal")
_QUIT = 0x80 | ord("q")
_IN_MOVE_LOOP = 3  # in "program_state"
_PROMPTS = slice(1, 4)  # in "internal": a question, a line of text and --More--


class Counter(Reading[Any]):
    """A counter that NLE keeps in Python. It is read from native code, unless the hooks have taken it over."""


def stat_gain(env: Any, before: ObservationTuple, now: ObservationTuple, stat: int) -> int:
    return int(now[env._blstats_index][stat] - before[env._blstats_index][stat])


def frame_layout(shown: Sequence[str], first: Sequence[str] = ()) -> dict[str, Any]:
    """The attributes by which subclasses and wrappers find their way in an observation tuple.

    With keys that come `first`, as in MiniHack, `_get_observation` starts from the whole tuple.
    """
    keys = list(dict.fromkeys([*(first or shown), *ALWAYS_KEPT, *shown]))
    indices = {f"_{key.replace('glyphs', 'glyph')}_index": keys.index(key) for key in ALWAYS_KEPT}
    shown = keys if first else shown
    originals = {"_original_observation_keys": shown, "_original_indices": tuple(map(keys.index, shown))}
    return {"_observation_keys": keys, **originals, **indices}


def _storing_its_reward(step: Callable[..., Any]) -> Callable[..., Any]:
    """Wraps a subclass's own `step`, so that the replay has the reward that its caller got.

    If it takes several of the env's steps, each keeps the reward that the env gave it.
    """

    @one_thread_at_a_time
    def step_and_store(raw: Nethack, *arguments: Any, **named: Any) -> Any:
        result = raw._core.result
        expected_length = result.episode_length + 1
        returned = step(*arguments, **named)
        reward: Any = returned[1] if isinstance(returned, tuple) and len(returned) > 1 else None
        is_number = isinstance(reward, SupportsFloat) and getattr(reward, "ndim", 0) == 0
        if is_number and result.episode_length == expected_length and float(reward) != result.reward:
            raw._core.pay(float(reward))
        return returned

    return functools.wraps(step)(lambda env, *arguments, **named: step_and_store(env.nethack, env, *arguments, **named))


class Hooks:
    """What our envs share with those of `nlewrap run`. `HookLoop` calls these, and native steps don't."""

    StepStatus: Any = StepStatus
    actions: Any
    nethack: Nethack
    _max_episode_steps: Any
    _allow_all_yn_questions: Any
    _observation_keys: list[str]
    _original_observation_keys: Sequence[str]
    _original_indices: Sequence[int]
    _glyph_index: int
    _blstats_index: int
    _message_index: int
    _program_state_index: int
    _internal_index: int

    _steps: Any = Counter(lambda env: env.nethack._core.result.episode_length)

    def __init_subclass__(cls, **named: Any) -> None:
        super().__init_subclass__(**named)
        owner = next(one for one in cls.__mro__ if "step" in vars(one))
        if (owner is cls or not issubclass(owner, Hooks)) and not vars(owner)["step"].__module__.startswith("nlewrap."):
            cls.step = _storing_its_reward(cls.step)  # type: ignore[attr-defined]

    def _begin_judging(self, first_frame: ObservationTuple) -> None:
        """Starts the progress that a built-in task keeps in Python."""

    def _get_observation(self, observation: ObservationTuple) -> Any:
        """Override this to return something else from `reset` and `step`."""
        arrays = map(observation.__getitem__, self._original_indices)
        return dict(zip(self._original_observation_keys, arrays, strict=False))

    def _get_end_status(self, observation: ObservationTuple, done: bool) -> Any:
        at_limit = self.StepStatus.ABORTED if self._check_abort(observation) else self.StepStatus.RUNNING
        is_settled = at_limit and built_in_of(type(self)).limit_comes_first
        status = at_limit if is_settled else self._is_episode_end(observation) or at_limit
        return self.StepStatus(done or status)

    def _check_abort(self, observation: ObservationTuple) -> bool:
        return self._max_episode_steps is not None and bool(0 < self._max_episode_steps <= self._steps)

    def _is_episode_end(self, observation: ObservationTuple) -> Any:
        """Override this to end episodes: return a `StepStatus` other than RUNNING."""
        return self.StepStatus.RUNNING

    def _reward_fn(
        self, last_observation: ObservationTuple, action: Any, observation: ObservationTuple, end_status: Any
    ) -> float:
        """Override this for another reward."""
        return stat_gain(self, last_observation, observation, NLE_BL_SCORE) if self.nethack.in_normal_game() else 0.0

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

    def seed(
        self, core: int | None = None, disp: int | None = None, reseed: bool = False, lgen: int | None = None
    ) -> Any:
        """Gives the next reset its seeds. The arguments and errors are those of `Seeds`.

        Returns:
            `(core, disp, reseed, lgen)`, with a random number for `core` or `disp` if it was None.
        """
        core, disp = (secrets.randbits(63) if seed is None else seed for seed in (core, disp))
        self.nethack.set_initial_seeds(core, disp, reseed, lgen)
        return core, disp, reseed, lgen

    def get_seeds(self) -> tuple[Any, ...]:
        """Returns the present episode's `(core, disp, reseed, lgen)`."""
        return self.nethack.get_current_seeds()

    def print_action_meanings(self) -> None:
        """Prints each action and its key, a line for each."""
        print("\n".join(f"{action} {key!r}" for action, key in enumerate(self.actions)))

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"
