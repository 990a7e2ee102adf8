"""The Gymnasium ids. Each entry point is an attribute here, so that a spec names it with a string."""

import functools
import json
from typing import Any

import gymnasium as gym

from nlewrap import minihack
from nlewrap._native import ENGINE_FOLDER
from nlewrap.env import NLE, commands, tasks
from nlewrap.env._step_limit import ENTRY_POINTS
from nlewrap.vector import NetHackVectorEnv

TASKS: dict[str, type[NLE]] = {"NetHack": NLE} | {
    name: getattr(tasks, name) for name in tasks.__all__ if name.startswith("NetHack")
}
OWN_TASKS: dict[str, type[NLE]] = {"NetHackCommands": commands.NetHackCommands}  # which NLE lacks
# For each bare id: the name of its class, its step limit, and arguments.
IDS: dict[str, tuple[str, int, dict[str, Any]]] = {
    f"{name}-v0": (name, 1_000_000 if issubclass(task, tasks.NetHackChallenge) else 5000, {})
    for name, task in (TASKS | OWN_TASKS).items()
} | json.loads((ENGINE_FOLDER / "tasks" / "ids.json").read_bytes())


def task_of(env_id: str) -> tuple[type[NLE], dict[str, Any]]:
    """The class of one of our ids, with or without "nlewrap/", and the arguments that the id gives it."""
    name, _, arguments = IDS[env_id.removeprefix("nlewrap/")]
    return _class_named(name), dict(arguments)


def _class_named(name: str) -> type[NLE]:
    return TASKS.get(name) or OWN_TASKS.get(name) or getattr(minihack.envs, name)


def __getattr__(name: str) -> Any:
    task = _class_named(name.removesuffix("Vector"))
    # `gym.make_vec` passes the spec's limit, unless that has none.
    return functools.partial(NetHackVectorEnv, task, max_episode_steps=None) if name.endswith("Vector") else task


def register() -> None:
    for bare_id, (name, limit, arguments) in IDS.items():
        # Programs for NLE take every bare id with "NetHack" in it for one of NLE's.
        for env_id in [f"nlewrap/{bare_id}"] + [bare_id] * (name not in OWN_TASKS):
            if env_id not in gym.registry:  # `gym.register` would scan the whole registry for each
                gym.registry[env_id] = gym.envs.registration.EnvSpec(
                    env_id,
                    entry_point=f"{ENTRY_POINTS}:{name}",
                    vector_entry_point=f"{ENTRY_POINTS}:{name}Vector",
                    max_episode_steps=limit,
                    kwargs=dict(arguments),
                    # The env checks both for itself, and each wrapper would cost part of a step.
                    order_enforce=False,
                    disable_env_checker=True,
                )
