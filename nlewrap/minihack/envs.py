"""All of MiniHack's task classes, under their names there, such as `MiniHackRoom5x5` and `MiniHackEat`.

Most only give their parent some settings. Those are made when they are first asked for.
"""

from __future__ import annotations

from typing import Any

from nlewrap.env._built_in import built_in
from nlewrap.minihack._families import (
    MiniHackFightCorridor,
    MiniHackKeyDoor,
    MiniHackKeyRoom,
    MiniHackMazeWalk,
    MiniHackRiver,
    MiniHackRoom,
)
from nlewrap.minihack._minigrid import MiniGridHack
from nlewrap.minihack._puzzles import BoxoHack, Sokoban
from nlewrap.minihack._settings import recorded, with_settings
from nlewrap.minihack.base import MiniHack, MiniHackNavigation, MiniHackSkill

_WRITTEN = (
    *(MiniHackRoom, MiniHackMazeWalk, MiniHackRiver, MiniHackFightCorridor, MiniHackKeyDoor, MiniHackKeyRoom),
    *(MiniGridHack, Sokoban, BoxoHack),
)
for _task in _WRITTEN:
    _task.__module__ = __name__  # for pickles
_classes: dict[str, type[MiniHack]] = {task.__name__: task for task in (*_WRITTEN, MiniHackNavigation, MiniHackSkill)}


def modules() -> dict[str, str]:
    """Returns, for the name of each class, that of the module which has it in MiniHack."""
    return {name: settings["module"] for name, settings in recorded()["classes"].items()}


def _make_class(name: str) -> type[MiniHack]:
    parent = __getattr__(recorded()["classes"][name]["parent"])

    def __init__(self: MiniHack, *args: Any, **kwargs: Any) -> None:
        super(__class__, self).__init__(*args, **with_settings(self, name, kwargs))

    members = {
        "__init__": __init__,
        "__module__": __name__,
        "__doc__": f"{parent.__name__}, with this task's settings.",
    }
    __class__: Any = built_in()(type(name, (parent,), members))  # the name that it has in any class body
    return __class__  # type: ignore[no-any-return]


def __getattr__(name: str) -> type[MiniHack]:
    if name.startswith("_") or name not in recorded()["classes"]:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _classes.get(name) or _classes.setdefault(name, _make_class(name))


def __dir__() -> list[str]:
    return sorted({*globals(), *modules()})
