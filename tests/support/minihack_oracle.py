"""MiniHack, run live with its clock pinned, and played in step with our env."""

import contextlib
import functools
import random
import warnings
from pathlib import Path
from unittest import mock

import gymnasium as gym
import needs
import numpy as np
import oracle

import nlewrap
from nlewrap.env.base import DEFAULT_KEYS

ALL_KEYS = (*DEFAULT_KEYS, *(f"{key}_crop" for key in ("glyphs", "chars", "colors", "specials")))
IDS = [name[8:] for name in gym.registry if name.startswith("nlewrap/MiniHack-") and "Custom" not in name]
ABORTED, RUNNING, DEATH, SUCCESS = -1, 0, 1, 2

PUZZLES = """\
; 0
######
#@$ .#
#    #
######

; 1
#######
#.$@$.#
#     #
#######

"""


def write_puzzles(folder):
    """Made-up ones, in the layout of Boxoban's folders."""
    for part in ("unfiltered/train", "medium/train", "hard"):
        Path(folder, part).mkdir(parents=True)
        Path(folder, part, "000.txt").write_text(PUZZLES)
    return folder


@functools.cache
def minihack():
    needs.nle()
    with warnings.catch_warnings():  # about pkg_resources, and about taking over the bare ids
        warnings.simplefilter("ignore")
        return needs.module("minihack")


def _grid_without_a_size_that_it_refuses(name, **size):
    return gym.make(name, **{} if "Crossing" in name else size)


class Stock:
    """One of MiniHack's envs, from an id or a class. It mends what keeps the Crossing and Boxoban ids from running.

    Attributes:
        source: The text or the name of the level that it last compiled.
    """

    def __init__(self, task, puzzles=None, **arguments):
        package = minihack()
        if isinstance(task, str):
            spec = gym.spec(task)
            task, arguments = gym.envs.registration.load_env_creator(spec.entry_point), spec.kwargs | arguments
        assert issubclass(task, package.MiniHack)
        stock = self

        class Watched(task):
            _goal_pos_set = None

            def update(self, des_file):
                stock.source = des_file
                super().update(des_file)

            def _quit_game(self, observation, done):
                stock._last_of_play = stock._copied(self._get_observation(observation))
                super()._quit_game(observation, done)

        with (
            mock.patch.object(package.envs.minigrid, "gym", mock.Mock(make=_grid_without_a_size_that_it_refuses)),
            mock.patch.object(package.envs.boxohack, "LEVELS_PATH", puzzles),
        ):
            self.env = Watched(**arguments)

    @staticmethod
    def _copied(obs):
        return {key: array.copy() for key, array in obs.items()}

    def reset(self, seeds):
        env = self.env
        oracle.seed_nle(env.nethack, seeds)
        if hasattr(env, "minigrid_env"):
            env.minigrid_env.unwrapped.np_random = np.random.default_rng(seeds.core)
        env._previous_obs = env._previous_action = None  # or its events would see the last episode's last action
        with mock.patch.object(minihack().envs.boxohack, "random", random.Random(seeds.core)):
            return env.reset()[0]

    def step(self, action):
        """Returns the frame, which is None after a death, the reward and the status."""
        self._last_of_play = None
        obs, reward, done, _, info = self.env.step(action)
        return self._last_of_play if done else obs, reward, int(info["end_status"])

    def close(self):
        self.env.close()


def seeds_of(core):
    return nlewrap.Seeds(core, core + 1)


def assert_same_episode(ours, stock, core, choose, most_steps):
    """`choose` gives the action for our env. Returns the rewards and the last status."""
    obs, _ = ours.reset(options={"seeds": seeds_of(core)})
    oracle.assert_same_frame(obs, stock.reset(seeds_of(core)), f"at the start of game {core}")
    rewards, status = [], RUNNING
    while status == RUNNING and len(rewards) < most_steps:
        action = choose(ours.unwrapped)
        obs, reward, terminated, truncated, info = ours.step(action)
        expected, expected_reward, status = stock.step(action)
        rewards.append(reward)
        where = f"at step {len(rewards)} of game {core}"
        if expected is not None:
            oracle.assert_same_frame(obs, expected, where)
        assert (reward, info["end_status"]) == (expected_reward, status), where
        assert terminated == (status > 0), where
        assert truncated == (len(rewards) == stock.env._max_episode_steps), where
    return rewards, status


@contextlib.contextmanager
def both(env_id, puzzles=None, **arguments):
    """Our env and MiniHack's, with every key unless `observation_keys` is given."""
    arguments = {"observation_keys": ALL_KEYS} | arguments
    only_ours = {"puzzles": puzzles} if "Boxoban" in env_id else {}
    with (
        gym.make(f"nlewrap/{env_id}", descriptions="nle", **arguments, **only_ours) as ours,
        contextlib.closing(Stock(env_id, puzzles, **arguments)) as stock,
    ):
        yield ours, stock
