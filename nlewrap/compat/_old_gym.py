"""OpenAI's Gym 0.21 to 0.25, whose programs get the interface that NLE had until 1.0."""

from __future__ import annotations

import functools
import importlib
import importlib.metadata
import os
import re
import sys
import traceback
import types
from typing import Any

VARIABLE = "NLEWRAP_OLD_GYM"  # "1" or "0" settles which interface envs have


@functools.cache
def old_gym() -> Any:
    """The module, or None unless it is installed."""
    try:
        version = importlib.metadata.version("gym")
    except importlib.metadata.PackageNotFoundError:
        return None
    is_old = [0, 21] <= [*map(int, re.findall(r"\d+", version))] < [0, 26]
    return importlib.import_module("gym") if is_old else None


def is_wanted() -> bool:
    """Whether the env that is being made is for the old Gym: the nearest caller that uses only one of the two says."""
    if os.environ.get(VARIABLE) == "1" and old_gym() is None:
        raise ModuleNotFoundError("the old interface needs Gym 0.21 to 0.25: pip install gym==0.23.1")
    if old_gym() is None or os.environ.get(VARIABLE):
        return os.environ.get(VARIABLE) == "1"
    for frame, _ in traceback.walk_stack(sys._getframe()):
        modules = [one.__name__ for one in list(frame.f_globals.values()) if isinstance(one, types.ModuleType)]
        own, *imported = (name.partition(".")[0] for name in (frame.f_globals.get("__name__", ""), *modules))
        used = {own} & {"gym", "gymnasium"} or {*imported} & {"gym", "gymnasium"}
        if own != "nlewrap" and len(used) == 1:
            return "gym" in used
    return True


def reset_arguments(
    wizkit_items: Any = None, *, seed: Any = None, return_info: bool = False, options: Any = None
) -> tuple[Any, Any, bool]:
    """Reads those of the old `reset`, as the new one's and whether it returns an info."""
    return seed, {"wizkit_items": wizkit_items, **(options or {})}, return_info
