"""`call`, `get_attr` and `set_attr`, beside Gymnasium's own vector env."""

import gymnasium as gym
import numpy as np
import pytest

import nlewrap

ID = "nlewrap/NetHackScore-v0"


@pytest.fixture(scope="module")
def both():
    arguments = {"observation_keys": ("glyphs",), "render_mode": "ansi", "character": "val-dwa-law-fem"}
    made = [gym.make_vec(ID, 2, vectorization_mode=mode, **arguments) for mode in (None, "sync")]
    for envs in made:
        envs.reset(seed=1)
        envs.step(np.array([1, 21]))
    return made


@pytest.mark.parametrize(
    "name",
    [
        *("actions", "action_space", "observation_space", "render_mode", "character", "prompt", "messages", "level"),
        *("_steps", "_max_episode_steps", "get_seeds", "action_mask", "render"),
    ],
)
def test_an_attribute_is_each_envs(both, name):
    ours, theirs = (envs.get_attr(name) for envs in both)
    assert type(ours) is tuple
    np.testing.assert_equal(ours, theirs)


@pytest.mark.parametrize("call", [("describe", 30, 10), ("observe", "chars", "blstats"), ("observe_ending", "blstats")])
def test_a_call_is_each_envs(both, call):
    np.testing.assert_equal(*(envs.call(*call) for envs in both))


def test_the_rest_say_what_to_use(both):
    with pytest.raises(AttributeError, match=r"'seed'.*vectorization_mode.*get_seeds"):
        both[0].call("seed", 1)
    with pytest.raises(AttributeError, match=r"'penalty_step'.*vectorization_mode.*judge="):
        both[0].set_attr("penalty_step", 0)


def test_settings_need_no_reset_and_nothing_is_read_in_flight():
    envs = gym.make_vec(ID, 2)
    assert envs.get_attr("actions") == (envs.actions,) * 2
    with pytest.raises(nlewrap.ResetNeededError):
        envs.call("get_seeds")
    envs.async_reset()
    with pytest.raises(nlewrap.CallOrderError, match="in flight"):
        envs.get_attr("_steps")
    envs.close()
