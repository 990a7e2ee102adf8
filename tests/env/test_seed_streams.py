"""Each env's later episodes come from a stream of seeds of its own."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from sample_levels import corridor, length_in
from vector_reference import FEW_KEYS, SCORE, make_vec

import nlewrap

DUPLICATES = [copy.deepcopy, lambda thing: pickle.loads(pickle.dumps(thing))]


def next_seeds(env):
    return tuple(np.atleast_1d(env.reset()[1]["seeds"]))


def test_a_restore_leaves_later_episodes_alone():
    envs, untouched = make_vec(4), make_vec(4)
    envs.reset(seed=0), untouched.reset(seed=0)
    envs.restore(envs.snapshot(0))
    later = next_seeds(envs)
    assert len(set(later)) == 4 and later == next_seeds(untouched)


@pytest.mark.parametrize("duplicate", DUPLICATES)
@pytest.mark.parametrize("make", [lambda: gym.make(SCORE, observation_keys=FEW_KEYS), lambda: make_vec(2)])
@pytest.mark.parametrize(("seed", "distinct"), [(None, 3), (0, 1)])
def test_copies_go_on_alike_only_if_seeded(duplicate, make, seed, distinct):
    env = make()
    env.reset(seed=seed)
    env.action_space.seed(seed)
    copies = [env, duplicate(env), duplicate(env)]
    assert len({next_seeds(one) for one in copies}) == distinct
    assert len({str([one.action_space.sample() for _ in range(20)]) for one in copies}) == distinct


def test_a_sampler_that_was_seeded_is_copied_with_an_unseeded_env():
    envs = make_vec(8)
    envs.action_space.seed(5)
    assert np.array_equal(copy.deepcopy(envs).action_space.sample(), envs.action_space.sample())


def test_copies_differ_outside_minihacks_pool_too():
    env = gym.make("nlewrap/MiniHack-Room-5x5-v0", seeds=[1]).unwrapped
    env.reset(sample_seed=False)
    assert len({copy.deepcopy(env).reset(sample_seed=False)[1]["seeds"] for _ in range(3)}) == 3


def test_an_evaluation_leaves_the_callers_envs_their_levels_and_seeds():
    envs, untouched = (
        make_vec(2, level=corridor(3), observation_keys=["chars"], max_episode_steps=2) for _ in range(2)
    )
    envs.reset(seed=5), untouched.reset(seed=5)
    nlewrap.evaluate(envs, lambda obs, ids: [2] * len(ids), [0], options={"level": corridor(9)})
    obs, info = envs.reset()
    assert ([*map(length_in, obs["chars"])], tuple(info["seeds"])) == ([3, 3], next_seeds(untouched))
