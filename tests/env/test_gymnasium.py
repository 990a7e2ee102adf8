"""The tasks as Gymnasium sees them."""

import subprocess
import sys

import gymnasium as gym
import pytest
from gymnasium.utils.env_checker import check_env
from random_play import TASKS, random_keys

import nlewrap


@pytest.mark.filterwarnings("error", "ignore:.*support for the `seed` function")  # NLE's seed() stays
@pytest.mark.parametrize("task", TASKS)
def test_check_env(task):
    check_env(gym.make(f"nlewrap/{task}-v0").unwrapped)


@pytest.mark.slow
@pytest.mark.parametrize("task", TASKS)
def test_observations_stay_in_their_spaces(task):
    env = gym.make(f"nlewrap/{task}-v0", observation_keys=nlewrap.OBSERVATION_KEYS, copy=False)
    bounds = {key: (space.low.min(), space.high.max()) for key, space in env.observation_space.items()}

    def check(frame):
        assert all(low <= frame[key].min() and frame[key].max() <= high for key, (low, high) in bounds.items())

    for seed in range(500):
        frame, _ = env.reset(seed=seed)
        check(frame)
        for action in random_keys(seed, 10, range(env.action_space.n)):
            frame, _, terminated, _, _ = env.step(action)
            if terminated:
                break
        check(frame)
    assert frame in env.observation_space


def test_a_seed_gives_the_same_seeds_in_every_version():
    expected = nlewrap.Seeds(4174506904409996766, 8633211796367187520, clock=1975478486)
    assert gym.make("nlewrap/NetHackScore-v0").reset(seed=0)[1]["seeds"] == expected
    assert gym.make_vec("nlewrap/NetHackScore-v0", 2).reset(seed=0)[1]["seeds"][0] == expected


def test_bare_ids_are_taken_only_where_free():
    script = """
import sys, gymnasium as gym
gym.register("NetHackGold-v0", "elsewhere:Gold")
import nlewrap
assert gym.spec("NetHackGold-v0").entry_point == "elsewhere:Gold"
assert isinstance(gym.make("NetHackScore-v0").unwrapped, nlewrap.env.tasks.NetHackScore)
assert "nle" not in sys.modules
"""
    subprocess.run([sys.executable, "-W", "error", "-c", script], check=True)


def test_a_spec_survives_json():
    env = gym.make("nlewrap/NetHackEat-v0", character="val", max_episode_steps=9)
    again = gym.make(gym.envs.registration.EnvSpec.from_json(env.spec.to_json()))
    assert again.reset(seed=1)[1] == env.reset(seed=1)[1]
    assert again.spec.max_episode_steps == 9
