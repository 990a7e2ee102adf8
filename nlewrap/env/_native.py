"""The Gymnasium environment, whose steps are native."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec
from numpy.typing import ArrayLike

from nlewrap._core.core import Fault, Step
from nlewrap._core.infos.keys import Info
from nlewrap._core.infos.numeric import numeric_info, wants_numbers
from nlewrap._core.making import make_core
from nlewrap._core.reading import symbols_of
from nlewrap._core.reset import Reset
from nlewrap._core.settings.actions import Action
from nlewrap._core.settings.seeding import space_for_copy
from nlewrap._core.settings.settings import Settings
from nlewrap._native.keys import space_of
from nlewrap._util.calls import warn_from_outside
from nlewrap._util.checks import integer
from nlewrap.commands import Question
from nlewrap.env._resets import checked_reset_options, reset_for
from nlewrap.env._starts import GivenStart, checked_starts, with_weights
from nlewrap.errors import EngineWarning
from nlewrap.game._inspection import Inspection, Reading, one_thread_at_a_time
from nlewrap.observations import Observation
from nlewrap.replay._replay import engine_error, engine_errors
from nlewrap.views._render import MODES, renderer


def fault_info(fault: Fault) -> tuple[Info, str]:
    """What a step's info tells of a fault, and the warning to give."""
    error = engine_error(fault)
    warning = f"{error}. The episode is truncated, and info['replay'] plays it again."
    return {"engine_error": str(error), "replay": error.replay}, warning


def report_fault(info: Info) -> None:
    """Puts that in place of any fault in a core's info."""
    if isinstance(info.get("fault"), Fault):
        entries, warning = fault_info(info.pop("fault"))
        info.update(entries)
        warn_from_outside(warning, EngineWarning)


