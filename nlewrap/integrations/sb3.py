"""Stable-Baselines3."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray

from nlewrap._core.infos.keys import TOTAL_KEYS
from nlewrap.env import NLE
from nlewrap.errors import NotNativeError
from nlewrap.integrations._shared import importing
from nlewrap.rollouts._envs import EnvId, batched_options, make_envs, spec_of
from nlewrap.rollouts._infos import final_frame, reset_info, step_info

with importing("Stable-Baselines3", "sb3", "stable-baselines3"):
    from stable_baselines3.common import env_util
    from stable_baselines3.common.monitor import Monitor
    from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv
    from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvObs, VecEnvStepReturn

    from nlewrap.integrations._sb3_monitor import EpisodeLog

__all__ = ["NetHackVecEnv", "make_vec_env"]

_MONITOR_METHODS = ("get_episode_rewards", "get_episode_lengths", "get_episode_times")
# A single env's methods, with the vector env's that give a result for each. MaskablePPO calls "action_masks".
_BATCHED_METHODS = {
    "render": "render",
    "snapshot": "snapshot",
    "action_mask": "action_mask",
    "action_masks": "action_mask",
}


class NetHackVecEnv(VecEnv):  # type: ignore[misc, unused-ignore]
    """The native vector env as a `VecEnv`, with `Monitor`'s episode statistics built in.

    An ordinary step's info has only "TimeLimit.truncated". An episode's last has the single env's info too, with
    "terminal_observation" and "episode". With `infos="numeric"`, every step has the single env's info.

    Args:
        env_id: Such as "nlewrap/NetHackScore-v0".
        n_envs: How many games.
        **kwargs: For `gym.make_vec`, such as `observation_keys` and `num_threads`.

    Attributes:
        vector_env: The `nlewrap.NetHackVectorEnv` underneath, for `observe`, `snapshot` and `throughput`.
    """

    def __init__(self, env_id: EnvId, n_envs: int = 1, **kwargs: Any) -> None:
        self.vector_env = envs = make_envs(env_id, n_envs, AutoresetMode.SAME_STEP, kwargs)
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)
        self.metadata["render_fps"] = envs.metadata["render_fps"]
        self._logs = [EpisodeLog(None, "") for _ in range(self.num_envs)]
        self._actions: NDArray[Any] | None = None

    def _monitor(self, folder: str | None, start_index: int, monitor_kwargs: Mapping[str, Any]) -> None:
        spec, ranks = self.vector_env.spec, range(start_index, start_index + self.num_envs)
        paths = [None if folder is None else os.path.join(folder, str(rank)) for rank in ranks]
        self._logs = [EpisodeLog(path, str(spec and spec.id), **monitor_kwargs) for path in paths]

    def reset(self) -> VecEnvObs:
        options = batched_options(dict(enumerate(self._options)), self.num_envs)
        obs, info = self.vector_env.reset(seed=self._seeds, options=options)
        self.reset_infos = [reset_info(info, row) for row in range(self.num_envs)]
        self._reset_seeds()
        self._reset_options()
        return obs

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        obs, rewards, terminated, truncated, info = self.vector_env.step(self._actions)
        dones = terminated | truncated
        infos: list[dict[str, Any]] = [{"TimeLimit.truncated": False} for _ in range(self.num_envs)]
        if self.vector_env.infos == "numeric":
            for row in (~dones).nonzero()[0].tolist():
                infos[row] |= step_info(self.vector_env, info, row)
        for row in dones.nonzero()[0].tolist():
            final, self.reset_infos[row] = step_info(self.vector_env, info["final_info"], row), reset_info(info, row)
            episode_return, length = map(final.pop, TOTAL_KEYS)
            final["episode"] = self._logs[row].add(episode_return, length, final)
            final["terminal_observation"] = final_frame(info, row)
            final["TimeLimit.truncated"] = not terminated[row]
            infos[row] = final
        return obs, rewards.astype(np.float32), dones, infos

    def close(self) -> None:
        for log in self._logs:
            log.close()
        self.vector_env.close()

    def get_images(self) -> Sequence[NDArray[Any] | None]:
        if self.render_mode == "rgb_array":
            return self.env_method("render")
        warnings.warn(
            f'there are no images, since render_mode is {self.render_mode!r} and not "rgb_array"', stacklevel=2
        )
        return [None] * self.num_envs

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """An attribute of the vector env, which the games share, once for each."""
        name = f"single_{attr_name}" if attr_name in ("observation_space", "action_space") else attr_name
        name = _BATCHED_METHODS.get(name, name)
        return [getattr(self.vector_env, name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise NotImplementedError(f"can't set {attr_name!r}: native games take their settings at construction")

    def env_method(
        self, method_name: str, *method_args: Any, indices: VecEnvIndices = None, **method_kwargs: Any
    ) -> list[Any]:
        ids = list(self._get_indices(indices))
        if method_name in _MONITOR_METHODS:
            return [getattr(self._logs[row], method_name)(*method_args, **method_kwargs) for row in ids]
        if method_name not in _BATCHED_METHODS:
            raise NotImplementedError(f"can't call {method_name!r} on each native game: use the methods of .vector_env")
        results = getattr(self.vector_env, _BATCHED_METHODS[method_name])(*method_args, env_ids=ids, **method_kwargs)
        return [None] * len(ids) if results is None else list(results)

    def env_is_wrapped(
        self, wrapper_class: type[gym.Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        # `evaluate_policy` asks this before it trusts info["episode"].
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]


def make_vec_env(
    env_id: EnvId | Callable[..., gym.Env[Any, Any]],
    n_envs: int = 1,
    seed: int | None = None,
    start_index: int = 0,
    monitor_dir: str | None = None,
    wrapper_class: Callable[..., gym.Env[Any, Any]] | None = None,
    env_kwargs: Mapping[str, Any] | None = None,
    vec_env_cls: type[VecEnv] | None = None,
    vec_env_kwargs: Mapping[str, Any] | None = None,
    monitor_kwargs: Mapping[str, Any] | None = None,
    wrapper_kwargs: Mapping[str, Any] | None = None,
    **kwargs: Any,
) -> VecEnv:
    """Stands in for Stable-Baselines3's function of this name, with its arguments. Env `i` gets `seed + i`.

    The env's arguments can be given directly or in `env_kwargs`. Native threads take the place of `DummyVecEnv` and
    `SubprocVecEnv`, and the result is a `NetHackVecEnv`. What needs a Python object for each game, such as a
    `wrapper_class`, gets a warning and Stable-Baselines3's own slower vector env.
    """
    arguments, monitoring = dict(env_kwargs or {}, **kwargs), dict(monitor_kwargs or {})
    if twice := kwargs.keys() & (env_kwargs or {}):
        raise TypeError(f"{', '.join(twice)} is given both directly and in env_kwargs")
    if not callable(env_id):
        arguments.setdefault("render_mode", "rgb_array")
    log_arguments = {name: monitoring[name] for name in monitoring.keys() - {"allow_early_resets", "reset_keywords"}}
    reason = _why_not_native(env_id, wrapper_class, vec_env_cls, monitoring)
    try:
        env = None if reason else NetHackVecEnv(env_id, n_envs, **arguments)  # type: ignore[arg-type]
    except NotNativeError:
        env, reason = None, "a subclass's overrides"
    if env is None:
        warnings.warn(f"{reason} can't run on native threads, so this is SB3's own slower vector env", stacklevel=2)
        if not callable(env_id):
            env_id = f"nlewrap:{spec_of(env_id).id}"  # a subprocess may not have imported it
        given: Any = wrapper_class, arguments, vec_env_cls, vec_env_kwargs, monitoring, wrapper_kwargs
        return env_util.make_vec_env(env_id, n_envs, seed, start_index, monitor_dir, *given)
    for name, unused in (("vec_env_kwargs", vec_env_kwargs), ("wrapper_kwargs", wrapper_kwargs)):
        if unused:
            warnings.warn(f"{name} has no effect: the games run on native threads, with no wrapper", stacklevel=2)
    env._monitor(monitor_dir, start_index, log_arguments)
    env.seed(seed)
    if seed is not None:
        env.action_space.seed(seed + start_index)
    return env


def _why_not_native(env_id: Any, wrapper_class: Any, vec_env_cls: Any, monitoring: Mapping[str, Any]) -> str | None:
    needs_python = {
        "a function that makes envs": callable(env_id) and not (isinstance(env_id, type) and issubclass(env_id, NLE)),
        "wrapper_class": wrapper_class is not None,
        "this vec_env_cls": vec_env_cls not in (None, DummyVecEnv, SubprocVecEnv),
        "allow_early_resets=False": not monitoring.get("allow_early_resets", True),
        "reset_keywords": bool(monitoring.get("reset_keywords")),
    }
    return next((name for name, is_given in needs_python.items() if is_given), None)
