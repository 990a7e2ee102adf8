import gymnasium as gym
import numpy as np
import pytest
import torch
from local_cluster import cluster  # noqa: F401
from plain_loop import ENV_ID, KEYS, SHORT_GAMES, assert_covers_endings, assert_stored
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.single_agent_env_runner import SingleAgentEnvRunner
from snippets import run_snippet

import nlewrap
from nlewrap.integrations.rllib import configure


class RandomModule(TorchRLModule):
    def _forward(self, batch, **kwargs):
        return {"actions": torch.randint(4, [len(batch["obs"]["blstats"])])}


def make_runner(worker_index):
    config = configure(PPOConfig(), ENV_ID, 4, **SHORT_GAMES).debugging(seed=7)
    config.rl_module(rl_module_spec=RLModuleSpec(RandomModule))
    return SingleAgentEnvRunner(config=config, worker_index=worker_index)


def test_episodes_equal_plain_loop():
    runner = make_runner(1)
    assert isinstance(runner.env.unwrapped, nlewrap.NetHackVectorEnv)
    # An episode doesn't say which env played it, but its seeds do.
    env_of_seeds = {}
    with gym.make(ENV_ID, **SHORT_GAMES) as single:
        for env in range(4):
            for episode in range(80):
                env_of_seeds[single.reset(seed=None if episode else 32 + env)[1]["seeds"]] = env
    by_env = [[] for _ in range(4)]
    for episode in runner.sample(num_timesteps=320):
        by_env[env_of_seeds[episode.get_infos(0)["seeds"]]].append(episode)

    plain = []
    for env, episodes in enumerate(by_env):

        def joined(part, episodes=episodes):
            return np.concatenate([part(episode) for episode in episodes])

        plain += assert_stored(
            32 + env,
            obs={key: joined(lambda one, key=key: one.get_observations()[key][:-1]) for key in KEYS},
            actions=joined(lambda one: one.get_actions()),
            rewards=joined(lambda one: one.get_rewards()),
            terminated=joined(lambda one: [False] * (len(one) - 1) + [one.is_terminated]),
            truncated=joined(lambda one: [False] * (len(one) - 1) + [one.is_truncated]),
            next_obs={key: joined(lambda one, key=key: one.get_observations()[key][1:]) for key in KEYS},
        )
    assert len(plain) >= 320
    assert_covers_endings(plain)


def test_runners_play_different_games():
    episodes = [episode for index in (1, 2) for episode in make_runner(index).sample(num_timesteps=4)]
    assert len({episode.get_infos(0)["seeds"] for episode in episodes}) == 8


def test_bad_arguments_fail_at_once():
    with pytest.raises(ValueError, match="nonsense"):
        configure(PPOConfig(), ENV_ID, observation_keys=["nonsense"])
    with pytest.raises(TypeError, match="copy"):
        configure(PPOConfig(), ENV_ID, copy=False)


def test_docs():
    result = run_snippet("RLlib")["result"]
    assert result["env_runners"]["num_env_steps_sampled"] >= 512
    assert np.isfinite(result["learners"]["default_policy"]["total_loss"])
