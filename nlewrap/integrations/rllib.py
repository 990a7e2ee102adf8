"""RLlib."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, TypeVar

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode

from nlewrap.integrations._shared import importing
from nlewrap.rollouts._envs import EnvId, make_envs

with importing("RLlib", "rllib", '"ray[rllib]" torch'):
    from ray.rllib.algorithms import AlgorithmConfig
    from ray.rllib.env.single_agent_env_runner import SingleAgentEnvRunner

__all__ = ["NetHackEnvRunner", "RunnerEnvs", "configure"]

_Config = TypeVar("_Config", bound=AlgorithmConfig)

_DEFAULT_NUM_ENVS = 64
_LOGGED = {"score", "depth", "deepest_level"}


class RunnerEnvs(gym.vector.VectorWrapper):
    """One env runner's games. RLlib calls this with its `env_config`, to which it has added "num_envs".

    Attributes:
        wanted: If not None, only that many episodes are seen to end after the next reset: the first to start.
        seed_offset: Is added to the next reset's seeds. RLlib passes its seed again and again, so that reset sets
            this to None, and later ones go on to new games.
    """

    def __init__(self, env_config: Mapping[str, Any]) -> None:
        kwargs = dict(env_config)
        super().__init__(make_envs(kwargs.pop("env_id"), kwargs.pop("num_envs", 1), AutoresetMode.NEXT_STEP, kwargs))
        self.wanted: int | None = None
        self.seed_offset: int | None = 0
        self._numbers = np.arange(self.num_envs)  # of each env's episode, in order of starting

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        # Runners get consecutive seeds and so do a runner's envs, so unless spread out they'd play the same games.
        seed = None if seed is None or self.seed_offset is None else seed * self.num_envs + self.seed_offset
        self.seed_offset, self._numbers = None, np.arange(self.num_envs)
        return self.env.reset(seed=seed, options=options)

    def step(self, actions: Any) -> Any:
        obs, rewards, terminated, truncated, info = self.env.step(actions)
        if self.wanted is not None:
            counts = self._numbers < self.wanted
            terminated, truncated = terminated & counts, truncated & counts
            ended = terminated | truncated
            self._numbers[ended] = self._numbers.max() + 1 + np.arange(ended.sum())
        return obs, rewards, terminated, truncated, info


_RunnerEnvs = RunnerEnvs  # as the checkpoints of earlier releases name it


class NetHackEnvRunner(SingleAgentEnvRunner):  # type: ignore[misc, unused-ignore]
    """RLlib's env runner, except that a sample of whole episodes has the first to start.

    RLlib's own takes the first to end, which are the shortest. Both drop the others, and reset for the next sample.
    This one also logs "score_mean", "depth_mean" and "deepest_level_mean", over the same episodes as the return.
    """

    def sample(self, *, num_timesteps: Any = None, num_episodes: Any = None, **kwargs: Any) -> Any:
        config: Any = self.config
        if config.output and config.env_runner_cls is NetHackEnvRunner:
            raise TypeError("this runner writes no output: call configure() after config.offline_data(output=...)")
        if num_timesteps is None and num_episodes is None and config.batch_mode == "complete_episodes":
            num_episodes = self.num_envs
        if isinstance(envs := getattr(self.env, "env", None), RunnerEnvs):
            envs.wanted = num_episodes
            if config.in_evaluation:  # the same games each time
                envs.seed_offset = 0
            elif envs.seed_offset is not None:  # a runner that is restarted or restored must not start over
                envs.seed_offset = int(self.num_env_steps_sampled_lifetime) << 64
        episodes = super().sample(num_timesteps=num_timesteps, num_episodes=num_episodes, **kwargs)
        window = max(1, math.ceil(config.metrics_num_episodes_for_smoothing / (config.num_env_runners or 1)))
        for info in (episode.get_infos(-1) for episode in episodes if episode.is_done):
            for key in info.keys() & _LOGGED:
                self.metrics.log_value(f"{key}_mean", float(info[key]), window=window)
        return episodes


def configure(
    config: _Config, env_id: EnvId, num_envs: int | None = None, *, num_threads: int = 1, **kwargs: Any
) -> _Config:
    """Gives each of `config`'s env runners one native vector env, and returns `config`.

    Args:
        config: Such as a `PPOConfig`.
        env_id: Such as "nlewrap/NetHackScore-v0".
        num_envs: How many games each training runner has. By default as `config` says, or else 64.
        num_threads: How many threads each runner has, and so the fewest CPUs that it asks Ray for.
        **kwargs: For `gym.make_vec`, such as `observation_keys`.

    Raises:
        TypeError: If `config` already has another number of envs, or arguments for the env.
    """
    theirs = config.num_envs_per_env_runner
    if config.env is None and config.env_config:
        raise TypeError(f"config has an env_config: give {', '.join(config.env_config)} to configure() instead")
    if num_envs is None:
        num_envs = _DEFAULT_NUM_ENVS if theirs == 1 else theirs
    elif config.env is None and theirs not in (1, num_envs):
        raise TypeError(f"num_envs is {num_envs}, and config has num_envs_per_env_runner={theirs}: give only one")
    env_config = {"env_id": env_id, "num_threads": num_threads, **kwargs}
    # A bad argument fails here, and not in a runner that RLlib keeps restarting.
    RunnerEnvs({**env_config, "num_envs": num_envs}).close()
    config.env_config = {}  # `environment` would merge with an earlier call's
    config.environment(RunnerEnvs, env_config=env_config)
    config.env_runners(
        num_envs_per_env_runner=num_envs,
        num_cpus_per_env_runner=max(num_threads, config.num_cpus_per_env_runner),
        gym_env_vectorize_mode="vector_entry_point",
    )
    if config.env_runner_cls is None and not config.output:  # for output, RLlib picks a runner of its own
        config.env_runners(env_runner_cls=NetHackEnvRunner)
    # Spread over many envs, an evaluation's steps would finish only the shortest episodes.
    if "num_envs_per_env_runner" not in (config.evaluation_config or {}):
        config.evaluation(evaluation_config={"num_envs_per_env_runner": 1})
    return config
