"""The settings of MiniHack's task classes, which native/setup/minihack_tasks.py took from its wheel."""

from __future__ import annotations

import functools
import json
from pathlib import Path
from typing import Any

import numpy as np

from nlewrap._core.settings.actions import wants_commands
from nlewrap._gamedata import actions
from nlewrap.commands import COMMAND_KEYS
from nlewrap.env._built_in import refuse_idle
from nlewrap.minihack import reward_manager
from nlewrap.minihack.level_generator import PATH_DAT_DIR


@functools.cache
def recorded() -> dict[str, Any]:
    """Has "options", "constants" by module, "grids" with the MiniGrid ids that MiniHack adds, and "classes" by name."""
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


def constants_of(module: str) -> dict[str, Any]:
    """The lists of actions and other plain values that one of MiniHack's modules has."""

    def read(data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        ((kind, content),) = data.items()
        return _key(content) if kind == "key" else {"list": list, "tuple": tuple}[kind](map(read, content))

    return {name: read(data) for name, data in recorded()["constants"].get(module, {}).items()}


def with_settings(env: Any, class_name: str, given: dict[str, Any]) -> dict[str, Any]:
    """The arguments that the class passes to its parent, when it was given those."""
    settings = recorded()["classes"][class_name]
    defaults, forced, fixed = (
        {name: _value(name, data) for name, data in settings[kind].items()} for kind in ("defaults", "forced", "fixed")
    )
    for name in fixed.keys() & given.keys():
        raise TypeError(f"{class_name} has its own {name}, so it takes no other")
    if wants_commands(given.get("actions")):
        forced.pop("actions", None)
        if "observation_keys" in defaults:
            defaults["observation_keys"] = (*defaults["observation_keys"], *COMMAND_KEYS)
    for name in forced.keys() & given.keys():
        if not np.array_equal(given[name], forced[name]):
            refuse_idle(env, f"{name} can't be changed: as in MiniHack, {class_name} has its own")
    return defaults | given | forced | fixed


def level_with(class_name: str, **switches: bool) -> str:
    """One of the levels among which the class chooses."""
    return str(recorded()["classes"][class_name]["levels"][" ".join(name for name, on in switches.items() if on)])
