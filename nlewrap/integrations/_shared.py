"""What every adapter does in the same way."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any

import gymnasium as gym
from gymnasium.vector import AutoresetMode

from nlewrap.vector import NetHackVectorEnv


@contextlib.contextmanager
def importing(library: str, extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"nlewrap.integrations.{extra} needs {library} ({error}). "
            f'In the folder of nlewrap, run: pip install ".[{extra}]"',
            name=error.name,
        ) from error


def make_envs(
    env_id: str, num_envs: int, mode: AutoresetMode, kwargs: Mapping[str, Any], copy: bool = True
) -> NetHackVectorEnv:
    for name in ("autoreset_mode", "batch_size", "copy"):
        if name in kwargs:
            raise TypeError(f"{name} can't be given: the adapter sets it as its library requires")
    # Importing NLE takes over the bare ids.
    ours = f"nlewrap/{env_id}" if f"nlewrap/{env_id}" in gym.registry else env_id
    if not str(gym.spec(ours).vector_entry_point).startswith("nlewrap."):
        raise ValueError(f"{env_id!r} is not one of nlewrap's environments")
    envs = gym.make_vec(ours, num_envs, "vector_entry_point", autoreset_mode=mode, copy=copy, **kwargs)
    assert isinstance(envs, NetHackVectorEnv)
    return envs


def check_keeps_frames(options: Mapping[str, Any] | None) -> None:
    if "buffers" in (options or ()):
        raise ValueError("the 'buffers' option can't be used here: each step would overwrite stored observations")
