"""A snapshot lacks what hooks remember, so an env with such progress restores only an episode's beginning."""

import copy

import gymnasium as gym
import pytest


def test_a_restore_that_would_forget_progress_is_refused():
    env = gym.make("nlewrap/MiniHack-Eat-v0", include_alignment_blstats=False).unwrapped
    env.reset(seed=0)
    beginning = env.snapshot()
    env.step(0)
    for one in (env, copy.deepcopy(env)):
        with pytest.raises(ValueError, match="progress in Python"):
            one.restore(env.snapshot())
        assert one._steps == 1
    env.reset(options={"start": env.snapshot()})
    env.restore(beginning)
