"""Making and resetting a vector env on a user's behalf, as `evaluate` and the adapters do."""

from __future__ import annotations

import importlib
from collections.abc import Iterable, Mapping
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec, find_highest_version, get_env_id, parse_env_id
from gymnasium.vector import AutoresetMode

from nlewrap.env import NLE
from nlewrap.vector import NetHackVectorEnv

EnvId = str | EnvSpec | type[NLE]


def spec_of(env_id: str | EnvSpec) -> EnvSpec:
    """Reads an id as `gym.make` does, with any "module:" before it, and with or without its version."""
    if isinstance(env_id, EnvSpec):
        return env_id
    if not isinstance(env_id, str):
        raise TypeError(f'expected an id such as "nlewrap/NetHackScore-v0", not {env_id!r}')
    module, _, rest = env_id.rpartition(":")
    if module:
        importlib.import_module(module)
    namespace, name, version = parse_env_id(rest)
    if namespace is None and find_highest_version("nlewrap", name) is not None:
        namespace = "nlewrap"  # importing NLE or MiniHack takes over the bare ids
    return gym.spec(get_env_id(namespace, name, find_highest_version(namespace, name) if version is None else version))


def make_envs(
    env_id: EnvId, num_envs: int, mode: AutoresetMode, kwargs: Mapping[str, Any], copy: bool = True
) -> NetHackVectorEnv:
    for name in ("autoreset_mode", "batch_size", "copy"):
        if name in kwargs:
            raise TypeError(f"{name} can't be given: this call sets it as it requires")
    if "num_envs" in kwargs:
        raise TypeError(f"num_envs can't be given: this call has its own argument for that, which is {num_envs}")
    if isinstance(env_id, type) and issubclass(env_id, NLE):
        return NetHackVectorEnv(env_id, num_envs, autoreset_mode=mode, copy=copy, **kwargs)
    spec = spec_of(env_id)
    if callable(spec.vector_entry_point) or str(spec.vector_entry_point).startswith("nlewrap."):
        envs = gym.make_vec(spec, num_envs, "vector_entry_point", autoreset_mode=mode, copy=copy, **kwargs)
        if isinstance(envs, NetHackVectorEnv):
            return envs
        envs.close()
    raise ValueError(f"{spec.id!r} is not one of nlewrap's environments")


def check_reset_options(options: Iterable[str] | None) -> None:
    """Refuses the options that would overrule the caller's choice of arrays and envs."""
    for name in ("buffers", "reset_mask"):
        if name in (options or ()):
            raise ValueError(f"the {name!r} option can't be used here: this call chooses the arrays and the envs")


def masked_options(options: Mapping[str, Any] | None, mask: Any) -> dict[str, Any]:
    """For a library that gives the same options to each partial reset: lists lose the entries of the other envs."""
    masked = {**(options or {}), "reset_mask": mask}
    for name in ("level", "seeds", "snapshot", "start"):
        if isinstance(values := masked.get(name), list | tuple) and len(values) == len(mask):
            masked[name] = [value if is_reset else None for value, is_reset in zip(values, mask, strict=True)]
    return masked


def batched_options(options: Mapping[int, Mapping[str, Any]], num_envs: int) -> dict[str, Any]:
    """Turns a single env's reset options, for each env that resets, into the vector env's."""
    batched: dict[str, Any] = {}
    check_reset_options(names := {name for given in options.values() for name in given})
    for name in names:
        if name == "wizkit_items":
            batched[name], *others = (given.get(name) for given in options.values())
            if others.count(batched[name]) < len(others):
                raise ValueError(f"the option {name!r} must be the same for every env")
        else:
            batched[name] = [options.get(env_id, {}).get(name) for env_id in range(num_envs)]
    return batched


def unwrapped_only(envs: Any, user: str) -> NetHackVectorEnv:
    if isinstance(envs, NetHackVectorEnv):
        return envs
    if isinstance(getattr(envs, "unwrapped", None), NetHackVectorEnv):
        raise TypeError(
            f"{user} steps the games directly, which would bypass the wrapper {type(envs).__name__}: "
            "pass envs.unwrapped, and do the wrapper's work in the policy or on the results"
        )
    raise TypeError(f"envs must be nlewrap's own vector env, from gym.make_vec, not {type(envs).__name__}")
