"""The adapters carry the keys of the player's knowledge as a single env gives them."""

import gymnasium as gym
import needs
import numpy as np
import pytest

ENV_ID = "nlewrap/NetHackScore-v0"
KEYS = ("terrain", "visible_crop", "visits", "distances", "monsters", "inventory", "skills", "hero", "message_tokens")


def stable_baselines3():
    from nlewrap.integrations.sb3 import make_vec_env

    envs = make_vec_env(ENV_ID, 2, seed=0, observation_keys=KEYS)
    envs.reset()
    return envs.step(np.array([1, 1]))[0]


def torchrl():
    import torch

    from nlewrap.integrations.torchrl import NetHackEnv

    envs = NetHackEnv(ENV_ID, 2, observation_keys=KEYS)
    envs.set_seed(0)
    after = envs.step(envs.reset().set("action", torch.tensor([1, 1])))["next"]
    assert all(envs.observation_spec[key].is_in(after[key]) for key in KEYS)
    return after


def tianshou():
    from nlewrap.integrations.tianshou import NetHackVectorEnv

    envs = NetHackVectorEnv(ENV_ID, 2, observation_keys=KEYS)
    envs.seed(0)
    envs.reset()
    return envs.step(np.array([1, 1]))[0]


@pytest.mark.parametrize("step_in", [stable_baselines3, torchrl, tianshou])
def test_an_adapter_gives_them(step_in):
    needs.module(step_in.__name__)
    env = gym.make(ENV_ID, observation_keys=KEYS)
    env.reset(seed=0)
    expected, batch = env.step(1)[0], step_in()
    for key in KEYS:
        np.testing.assert_array_equal(np.asarray(batch[key][0]), expected[key], strict=True)
