"""Plays NetHack, a MiniHack task and a custom level where only the wheel and what it requires are installed."""

import importlib.util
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

assert nlewrap.__file__.startswith(sys.prefix), nlewrap.__file__
assert not [name for name in ("nle", "minihack") if importlib.util.find_spec(name)]
assert not [name for name in ("cc", "gcc", "clang") if shutil.which(name)]

for env_id in ("nlewrap/NetHackScore-v0", "nlewrap/MiniHack-River-v0"):
    envs = gym.make_vec(env_id, 4)
    envs.reset(seed=0)
    envs.action_space.seed(0)
    for _ in range(500):
        envs.step(envs.action_space.sample())
    assert envs.throughput.turns > 500, env_id

env = gym.make("nlewrap/MiniHack-Navigation-Custom-v0", des_file=CORRIDOR)
env.reset(seed=0)
assert [env.step(EAST)[1:3] for _ in range(3)] == [(0, False), (0, False), (1, True)]
print("The wheel plays, on Gymnasium", gym.__version__)
