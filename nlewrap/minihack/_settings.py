"""The settings of MiniHack's task classes, which setup_minihack.py took from its wheel."""

from __future__ import annotations

import functools
import json
from pathlib import Path
from typing import Any

import numpy as np

from nlewrap._gamedata import actions
from nlewrap._util.calls import warn_from_outside
from nlewrap.minihack import reward_manager
from nlewrap.minihack.level_generator import PATH_DAT_DIR

_CHOOSE_OPTIONS = ("autopickup", "pet")


@functools.cache
def recorded() -> dict[str, Any]:
    """Has "options", "grids" with the MiniGrid ids that MiniHack adds, and "classes" by name."""
    return dict(json.loads(Path(PATH_DAT_DIR, "settings.json").read_bytes()))


def _key(name: str) -> int:
    group, member = name.split(".")
    key: int = getattr(actions, group)[member]
    return key


def _manager(data: dict[str, Any]) -> reward_manager.RewardManager:
    manager = reward_manager.RewardManager()
    for event in data["events"]:
        terms = (event[name] for name in ("reward", "repeatable", "terminal_required", "terminal_sufficient"))
        subject = {name: _value(name, event[name]) for name in ("messages", "loc", "action") if name in event}
        manager.add_event(getattr(reward_manager, event["kind"])(*terms, **subject))
    for name in data["functions"]:
        manager.add_custom_reward_fn(getattr(reward_manager, name))
    return manager


def _value(name: str, data: Any) -> Any:
    if name == "des_file" and data.endswith(".des"):  # never a file of that name in the current folder
        return Path(PATH_DAT_DIR, data)
    readers: dict[str, Any] = {
        "actions": lambda names: tuple(map(_key, names)),
        "action": _key,
        "reward_manager": _manager,
    }
    return readers[name](data) if name in readers else data


def with_settings(class_name: str, given: dict[str, Any]) -> dict[str, Any]:
    """The arguments that the class passes to its parent, when it was given those."""
    settings = recorded()["classes"][class_name]
    defaults, forced, fixed = (
        {name: _value(name, data) for name, data in settings[kind].items()} for kind in ("defaults", "forced", "fixed")
    )
    for name in fixed.keys() & given.keys():
        raise TypeError(f"{class_name} has its own {name}, so it takes no other")
    for name in forced.keys() & given.keys():
        if not np.array_equal(given[name], forced[name]):
            warn_from_outside(f"{name} has no effect: as in MiniHack, {class_name} has its own", UserWarning)
    own = {
        name: value
        for name, value in (defaults | forced).items()
        if "options" not in given or name not in _CHOOSE_OPTIONS
    }
    return own | given | {name: own[name] for name in forced if name in own} | fixed


def level_with(class_name: str, **switches: bool) -> str:
    """One of the levels among which the class chooses."""
    return str(recorded()["classes"][class_name]["levels"][" ".join(name for name, on in switches.items() if on)])
