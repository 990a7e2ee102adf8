"""Commands through the other adapters, and into Minari."""

import gymnasium as gym
import needs
import numpy as np
from commanding import ID, staying_in

from nlewrap.commands import Verb, command
from nlewrap.dataset import ReplayDataset

REST = command(Verb.REST)


def expected_frame():
    env = gym.make(ID)
    env.reset(seed=0)
    return env.step(REST)[0]


def test_torchrl():
    torch = needs.module("torch")
    needs.module("torchrl")
    from torchrl.envs.utils import check_env_specs

    from nlewrap.integrations.torchrl import NetHackEnv

    env = NetHackEnv(ID, 2)
    check_env_specs(env)
    env.set_seed(0)
    stepped = env.step(env.reset().set("action", torch.from_numpy(np.stack([REST, REST]))))["next"]
    for key, array in expected_frame().items():
        np.testing.assert_array_equal(stepped[key][0], array)


def test_tianshou():
    needs.module("tianshou")
    from nlewrap.integrations.tianshou import NetHackVectorEnv

    envs = NetHackVectorEnv(ID, 2)
    envs.seed(0)
    envs.reset()
    obs, *_ = envs.step(np.stack([REST, REST]))
    for key, array in expected_frame().items():
        np.testing.assert_array_equal(obs[0][key], array)


def test_minari(tmp_path, monkeypatch):
    needs.module("minari")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
    envs, rng = gym.make_vec(ID, 1, record=tmp_path / "games", max_episode_steps=10), np.random.default_rng(0)
    obs, given = envs.reset(seed=0)[0], []
    for _ in range(10):
        given.append(staying_in(obs, rng))
        obs = envs.step(given[-1])[0]
    envs.close()
    (episode,) = ReplayDataset(tmp_path / "games").to_minari("nethack/commands-v0")
    np.testing.assert_array_equal(episode.actions, np.concatenate(given))
    np.testing.assert_array_equal(episode.observations["verb_mask"][-1], obs["verb_mask"][0])
