"""What a vector env should give, worked out with single envs."""

import contextlib
import time

import gymnasium as gym
import internals
import numpy as np
from gymnasium.vector import AutoresetMode
from oracle import assert_same_frame

SCORE = "nlewrap/NetHackScore-v0"
FEW_KEYS = ("glyphs", "blstats", "message")
MODES = list(AutoresetMode)


def make_vec(count, env_id=SCORE, **arguments):
    return gym.make_vec(env_id, count, **{"observation_keys": FEW_KEYS, "num_threads": 2, **arguments})


def row(arrays, index):
    return {key: array[index] for key, array in arrays.items()}


def info_row(info, index):
    return {
        key: info_row(values, index) if isinstance(values, dict) else values[index]
        for key, values in info.items()
        if not key.startswith("_") and info[f"_{key}"][index]
    }


@contextlib.contextmanager
def stuck(envs, env_id):
    """The env's next step goes on until the block ends, and then faults."""
    internals.inject(envs, "endless_loop", env_id)
    with internals.time_limit(100):
        try:
            yield
        finally:
            internals.set_time_limit(0.05)
            time.sleep(0.6)  # for the watchdog to see the short limit


def _assert_has(info, expected):
    assert {key: info.get(key) for key in expected} == expected


class Reference:
    """A single env for each row, which resets as the mode says."""

    def __init__(self, count, env_id=SCORE, mode=AutoresetMode.NEXT_STEP, characters=None, **arguments):
        each = [{"character": one} for one in characters] if characters else [{}] * count
        self.envs = [gym.make(env_id, **{"observation_keys": FEW_KEYS, **arguments, **own}) for own in each]
        self.mode = mode
        self.over = [False] * count
        self.returns = [[] for _ in range(count)]
        self.expected = [None] * count
        self.episodes = 0

    def reset(self, env_id, seed=None, options=None):
        obs, info = self.envs[env_id].reset(seed=seed, options=options)
        self.over[env_id], self.returns[env_id] = False, []
        self.expected[env_id] = obs, 0.0, False, False, info

    def snapshot(self, env_id):
        return self.envs[env_id].unwrapped.snapshot(), list(self.returns[env_id]), self.expected[env_id]

    def restore(self, env_id, saved, seed=None, **options):
        """The episode goes on from its totals so far. One that was over is reported as over."""
        snapshot, rewards, (_, _, terminated, truncated, last_info) = saved
        self.reset(env_id, seed, {"snapshot": snapshot, **options})
        self.returns[env_id] = list(rewards)
        if terminated or truncated:
            obs, reward, *_, info = self.expected[env_id]
            totals = {key: last_info[key] for key in ("episode_return", "episode_length")}
            self.expected[env_id] = obs, reward, terminated, truncated, info | totals
            self.over[env_id] = True

    def reset_all(self, seed):
        for env_id in range(len(self.envs)):
            self.reset(env_id, seed + env_id)

    def step(self, env_id, action):
        if self.over[env_id]:
            self.reset(env_id)
            return
        obs, reward, terminated, truncated, info = self.envs[env_id].step(action)
        self.returns[env_id].append(reward)
        if terminated or truncated:
            self.over[env_id] = True
            self.episodes += 1
            rewards = self.returns[env_id]
            info |= {"episode_return": np.cumsum(rewards)[-1], "episode_length": len(rewards)}
            if self.mode is AutoresetMode.SAME_STEP:
                final = {"final_obs": obs, "final_info": info}
                self.reset(env_id)
                obs, info = self.expected[env_id][0], self.expected[env_id][4] | final | {"killer": info["killer"]}
        self.expected[env_id] = obs, reward, terminated, truncated, info

    def step_all(self, actions):
        for env_id, action in enumerate(actions):
            self.step(env_id, action)

    def check_frames(self, obs):
        for env_id, expected in enumerate(self.expected):
            assert_same_frame(expected[0], row(obs, env_id), f"in env {env_id}")

    def check(self, batch, ids=None):
        """Row `i` of the batch must be what env `ids[i]` last gave."""
        obs, rewards, terminated, truncated, infos = batch
        for index, env_id in enumerate(range(len(self.envs)) if ids is None else ids):
            frame, *outcome, expected = self.expected[env_id]
            assert_same_frame(frame, row(obs, index), f"in env {env_id}")
            assert [rewards[index], terminated[index], truncated[index]] == outcome
            info, expected = info_row(infos, index), dict(expected)
            assert ("final_obs" in info) == ("final_obs" in expected)
            if "final_obs" in expected:
                assert_same_frame(expected.pop("final_obs"), info["final_obs"], f"at the end in env {env_id}")
                _assert_has(info, {key: value for key, value in expected.items() if key != "final_info"})
                info, expected = info["final_info"], dict(expected["final_info"])
            _assert_has(info, expected)
