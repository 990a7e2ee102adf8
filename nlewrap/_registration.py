"""The Gymnasium ids. Each entry point is an attribute here, so that a spec names it with a string."""

import functools

import gymnasium as gym

from nlewrap.env import NLE, tasks
from nlewrap.vector import NetHackVectorEnv

TASKS: dict[str, type[NLE]] = {"NetHack": NLE} | {
    name: getattr(tasks, name) for name in tasks.__all__ if name.startswith("NetHack")
}

for _name, _task in TASKS.items():
    # `gym.make` keeps max_episode_steps for a TimeLimit wrapper, from which the env takes it over.
    _make = functools.partial(_task, max_episode_steps=None)
    _make.metadata = _task.metadata  # type: ignore[attr-defined]
    globals()[_name] = _make
    globals()[f"{_name}Vector"] = functools.partial(NetHackVectorEnv, _task)


def register() -> None:
    for name in TASKS:
        for env_id in (f"nlewrap/{name}-v0", f"{name}-v0"):
            if env_id not in gym.registry:
                gym.register(
                    env_id,
                    entry_point=f"{__name__}:{name}",
                    vector_entry_point=f"{__name__}:{name}Vector",
                    max_episode_steps=1_000_000 if name == "NetHackChallenge" else 5000,
                    # The env checks both for itself, and each wrapper would cost part of a step.
                    order_enforce=False,
                    disable_env_checker=True,
                )