class NativeEnv(Inspection, gym.Env[Observation, Any]):
    """A task as rules and limits, made from its settings. It knows nothing of NLE's hooks."""

    metadata: ClassVar[dict[str, Any]] = {"render_modes": list(MODES), "render_fps": 42}  # type: ignore[misc]

    _has_warned_of_overrun = False

    def __init__(self, settings: Settings) -> None:
        renderer(settings.render_mode)  # refuses an unknown one
        self._wants_numbers = wants_numbers(settings.infos)
        self._core = core = make_core(settings)
        if not core.setup.keys:
            raise ValueError("observation_keys must name at least one key")
        self._play: Callable[[Any], Step] = core.step
        self.render_mode = settings.render_mode
        self.observation_space = space_of(core.setup.keys, core.setup.crop)
        self.action_space = core.actions.space()

    @property
    def actions(self) -> Any:
        """The key, or the string of keys, that each action presses, or "commands". Setting it takes effect at once."""
        return self._core.actions.given

    @actions.setter
    def actions(self, actions: Sequence[Action]) -> None:
        if hasattr(self, "_core"):  # before that, NLE's constructor would overwrite it too
            self._change(self._core.set_actions, actions)

    @one_thread_at_a_time
    def _change(self, change: Callable[..., None], *values: Any, **named: Any) -> None:
        change(*values, **named)

    @property
    def spec(self) -> EnvSpec | None:
        """Gymnasium's, with the step limit that the env took from `gym.make`."""
        spec: EnvSpec | None = vars(self).get("spec")
        if spec is None or not self._core.limits.may_overrun:
            return spec
        kwargs = {name: value for name, value in spec.kwargs.items() if name != "max_episode_steps"}
        return dataclasses.replace(spec, max_episode_steps=self._core.limits.max_episode_steps, kwargs=kwargs)  # type: ignore[arg-type]

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        vars(self)["spec"] = spec

    @one_thread_at_a_time
    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in super().__getstate__().items() if name not in ("_play", "_loop")}
        return state if self._core.is_seeded else state | {"action_space": space_for_copy(self.action_space)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        vars(self)["_play"] = self._core.step

    @one_thread_at_a_time
    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observation, Info]:
        """Starts an episode, at any point of the old one.

        Args:
            seed: Fixes this episode and all later ones.
            options: Any of "buffers" (arrays to write every frame to), "seeds" (a `Seeds` for this episode),
                "snapshot" (to resume, with "seeds" for another future), "start" (a snapshot of any game, to begin
                a new episode from), "wizkit_items" (wishes, in wizard mode) and
                "level" (for this episode and later ones, in an env that was made with one).

        Returns:
            The first frame, and an info with the hero's role, race, gender and alignment and the episode's seeds.

        Raises:
            ValueError: For a bad option. The old episode then goes on.
            EngineError: If NetHack itself fails.
        """
        given, seed = checked_reset_options(options), None if seed is None else integer("seed", seed, 0)
        with engine_errors():
            obs = self._reset(reset_for(self._core, seed, given), given.get("buffers"))
        return obs, self._as_asked(self._first_info() | self._core.identity())

    def _reset(self, reset: Reset, buffers: Any = None) -> Observation:
        if reset.stream_seed is None:
            return self._core.reset(reset, buffers)
        return self._core.reset(reset, buffers, then=functools.partial(gym.Env.reset, self, seed=reset.stream_seed))

    def _first_info(self) -> Info:
        return self._core.info()

    def _as_asked(self, info: Info) -> Info:
        return numeric_info(info, self._core.program.names) if self._wants_numbers else info

    @one_thread_at_a_time
    def set_starts(self, snapshots: Sequence[GivenStart] | None, weights: ArrayLike | None = None) -> None:
        """Makes each later episode begin from one of these starts. Its seed draws one, and "start_index" tells which.

        Args:
            snapshots: Any mix of snapshots of any task or `Game`, the `Seeds` or the `Level` of a new game, and None
                for any new game. None for them all ends this.
            weights: The chance of each, in proportion. By default, the same.

        Raises:
            ValueError: For a snapshot whose settings can't be carried over. It names the setting.
        """
        with engine_errors():
            self._core.set_starts(checked_starts(snapshots, weights, self._core.setup.config))

    @one_thread_at_a_time
    def set_start_weights(self, weights: ArrayLike) -> None:
        """Gives the starts new weights, much sooner than `set_starts` would. Bad ones raise ValueError."""
        self._core.set_starts(with_weights(self._core.starts, weights))

    def step(self, action: Any) -> Step:
        """Presses the action's keys, and answers the prompts that the task answers.

        Args:
            action: An index into `actions`, as a whole number of any type. Or a string of their keys as bytes, such
                as b"20s", which is one step. With commands, it is a command, or a str that answers a question for text.

        Returns:
            The frame, the reward, `terminated`, `truncated` and an info. If NetHack itself fails, the episode is
            truncated with an `EngineWarning`, and the info has "engine_error" and "replay".

        Raises:
            ValueError: If there is no such action.
            ResetNeededError: If no episode has begun, or it has ended.
        """
        step = self._play(action)
        return self._finished(step) if step[3] or self._wants_numbers else step

    def _finished(self, step: Step) -> Step:
        report_fault(step[4])
        limit = self._core.limits.max_episode_steps if step[3] and not self._core.result.over else None
        if limit is not None and self._core.result.episode_length > limit and not self._has_warned_of_overrun:
            self._has_warned_of_overrun = True  # a loop that was written for NLE may wait for `terminated`
            warn_from_outside(
                f"step() was called after the episode was truncated, at its limit of {limit} steps. "
                "Reset on `terminated or truncated`, or run a program that was written for NLE with `nlewrap run`.",
                UserWarning,
            )
        return *step[:4], self._as_asked(step[4])

    @Reading
    @one_thread_at_a_time
    def question(self) -> Question | None:
        """The observations "question" and "options" in words, or None if the game is asking nothing."""
        return self._core.question()

    @one_thread_at_a_time
    def observe_ending(self, *keys: str | Iterable[str], out: Any = None) -> Observation:
        """Computes the frame that NLE ends an episode on: an empty map, and the top-ten list on the terminal.

        If the hero is alive, it is that of quitting now, as NLE does at a limit or a success. The game does not
        change. The arguments and errors are those of `observe`.
        """
        with engine_errors():
            self._core.check_sound()
        return self._core.observe_ending(keys, out)

    @one_thread_at_a_time
    def render(self) -> Any:
        """Prints the screen in "human" mode, and the message, inventory and map in "full".

        Returns:
            The map as text in "ansi" mode, in tiles in "rgb_array" and "pixel", and otherwise None.
        """
        keys, show = renderer(self.render_mode, self._core.setup.config.terminal)
        return show(self._core.observe(keys), symbols_of(self._core)) if keys else None

    def close(self) -> None:
        """Completes any ttyrec, and frees the game's memory."""
        self._core.close()
