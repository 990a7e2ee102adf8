"""Making a vector env's games from the single env's class and arguments."""

from __future__ import annotations

from typing import Any

from nlewrap._core.core import Core
from nlewrap.env._overrides import lost_in_a_batch
from nlewrap.env.base import NLE
from nlewrap.vector._arguments import level_for_each, one_each

_NO_TTYRECS = (
    'the native vector env does not record ttyrecs: pass vectorization_mode="sync" or "async" to gym.make_vec, '
    "or record replays, with record=folder"
)


def make_games(task: type[NLE], count: int, arguments: dict[str, Any]) -> tuple[list[Core], NLE]:
    """Also returns a closed single env, to take spaces and actions from.

    A single env for each character checks the arguments and supplies the task's defaults.
    """
    if arguments.get("save_ttyrec_every"):
        raise ValueError(_NO_TTYRECS)
    characters = one_each("character", arguments.pop("character", None), count, str)
    levels = level_for_each(arguments.get("level"), count)
    if any(level is not None for level in levels):
        if any(level is None for level in levels):
            raise ValueError("level must be given for every env, or for none")
        arguments["level"] = levels[0]
    settings = {}
    for character in dict.fromkeys(characters):
        model = task(**arguments) if character is None else task(character=character, **arguments)
        core = model._core
        settings[character] = core.setup, core.task, core.limits
        core.close()
        if core.series is not None:
            raise ValueError(_NO_TTYRECS)
        if lost := lost_in_a_batch(model):
            raise TypeError(
                f"{task.__name__} overrides {', '.join(lost)} in Python, which can't run on native threads: "
                'use SyncVectorEnv, or vectorization_mode="sync"'
            )
    if levels[0] is None:  # the task may have its own
        levels = [core.level_source] * count
    return [Core(*settings[one], level=level) for one, level in zip(characters, levels, strict=True)], model
