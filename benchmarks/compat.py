"""A program that was written for NLE, under `nlewrap run` and without: `python benchmarks/compat.py`.

Each side is a process of its own, which plays at random through `gym.make` and includes its resets. They take turns,
and every ratio is the median of the pairs, with the lowest and highest beside it. It takes about 2 minutes.
"""

import argparse
import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from speed import rate_cells, ratio_cell, table

from nlewrap.cli._workloads import Sample, Workload, interleave, machine

ROUNDS = 11
SMALL, TERMINAL = ["glyphs", "blstats", "message"], ["tty_chars", "tty_colors", "tty_cursor", "blstats", "message"]
# The name, the id, its arguments, and the length of a run of NLE's. One of ours is four times that.
CASES = [
    ("Score, with the default keys", "NetHackScore-v0", {}, 5000),
    ("Score, with `glyphs`, `blstats` and `message`", "NetHackScore-v0", {"observation_keys": SMALL}, 5000),
    ("Challenge, with the default keys", "NetHackChallenge-v0", {}, 10_000),
    ("Challenge, with Sample Factory's keys", "NetHackChallenge-v0", {"observation_keys": TERMINAL}, 10_000),
    ("MiniHack's `Room-5x5`", "MiniHack-Room-5x5-v0", {}, 2000),
    ("MiniHack's `River`", "MiniHack-River-v0", {}, 2000),
]

# It reads numbers of steps, and prints the seconds that each took.
PROGRAM = """
import json, sys, time
import gymnasium as gym, numpy as np
import minihack, nle

env_id, arguments, is_ours = json.loads(sys.argv[1])
assert ("nlewrap" in nle.__file__) == is_ours, nle.__file__
env, generator = gym.make(env_id, **arguments), np.random.default_rng(0)
env.reset()
for line in sys.stdin:
    actions, start = generator.integers(env.action_space.n, size=int(line)).tolist(), time.perf_counter()
    for action in actions:
        if env.step(action)[2]:
            env.reset()
    print(time.perf_counter() - start, flush=True)
"""


@contextmanager
def program(env_id: str, arguments: dict[str, Any], is_ours: bool, steps: int) -> Iterator[Workload]:
    command = [sys.executable, "-W", "ignore", "-c", PROGRAM, json.dumps([env_id, arguments, is_ours])]
    runner = [sys.executable, "-m", "nlewrap", "run"] if is_ours else []
    with subprocess.Popen([*runner, *command], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:

        def play(_: int) -> Sample:
            print(steps, file=child.stdin, flush=True)
            return Sample(steps, 0, float(child.stdout.readline()))

        play(0)  # which also waits for its imports
        yield play


def rows(scale: float) -> Iterator[list[str]]:
    for name, env_id, arguments, length in CASES:
        steps = max(int(length * scale), 1)
        with program(env_id, arguments, True, 4 * steps) as one, program(env_id, arguments, False, steps) as other:
            ours, theirs = interleave([one, other], 0, ROUNDS)
        yield [name, ratio_cell(ours, theirs), rate_cells(ours)[0], rate_cells(theirs)[0]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the length of each run")
    scale = parser.parse_args().scale
    print(machine())
    table("Under `nlewrap run`", ["Case", "Ratio", "Steps/s", "Steps/s without it"], rows(scale))


if __name__ == "__main__":
    main()
