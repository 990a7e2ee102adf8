"""The suite plays the same games on every run."""

import random

import chance
import child
import gymnasium as gym
import numpy as np

import nlewrap


def unseeded_draws():
    env, envs, game = gym.make("nlewrap/NetHackScore-v0"), gym.make_vec("nlewrap/NetHackScore-v0", 2), nlewrap.Game()
    game.reset()
    return [
        game.seeds,
        env.reset()[1]["seeds"],
        envs.reset()[1]["seeds"][1],
        env.unwrapped.seed(),
        [env.action_space.sample() for _ in range(20)],
        random.random(),
        np.random.random(),
        child.output_of("import numpy; print(numpy.random.default_rng().random())"),
    ]


def test_what_is_left_unseeded_follows_the_name():
    draws = []
    for name in "one", "one", "another":
        chance.fix(name)
        draws.append(unseeded_draws())
    assert draws[0] == draws[1]
    assert all(one != another for one, another in zip(draws[0], draws[2], strict=True))
