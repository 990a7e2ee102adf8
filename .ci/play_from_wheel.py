"""Plays NetHack, a MiniHack task and a custom level where only the wheel and what it requires are installed."""

import importlib.util
import os
import platform
import shutil
import sys

import gymnasium as gym

import nlewrap

CORRIDOR = """MAZE: "corridor", ' '
GEOMETRY: center, center
MAP
....
ENDMAP
BRANCH: (0,0,0,0), (1,0,1,0)
STAIR: (3,0), down
"""
EAST = 1
SCORE = "nlewrap/NetHackScore-v0"

assert nlewrap.__file__.startswith(sys.prefix), nlewrap.__file__
assert not [name for name in ("nle", "minihack") if importlib.util.find_spec(name)]
assert not [name for name in ("cc", "gcc", "clang") if shutil.which(name)]

for env_id in (SCORE, "nlewrap/MiniHack-River-v0"):
    envs = gym.make_vec(env_id, 4)
    envs.reset(seed=0)
    envs.action_space.seed(0)
    for _ in range(500):
        envs.step(envs.action_space.sample())
    assert envs.throughput.turns > 500, env_id

env = gym.make("nlewrap/MiniHack-Navigation-Custom-v0", des_file=CORRIDOR)
env.reset(seed=0)
assert [env.step(EAST)[1:3] for _ in range(3)] == [(0, False), (0, False), (1, True)]

# Before Python 3.12, native code that is built with later headers can use up the references to these.
counts = [sys.getrefcount(one) for one in (None, True, False)]
for env in (gym.make(SCORE, observation_keys=["blstats"]), gym.make_vec(SCORE, 2, observation_keys=["blstats"])):
    env.reset(seed=0)
    env.action_space.seed(0)
    kept = []
    for _ in range(30_000):
        obs, _, terminated, truncated, _ = env.step(env.action_space.sample())
        kept.append(obs)
        if terminated is True or truncated is True:
            env.reset()
    assert len({obs["blstats"].tobytes() for obs in kept}) > 1000
assert all(sys.getrefcount(one) > count - 1000 for one, count in zip((None, True, False), counts, strict=True))

glibc = os.confstr("CS_GNU_LIBC_VERSION")
print(f"The wheel plays on Python {platform.python_version()}, {glibc} and Gymnasium {gym.__version__}")
