"""RLlib."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeVar

import gymnasium as gym
from gymnasium.vector import AutoresetMode

from nlewrap.integrations._shared import importing
from nlewrap.rollouts._envs import EnvId, make_envs

with importing("RLlib", "rllib"):
    from ray.rllib.algorithms import AlgorithmConfig

__all__ = ["configure"]

_Config = TypeVar("_Config", bound=AlgorithmConfig)


class _RunnerEnvs(gym.vector.VectorWrapper):
    """One env runner's games. RLlib calls this with its `env_config`, to which it has added "num_envs"."""

    def __init__(self, env_config: Mapping[str, Any]) -> None:
        kwargs = dict(env_config)
        super().__init__(make_envs(kwargs.pop("env_id"), kwargs.pop("num_envs", 1), AutoresetMode.NEXT_STEP, kwargs))

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        # Runners get consecutive seeds and so do a runner's envs, so unless spread out they'd play the same games.
        return self.env.reset(seed=None if seed is None else seed * self.num_envs, options=options)


def configure(config: _Config, env_id: EnvId, num_envs: int = 64, *, num_threads: int = 1, **kwargs: Any) -> _Config:
    """Gives each of `config`'s env runners one native vector env, and returns `config`.

    Args:
        config: Such as a `PPOConfig`.
        env_id: Such as "nlewrap/NetHackScore-v0".
        num_envs: How many games each runner has.
        num_threads: How many threads each runner has, and so how many CPUs it asks Ray for.
        **kwargs: For `gym.make_vec`, such as `observation_keys`.
    """
    env_config = {"env_id": env_id, "num_threads": num_threads, **kwargs}
    # A bad argument fails here, and not in a runner that RLlib keeps restarting.
    _RunnerEnvs({**env_config, "num_envs": num_envs}).close()
    config.env_config = {}  # `environment` would merge with an earlier call's
    config.environment(_RunnerEnvs, env_config=env_config)
    config.env_runners(
        num_envs_per_env_runner=num_envs,
        num_cpus_per_env_runner=num_threads,
        gym_env_vectorize_mode="vector_entry_point",
    )
    return config
