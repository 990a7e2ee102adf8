"""With `copy=True` arrays come round again, but only those that the caller has let go of."""

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import assert_same_frame

import nlewrap

KEYS = ("glyphs", "blstats", "screen_descriptions", "tty_chars")

# Each keeps something that shares the array's memory, without keeping the array itself.
WAYS_TO_KEEP = {
    "array": lambda array: array,
    "view of a view": lambda array: array[::2][1:],
    "memoryview": memoryview,
    "dlpack": np.from_dlpack,
}


def make(vector, **arguments):
    if vector:
        return gym.make_vec("nlewrap/NetHackScore-v0", 3, observation_keys=KEYS, **arguments)
    return gym.make("nlewrap/NetHackScore-v0", observation_keys=KEYS, **arguments)


@pytest.mark.parametrize("vector", [False, True])
@settings(derandomize=True, max_examples=10, deadline=None)
@given(st.lists(st.tuples(st.integers(1, 16), st.sampled_from(["drop", "spoil", *WAYS_TO_KEEP])), min_size=20))
def test_what_is_kept_stays_and_what_is_spoiled_does_not_come_back(vector, plan):
    env, plain = make(vector), make(vector, copy=False)
    env.reset(seed=1), plain.reset(seed=1)
    kept = []
    for step, (action, fate) in enumerate(plan):
        actions = np.full(3, action) if vector else action
        obs = env.step(actions)[0]
        assert_same_frame(obs, plain.step(actions)[0], f"at step {step}")
        if fate == "spoil":
            for key in KEYS:
                obs[key].fill(1)
        elif fate != "drop":
            held = WAYS_TO_KEEP[fate](obs[KEYS[step % len(KEYS)]])
            kept.append((held, np.array(held)))
    for held, as_it_was in kept:
        assert np.array_equal(held, as_it_was)


def test_a_loop_that_drops_its_frames_allocates_two_sets():
    env = make(False)
    obs, _ = env.reset(seed=0)
    addresses = set()
    for _ in range(20):
        obs = env.step(1)[0]
        addresses.add(obs["glyphs"].ctypes.data)
        nlewrap.allocate(KEYS)
    assert len(addresses) == 2
