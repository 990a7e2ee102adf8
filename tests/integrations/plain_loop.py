"""The reference for every adapter: one single env, stepped by hand."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
import pytest
from collecting import AS_THE_JUDGE, judge

from nlewrap.nethack import CompassDirection, MiscDirection
from nlewrap.rules import Rules, change, explored, stat, task_reward

ENV_ID = "nlewrap/NetHackScore-v0"
KEYS = ("glyphs", "blstats", "message")
# Climbing out of the dungeon ends a game, so random play soon has both kinds of ending.
SHORT_GAMES = {
    "observation_keys": KEYS,
    "actions": (CompassDirection.E, CompassDirection.W, MiscDirection.UP, ord("y")),
    "allow_all_yn_questions": True,
    "max_episode_steps": 15,
}


@functools.cache
def other_games():
    """Of another task and other characters, some steps in."""
    envs = gym.make_vec("nlewrap/NetHackScout-v0", 2, character=["wiz-elf-cha-mal", "sam-hum-law-fem"])
    envs.reset(seed=100)
    for action in (2, 4):  # east and back, to the stairs
        envs.step([action] * 2)
    return envs.snapshot()


def corridor_for(core_seed):
    """A level maker: the stairs are from two to five cells to the east."""
    last = 2 + core_seed % 4
    return (
        f"MAZE: \"corridor\", ' '\nGEOMETRY: center, center\nMAP\n{'.' * (last + 1)}\nENDMAP\n"
        f'REGION: (0,0,{last},0), lit, "ordinary"\nBRANCH: (0,0,0,0), (1,0,1,0)\nSTAIR: ({last},0), down\n'
    )


class Case(NamedTuple):
    """A way to state a task, which every adapter must pass on."""

    changes: dict  # to the arguments
    single_changes: dict | None = None  # which give a single env the same task, if those don't
    env_id: str = ENV_ID
    starts: Callable | None = None  # gives the snapshots for `set_starts`

    @property
    def arguments(self):
        return SHORT_GAMES | self.changes

    def prepare(self, env):
        """Is called before the first reset."""
        if self.starts:
            env.set_starts([None, *self.starts()])


CROPS = {"observation_keys": ("glyphs_crop", "chars_crop", "blstats"), "obs_crop_h": 3, "obs_crop_w": 7}
PLAIN = Case({})
CASES = {
    "plain": PLAIN,
    "rules": Case({"rules": Rules({"own": task_reward, "seen": change(explored)}, failure=stat("time") > 5)}),
    "judge": Case({"judge": judge}, {"rules": AS_THE_JUDGE}),
    "numeric": Case({"infos": "numeric"}),
    "starts": Case(CROPS, starts=other_games),
    "minihack": Case(
        CROPS | {"actions": tuple(b"hjkl"), "max_episode_steps": 25}, env_id="nlewrap/MiniHack-Room-Random-5x5-v0"
    ),
    "levels": Case({"level": corridor_for}, env_id="nlewrap/MiniHack-Navigation-Custom-v0"),
}
each_case = pytest.mark.parametrize("case", CASES.values(), ids=CASES)


class Transition(NamedTuple):
    obs: dict
    reward: float
    terminated: bool
    truncated: bool
    next_obs: dict
    info: Any


def play(seed, actions, case=PLAIN, options=None):
    """The transitions of an env that is seeded once, and reset whenever an episode ends."""
    transitions = []
    with gym.make(case.env_id, **(SHORT_GAMES | (case.single_changes or case.changes))) as env:
        case.prepare(env.unwrapped)
        obs, _ = env.reset(seed=seed, options=options)
        for action in actions:
            next_obs, reward, terminated, truncated, info = env.step(int(action))
            transitions.append(Transition(obs, reward, terminated, truncated, next_obs, info))
            obs = env.reset()[0] if terminated or truncated else next_obs
    return transitions


def assert_frames_equal(frames, expected):
    """`frames` has an array for each key, with a row for each frame in `expected`."""
    for key in expected[0]:
        np.testing.assert_array_equal(np.asarray(frames[key]), [frame[key] for frame in expected], key, strict=True)


def assert_stored(seed, case=PLAIN, *, obs, actions, rewards, terminated, truncated, next_obs):
    """Checks one env's stored steps, and returns the plain loop's."""
    plain = play(seed, np.ravel(actions), case)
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
