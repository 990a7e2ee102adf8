"""The reference for every adapter: one single env, stepped by hand."""

from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

import nlewrap  # noqa: F401
from nlewrap.nethack import CompassDirection, MiscDirection

ENV_ID = "nlewrap/NetHackScore-v0"
KEYS = ("glyphs", "blstats", "message")
# Climbing out of the dungeon ends a game, so random play soon has both kinds of ending.
SHORT_GAMES = {
    "observation_keys": KEYS,
    "actions": (CompassDirection.E, CompassDirection.W, MiscDirection.UP, ord("y")),
    "allow_all_yn_questions": True,
    "max_episode_steps": 15,
}


class Transition(NamedTuple):
    obs: dict
    reward: float
    terminated: bool
    truncated: bool
    next_obs: dict
    info: Any


def play(seed, actions, **kwargs):
    """The transitions of an env that is seeded once, and reset whenever an episode ends."""
    transitions = []
    with gym.make(ENV_ID, **(SHORT_GAMES | kwargs)) as env:
        obs, _ = env.reset(seed=seed)
        for action in actions:
            next_obs, reward, terminated, truncated, info = env.step(int(action))
            transitions.append(Transition(obs, reward, terminated, truncated, next_obs, info))
            obs = env.reset()[0] if terminated or truncated else next_obs
    return transitions


def assert_frames_equal(frames, expected):
    """`frames` has an array for each key, with a row for each frame in `expected`."""
    for key in expected[0]:
        np.testing.assert_array_equal(np.asarray(frames[key]), [frame[key] for frame in expected], key, strict=True)


def assert_stored(seed, *, obs, actions, rewards, terminated, truncated, next_obs):
    """Checks one env's stored steps, and returns the plain loop's."""
    plain = play(seed, np.ravel(actions))
    assert_frames_equal(obs, [step.obs for step in plain])
    assert_frames_equal(next_obs, [step.next_obs for step in plain])
    np.testing.assert_array_equal(np.ravel(rewards).astype("f4"), np.array([step.reward for step in plain], "f4"))
    assert np.ravel(terminated).tolist() == [step.terminated for step in plain]
    assert np.ravel(truncated).tolist() == [step.truncated for step in plain]
    return plain


def assert_covers_endings(transitions):
    assert any(step.terminated for step in transitions)
    assert any(step.truncated and not step.terminated for step in transitions)
    assert any(step.reward for step in transitions)
