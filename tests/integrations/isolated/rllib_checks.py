import pickle
import re

import numpy as np
import pytest
import torch
from local_cluster import cluster  # noqa: F401
from plain_loop import ENV_ID, PLAIN, SHORT_GAMES, assert_covers_endings, assert_stored, each_case, play
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.torch import TorchRLModule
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
    return config.env_runner_cls(config=config, worker_index=worker_index)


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


def test_score_and_depth_are_logged():
    runner = make_runner(1)
    infos = [episode.get_infos(-1) for episode in runner.sample(num_timesteps=320) if episode.is_done]
    for key in ("score", "depth", "deepest_level"):
        assert runner.metrics.peek(f"{key}_mean") == pytest.approx(np.mean([info[key] for info in infos]))


def test_runners_play_different_games():
    episodes = [episode for index in (1, 2) for episode in make_runner(index).sample(num_timesteps=4)]
    assert len({episode.get_infos(0)["seeds"] for episode in episodes}) == 8


class LeavesOrWaits(TorchRLModule, ValueFunctionAPI):
    """Leaves the dungeon at once if the hero starts in an even column, and otherwise waits for the step limit."""

    def _forward(self, batch, **kwargs):
        obs = batch["obs"]
        is_asked, is_even = obs["message"][:, 2] == ord("w"), obs["blstats"][:, 0] % 2 == 0  # "Beware, ..."
        return {"actions": torch.where(is_even, torch.where(is_asked, 2, 1), 0)}

    def setup(self):
        self.weight = torch.nn.Parameter(torch.zeros(1))

    def compute_values(self, batch, embeddings=None):
        raise NotImplementedError


def two_lengths_config(num_envs=64):
    config = configure(PPOConfig(), ENV_ID, num_envs, **SHORT_GAMES | {"actions": tuple(b"s<y")}).debugging(seed=7)
    return config.rl_module(rl_module_spec=RLModuleSpec(LeavesOrWaits)).env_runners(num_env_runners=0)


def first_lengths(seeds):
    return [2 if play(seed, [0])[0].obs["blstats"][0] % 2 == 0 else 15 for seed in seeds]


@pytest.mark.parametrize(
    "evaluation",
    [
        {},  # on the training runner
        {"evaluation_interval": 1},
        {
            "evaluation_interval": 1,
            "evaluation_num_env_runners": 1,
            "evaluation_config": {"num_envs_per_env_runner": 64},
        },
        {"evaluation_interval": 1, "evaluation_duration": 120, "evaluation_duration_unit": "timesteps"},
    ],
)
def test_an_evaluation_has_long_episodes_too(evaluation):
    algorithm = two_lengths_config().evaluation(**evaluation).build_algo()
    try:
        results = algorithm.evaluate()["env_runners"]
    finally:
        algorithm.stop()
    assert (results["episode_len_min"], results["episode_len_max"]) == (2, 15)
    if not evaluation:
        assert results["episode_len_mean"] == pytest.approx(np.mean(first_lengths(range(7 * 64, 7 * 64 + 10))))


def runner_of(config):
    return config.env_runner_cls(config=config, worker_index=0)


def games_of(episodes):
    return {episode.get_infos(0)["seeds"] for episode in episodes}


def test_whole_episodes_are_the_first_to_start_and_new_ones_each_time():
    runner = runner_of(two_lengths_config(8).env_runners(batch_mode="complete_episodes"))
    first, second = runner.sample(), runner.sample(num_episodes=20)
    assert sorted(map(len, first)) == sorted(first_lengths(range(56, 64)))
    assert set(map(len, second)) >= {2, 15} and len(games_of(first + second)) == 28
    assert sum(episode.is_done for episode in runner.sample(num_timesteps=8 * 20)) >= 8


def test_a_restored_runner_does_not_start_over():
    first, second = runner_of(two_lengths_config(4)), runner_of(two_lengths_config(4))
    second.set_state({"num_env_steps_sampled_lifetime": 4000})
    assert len(games_of(first.sample(num_timesteps=4) + second.sample(num_timesteps=4))) == 8


def test_each_evaluation_plays_the_same_games():
    runner = runner_of(two_lengths_config().get_evaluation_config_object())
    first = runner.sample(num_episodes=3)
    runner.set_state({"num_env_steps_sampled_lifetime": 4000})
    assert games_of(first) == games_of(runner.sample(num_episodes=3))


def test_the_configs_own_settings_hold_or_are_refused():
    def with_eight():
        return PPOConfig().env_runners(num_envs_per_env_runner=8, num_cpus_per_env_runner=2)

    config = configure(with_eight().evaluation(evaluation_config={"num_envs_per_env_runner": 3}), ENV_ID)
    assert (config.num_envs_per_env_runner, config.num_cpus_per_env_runner) == (8, 2)
    assert config.get_evaluation_config_object().num_envs_per_env_runner == 3
    assert configure(config, ENV_ID, 2).num_envs_per_env_runner == 2
    assert configure(PPOConfig(), ENV_ID).num_envs_per_env_runner == 64
    with pytest.raises(TypeError, match="num_envs is 4"):
        configure(with_eight(), ENV_ID, 4)
    with pytest.raises(TypeError, match="character"):
        configure(PPOConfig().environment(env_config={"character": "val"}), ENV_ID)


def test_offline_output_is_not_dropped(tmp_path):
    assert configure(PPOConfig().offline_data(output=str(tmp_path)), ENV_ID).env_runner_cls is None
    with pytest.raises(TypeError, match="writes no output"):
        runner_of(two_lengths_config(1).offline_data(output=str(tmp_path))).sample(num_timesteps=1)


def test_a_config_names_nothing_private():
    config = two_lengths_config()
    assert not re.search(
        rb"nlewrap\S*(\._|\n_)", pickle.dumps((config.env, config.env_runner_cls, config.env_config), 0)
    )


def test_bad_arguments_fail_at_once():
    with pytest.raises(ValueError, match="nonsense"):
        configure(PPOConfig(), ENV_ID, observation_keys=["nonsense"])
    with pytest.raises(TypeError, match="copy"):
        configure(PPOConfig(), ENV_ID, copy=False)


def test_docs():
    result = run_snippet("RLlib")["result"]
    assert result["env_runners"]["num_env_steps_sampled"] >= 512
    assert np.isfinite(result["learners"]["default_policy"]["total_loss"])
