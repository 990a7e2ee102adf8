import numpy as np
import pytest
import torch
from local_cluster import cluster  # noqa: F401
from plain_loop import ENV_ID, PLAIN, assert_covers_endings, assert_stored, each_case
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.single_agent_env_runner import SingleAgentEnvRunner
from snippets import run_snippet

import nlewrap
from nlewrap.integrations.rllib import configure

ENV_OF_EPISODE = {}


def note_env(*, episode, env_index, **others):
    ENV_OF_EPISODE[episode.id_] = env_index


class RandomModule(TorchRLModule):
    def _forward(self, batch, **kwargs):
        return {"actions": torch.randint(4, [len(batch["obs"]["blstats"])])}


def make_runner(worker_index, case=PLAIN):
    config = configure(PPOConfig(), case.env_id, 4, **case.arguments).debugging(seed=7)
    config.rl_module(rl_module_spec=RLModuleSpec(RandomModule)).callbacks(on_episode_start=note_env)
    return SingleAgentEnvRunner(config=config, worker_index=worker_index)


@each_case
def test_episodes_equal_plain_loop(case):
    runner = make_runner(1, case)
    assert isinstance(runner.env.unwrapped, nlewrap.NetHackVectorEnv)
    case.prepare(runner.env.unwrapped)
    # RLlib's episodes don't say which env played them, but its callbacks do.
    ENV_OF_EPISODE.clear()
    by_env = [[] for _ in range(4)]
    for episode in runner.sample(num_timesteps=320):
        by_env[ENV_OF_EPISODE[episode.id_]].append(episode)

    plain, keys = [], case.arguments["observation_keys"]
    for env, episodes in enumerate(by_env):

        def joined(part, episodes=episodes):
            return np.concatenate([part(episode) for episode in episodes])

        plain += assert_stored(
            32 + env,
            case,
            obs={key: joined(lambda one, key=key: one.get_observations()[key][:-1]) for key in keys},
            actions=joined(lambda one: one.get_actions()),
            rewards=joined(lambda one: one.get_rewards()),
            terminated=joined(lambda one: [False] * (len(one) - 1) + [one.is_terminated]),
            truncated=joined(lambda one: [False] * (len(one) - 1) + [one.is_truncated]),
            next_obs={key: joined(lambda one, key=key: one.get_observations()[key][1:]) for key in keys},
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
