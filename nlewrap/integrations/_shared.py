"""What every adapter does in the same way."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode

from nlewrap.errors import ResetNeededError
from nlewrap.vector import NetHackVectorEnv
from nlewrap.vector._env import Batch
from nlewrap.vector._pool import STEP, integers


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


def step_some(envs: NetHackVectorEnv, actions: Any, env_ids: Any) -> Batch:
    """Steps just these envs. Returns their rows, in the same order and in new arrays."""
    pool = envs._pool
    with pool:
        envs._require_idle("step")
        if not envs._all_started:
            raise ResetNeededError("every env must be reset before the first step")
        ids = integers("env ids", env_ids)
        actions = integers("actions", actions, len(ids))
        spaces = envs.single_observation_space
        assert isinstance(spaces, gym.spaces.Dict)
        arrays = {key: np.empty((len(ids), *(box.shape or ())), box.dtype) for key, box in spaces.items()}
        pool.aim(arrays, envs._native_mode)
        pool.run(STEP, ids, actions, rows=np.arange(len(ids)))
        return envs._batch(arrays.copy(), envs._outcomes()[ids], ids, np.ones(len(ids), bool))


def info_row(info: Mapping[str, Any], row: int) -> dict[str, Any]:
    """One env's entries in a vector env's info, as Python values."""
    return {
        key: values.item(row)
        for key, values in info.items()
        if not key.startswith(("_", "final_")) and info[f"_{key}"][row]
    }
