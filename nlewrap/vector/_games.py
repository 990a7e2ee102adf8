"""Making a vector env's games from the single env's class and arguments."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from nlewrap._core.core import Core
from nlewrap._native.keys import space_of
from nlewrap.env._built_in import BUILT_INS, overrides_of
from nlewrap.env.base import NLE
from nlewrap.errors import NotNativeError
from nlewrap.vector._arguments import level_for_each, one_each

_NO_TTYRECS = (
    'the native vector env does not record ttyrecs: pass vectorization_mode="sync" or "async" to gym.make_vec, '
    "or record replays, with record=folder"
)


def _native_env(task: type[NLE], arguments: dict[str, Any]) -> NLE:
    """Refuses an env with anything that would be lost once only its core is left."""
    env = task(
        **{name: value for name, value in arguments.items() if value is not None or name not in ("character", "level")}
    )
    core, lost = env._core, ", ".join(sorted(overrides_of(env)))
    if core.series is not None:
        raise ValueError(_NO_TTYRECS)
    if core.task.judged_in_python:
        lost = lost or "its rules with a reward manager, or blstats for include_alignment_blstats=False,"
    elif env.observation_space != space_of(core.setup.keys, core.setup.crop):
        lost = lost or "observation_space"
    if lost:
        raise NotNativeError(
            f"{task.__name__} overrides {lost} in Python, which can't run on native threads: "
            'use SyncVectorEnv, or vectorization_mode="sync"'
        )
    return env


def make_games(task: type[NLE], count: int, arguments: dict[str, Any]) -> tuple[list[Core], NLE]:
    """Also returns the first one's single env, to take spaces from.

    A user's class is made once for each game, which so has all that its `__init__` does. A built-in one is made once
    for each character, since its settings are all that it has.
    """
    if arguments.get("save_ttyrec_every"):
        raise ValueError(_NO_TTYRECS)
    characters = one_each("character", arguments.get("character"), count, str)
    levels = level_for_each(arguments.get("level"), count)
    if len({level is None for level in levels}) > 1:
        raise ValueError("level must be given for every env, or for none")
    cores: list[Core] = []
    models: dict[Any, NLE] = {}
    for character, level in zip(characters, levels, strict=True):
        if task in BUILT_INS and character in models:
            like = models[character]._core
            cores.append(Core(like.setup, like.task, like.limits, True, level or like.level_source, like.actions))
        else:
            env = _native_env(task, arguments | {"character": character, "level": level})
            models.setdefault(character, env)
            cores.append(env._core)
    for name, read in _ALIKE.items():
        if any(read(core) != read(cores[0]) for core in cores):
            raise ValueError(f"{task.__name__} gives its envs different {name}, and a vector env needs the same")
    return cores, models[characters[0]]


_ALIKE: dict[str, Callable[[Core], Any]] = {
    "observations": lambda core: (core.setup.keys, core.setup.crop),
    "actions": lambda core: (core.actions.given, core.setup.texts),
    "parts of the reward or metrics": lambda core: core.program.names,
    "dungeons": lambda core: (core.setup.config.has_levels, core.setup.config.data_files),
}
