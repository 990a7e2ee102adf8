"""Envs that take commands in words."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import Any, NamedTuple, SupportsFloat, TypeVar

import gymnasium as gym
import numpy as np

from nlewrap._core.command_words import DIRECTIONS, no_command
from nlewrap._core.core import Core
from nlewrap._util.pickling import stored_as
from nlewrap.game._inspection import Inspection, one_thread_at_a_time
from nlewrap.views._command_parser import Refusal, command_for
from nlewrap.views._command_text import INSTRUCTIONS, Told, reply_to, report
from nlewrap.views._scene import Scene
from nlewrap.views._text_envs import ActionText, TextVectorWrapper, observation_text
from nlewrap.views._words import in_ascii

_Result = TypeVar("_Result")
_SAMPLES = (*DIRECTIONS[:8], "explore", "search", "go down", "pick up", "yes", "cancel")


class _Reading(NamedTuple):
    """What some words come to."""

    action: Any
    reply: str | None = None  # in place of the game's messages, if they press nothing
    refused: str | None = None


def _read(core: Core, words: Any) -> _Reading:
    scene = Scene(core)
    try:
        reply = reply_to(words, scene)
        return _Reading(command_for(words, scene)) if reply is None else _Reading(no_command(core), reply)
    except Refusal as refusal:
        why = in_ascii(str(refusal), core)
    with contextlib.suppress(ValueError):  # the episode has no room for more notes
        core.annotate(core.checked_note(f"Refused {repr(words)[:100]}: {why.partition('. ')[0]}"))
    return _Reading(no_command(core), f"Refused, and no turn has passed: {why}.", why)


def _write(core: Core, told: Told, reply: str | None = None) -> str:
    if core.result.faulted:
        return "NetHack has failed.\n\nThe episode is over."
    if not core.result.episode_length:
        told.clear()
    return report(Scene(core), told, reply)


def _look(core: Core, at: str) -> str:
    try:
        return reply_to(f"look at {at}" if at else "look", Scene(core)) or ""
    except Refusal as refusal:
        raise ValueError(str(refusal)) from None


def _check_takes_commands(core: Core) -> None:
    if not core.actions.are_commands:
        raise ValueError('the env must take commands: make "nlewrap/NetHackCommands-v0", or pass actions="commands"')


@one_thread_at_a_time
def _with_core(game: Any, call: Callable[..., _Result], *arguments: Any) -> _Result:
    return call(game._core, *arguments)


@stored_as("nlewrap.views.language")
class CommandLanguageWrapper(gym.Wrapper[str, str, Any, Any], gym.utils.RecordConstructorArgs):
    """Actions are commands in words, and each observation tells what has changed and how things stand.

    Args:
        env: One that takes commands, with any observation keys. For a native vector env, the result is a
            `VectorCommandLanguageWrapper`.

    Attributes:
        instructions: A system prompt, with the commands and how to read the text.
    """

    instructions = INSTRUCTIONS

    def __new__(cls, env: Any = None, *others: Any, **named: Any) -> Any:
        if cls is CommandLanguageWrapper and isinstance(env, gym.vector.VectorEnv):
            return VectorCommandLanguageWrapper(env, *others, **named)
        return super().__new__(cls)

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        game = getattr(env, "unwrapped", None)
        if not isinstance(game, Inspection):
            raise TypeError(f"CommandLanguageWrapper goes on an nlewrap env, not on {type(game or env).__name__}")
        _check_takes_commands(game._core)
        gym.utils.RecordConstructorArgs.__init__(self)
        super().__init__(env)
        self.action_space, self.observation_space = ActionText(_SAMPLES), observation_text()
        self._told: Told = {}

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[str, dict[str, Any]]:
        """Resets the env with these arguments. Returns all that is known in words, and the env's info."""
        _, info = self.env.reset(seed=seed, options=options)
        self._told = {}
        return _with_core(self.unwrapped, _write, self._told), info | {"refused": None}

    def step(self, action: str) -> tuple[str, SupportsFloat, bool, bool, dict[str, Any]]:
        """Gives the command that `action` stands for. Other words press nothing, but count as a step.

        Returns:
            The text, and the env's reward, flags and info. `info["refused"]` says why the words were no command, or
            is None.
        """
        command, reply, refused = _with_core(self.unwrapped, _read, action)
        _, reward, terminated, truncated, info = self.env.step(command)
        text = _with_core(self.unwrapped, _write, self._told, reply)
        return text, reward, terminated, truncated, info | {"refused": refused}

    def look(self, at: str = "") -> str:
        """Returns the "map", the "inventory", or what is at a place, with no step. By default, all but the map.

        Raises:
            ValueError: If there is no such place.
        """
        return _with_core(self.unwrapped, _look, at)


@stored_as("nlewrap.views.language")
class VectorCommandLanguageWrapper(TextVectorWrapper):
    """`CommandLanguageWrapper` for the native vector env, which `VectorLanguageWrapper` also describes."""

    instructions = INSTRUCTIONS

    def __init__(self, env: gym.vector.VectorEnv[Any, Any, Any]) -> None:
        super().__init__(env)
        _check_takes_commands(self.env._pool.cores[0])
        self._set_spaces(ActionText(_SAMPLES))
        self._told: list[Told] = [{} for _ in range(self.num_envs)]

    def _results(self, readings: Any, info: dict[str, Any]) -> tuple[tuple[str, ...], dict[str, Any]]:
        texts = self.env._of_each_env(_write, self._told, [one.reply for one in readings])
        refused = np.array([one.refused for one in readings], object)
        return texts, info | {"refused": refused, "_refused": np.ones(self.num_envs, bool)}

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> Any:
        """The vector env's `reset`, with the frames in words."""
        mask = (options or {}).get("reset_mask")
        _, info = self.env.reset(seed=seed, options=options)
        self._told = [{} if mask is None or mask[row] else told for row, told in enumerate(self._told)]
        return self._results([_Reading(None)] * self.num_envs, info)

    def step(self, actions: Any) -> Any:
        """Does as `CommandLanguageWrapper.step` in each env. The words for one that is due to reset are not read."""
        self._check_one_for_each(actions)
        readings = self.env._of_each_env(_read_unless_over, actions)
        _, rewards, terminated, truncated, info = self.env.step([one.action for one in readings])
        texts, info = self._results(readings, info)
        return texts, rewards, terminated, truncated, info

    def look(self, at: str = "") -> tuple[str, ...]:
        """Does as `CommandLanguageWrapper.look` in each env."""
        return tuple(self.env._of_each_env(_look, [at] * self.num_envs))


def _read_unless_over(core: Core, words: Any) -> _Reading:
    return _Reading(np.zeros(4, np.int64)) if core.result.terminated or core.result.truncated else _read(core, words)
