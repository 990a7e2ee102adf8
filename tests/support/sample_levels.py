"""Small levels and level makers. Makers must be importable, to be pickled."""

import gymnasium as gym

import nlewrap

STAIRCASE = "nlewrap/NetHackStaircase-v0"
SETTINGS = {"observation_keys": ("chars", "blstats", "message"), "options": ("pettype:none", "!legacy")}


def corridor(length, name="corridor"):
    """The hero at its west end and the stairs at its east end, in sight."""
    return f"""MAZE: "{name}", ' '
FLAGS: premapped
GEOMETRY: center, center
MAP
{"." * length}
ENDMAP
REGION: (0,0,{length - 1},0), lit, "ordinary"
BRANCH: (0,0,0,0), (1,0,1,0)
STAIR: ({length - 1},0), down
"""


def length_for(core_seed):
    return 2 + core_seed % 61


def corridor_maker(core_seed):
    return corridor(length_for(core_seed))


def length_in(chars):
    return int((chars != ord(" ")).sum())


def make(level, **arguments):
    return gym.make(STAIRCASE, level=level, **SETTINGS | arguments).unwrapped


def make_vec(count, level, **arguments):
    return gym.make_vec(STAIRCASE, count, level=level, **SETTINGS | arguments).unwrapped


def east(env):
    return env.actions.index(nlewrap.nethack.CompassDirection.E)
