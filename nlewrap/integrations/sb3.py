"""Stable-Baselines3."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray

from nlewrap._core.infos import ENDING_KEYS
from nlewrap.integrations._shared import importing
from nlewrap.rollouts._envs import EnvId, batched_options, make_envs
from nlewrap.vector import info_row

with importing("Stable-Baselines3", "sb3"):
    from stable_baselines3.common.monitor import Monitor
    from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvObs, VecEnvStepReturn

__all__ = ["NetHackVecEnv", "make_vec_env"]


class NetHackVecEnv(VecEnv):  # type: ignore[misc, unused-ignore]
    """The native vector env as a `VecEnv`, with `Monitor`'s episode statistics built in.

    An ordinary step's info has only "TimeLimit.truncated". An episode's last has the single env's info too, with
    "terminal_observation" and "episode".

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
        self._started_at = time.monotonic()
        self._actions: NDArray[Any] | None = None

    def reset(self) -> VecEnvObs:
        options = batched_options(dict(enumerate(self._options)), self.num_envs)
        obs, info = self.vector_env.reset(seed=self._seeds, options=options)
        self.reset_infos = [info_row(info, row) for row in range(self.num_envs)]
        self._reset_seeds()
        self._reset_options()
        return obs

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        obs, rewards, terminated, truncated, info = self.vector_env.step(self._actions)
        dones = terminated | truncated
        infos: list[dict[str, Any]] = [{"TimeLimit.truncated": False} for _ in range(self.num_envs)]
        for row in dones.nonzero()[0].tolist():
            final = info_row(info["final_info"], row)
            # After a same-step reset, the keys of an ending are of the episode before.
            self.reset_infos[row] = {key: value for key, value in info_row(info, row).items() if key not in ENDING_KEYS}
            seconds = round(time.monotonic() - self._started_at, 6)
            final["episode"] = {"r": final.pop("episode_return"), "l": final.pop("episode_length"), "t": seconds}
            final["terminal_observation"] = info["final_obs"][row]
            final["TimeLimit.truncated"] = not terminated[row]
            infos[row] = final
        return obs, rewards.astype(np.float32), dones, infos

    def close(self) -> None:
        self.vector_env.close()

    def get_images(self) -> Sequence[NDArray[Any] | None]:
        return self.env_method("render") if self.render_mode == "rgb_array" else [None] * self.num_envs

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """The games share the vector env's attributes."""
        name = f"single_{attr_name}" if attr_name in ("observation_space", "action_space") else attr_name
        return [getattr(self.vector_env, name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise NotImplementedError(f"can't set {attr_name!r}: native games take their settings at construction")

    def env_method(
        self, method_name: str, *method_args: Any, indices: VecEnvIndices = None, **method_kwargs: Any
    ) -> list[Any]:
        if method_name != "render":
            raise NotImplementedError(f"can't call {method_name!r} on each native game: use the methods of .vector_env")
        ids = list(self._get_indices(indices))
        return list(self.vector_env.render(ids) or [None] * len(ids))

    def env_is_wrapped(
        self, wrapper_class: type[gym.Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        # `evaluate_policy` asks this before it trusts info["episode"].
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]


def make_vec_env(
    env_id: EnvId,
    n_envs: int = 1,
    seed: int | None = None,
    *,
    env_kwargs: Mapping[str, Any] | None = None,
    **kwargs: Any,
) -> NetHackVecEnv:
    """Stands in for Stable-Baselines3's function of this name. Env `i` gets `seed + i` at the first reset.

    The env's arguments can be given directly or in `env_kwargs`.
    """
    env = NetHackVecEnv(env_id, n_envs, **(env_kwargs or {}), **kwargs)
    if seed is not None:
        env.seed(seed)
        env.action_space.seed(seed)
    return env
