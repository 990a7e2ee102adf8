"""MiniHack's figures in docs/performance.md: `python benchmarks/minihack_speed.py`. It takes under 90 seconds.

Each case has the task's default keys, includes its resets, and is set against one of MiniHack's own envs. Every ratio
is the median of interleaved pairs of runs, with the lowest and highest beside it.
"""

import argparse
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any

import gymnasium as gym
import numpy as np
from speed import rate_cells, ratio_cell, table

from nlewrap import nethack
from nlewrap.cli._workloads import Sample, Workload, interleave, machine

ROOM, ROOMS = "MiniHack-Room-5x5-v0", "MiniHack-MultiRoom-N4-v0"
ROUNDS, ENVS = 11, 64

# Gives actions in an array of that shape.
Policy = Callable[[Any], Any]


def at_random() -> Policy:
    generator = np.random.default_rng(0)
    return lambda shape: generator.integers(len(nethack.CompassDirection), size=shape)


def to_the_stairs() -> Policy:
    """Wins the small room in four steps, so that resets are most of the time."""
    return lambda shape: np.full(shape, list(nethack.CompassDirection).index(nethack.CompassDirection.SE))


def steps_of_one(env: Any, policy: Policy) -> Workload:
    turn = 1
    env.reset(seed=0)

    def play(count: int) -> Sample:
        nonlocal turn
        actions, turns, start = policy(count).tolist(), -turn, time.perf_counter()
        for action in actions:
            obs, reward, terminated, truncated, _ = env.step(action)
            # MiniHack's last frame is empty. Then only a penalty tells that no turn passed.
            turn = obs["blstats"].item(nethack.NLE_BL_TIME) or turn + (reward >= 0)
            if terminated or truncated:
                turns, turn = turns + turn - 1, 1
                env.reset()
        return Sample(count, int(turns + turn), time.perf_counter() - start)

    return play


def steps_of_many(envs: Any, policy: Policy) -> Workload:
    """A call in which an env only resets is not one of its steps."""
    meter = envs.throughput
    envs.reset(seed=0)

    def play(count: int) -> Sample:
        batches = policy((max(count // ENVS, 1), ENVS))
        meter.reset()
        meter.start()
        for actions in batches:
            envs.step(actions)
        return Sample(meter.steps, meter.turns, meter.elapsed)

    return play


def resets_of_one(env: Any, policy: Policy) -> Workload:
    def play(count: int) -> Sample:
        start = time.perf_counter()
        for _ in range(count):
            env.reset()
        return Sample(count, 0, time.perf_counter() - start)

    return play


# The name, the id, the workload, the policy, and the length of a run of ours and of MiniHack's.
CASES = [
    ("`Room-5x5`, one env", ROOM, steps_of_one, at_random, 25_000, 1_000),
    ("`Room-5x5`, 64 envs on 2 threads", ROOM, steps_of_many, at_random, 64_000, 1_000),
    ("`MultiRoom-N4`, a new level each episode, 64 envs on 2 threads", ROOMS, steps_of_many, at_random, 122_880, 1_200),
    ("A reset of `Room-5x5` (the rates are of resets)", ROOM, resets_of_one, at_random, 1_500, 100),
    ("`Room-5x5` won in four steps, one env", ROOM, steps_of_one, to_the_stairs, 6_000, 300),
    ("`Room-5x5` won in four steps, 64 envs on 2 threads", ROOM, steps_of_many, to_the_stairs, 12_800, 300),
]


def rows(scale: float) -> Iterator[list[str]]:
    for name, env_id, workload, policy, *counts in CASES:
        is_many = workload is steps_of_many
        our_id = f"nlewrap/{env_id}"
        with (
            closing(gym.make_vec(our_id, ENVS, num_threads=2) if is_many else gym.make(our_id)) as our_env,
            closing(gym.make(env_id)) as their_env,
        ):
            assert type(their_env.unwrapped).__module__.startswith("minihack."), "the bare id is not MiniHack's"
            pair = workload(our_env, policy()), (steps_of_one if is_many else workload)(their_env, policy())
            runs = [
                lambda _, play=play, n=n: play(max(int(n * scale), 1)) for play, n in zip(pair, counts, strict=True)
            ]
            ours, theirs = interleave(runs, 0, ROUNDS)
        yield [name, ratio_cell(ours, theirs), *rate_cells(ours), *rate_cells(theirs)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the length of each run")
    scale = parser.parse_args().scale
    warnings.filterwarnings("ignore", ".*(Overriding environment|pkg_resources|is out of date)")
    try:
        import minigrid  # noqa: F401
        import minihack  # noqa: F401
    except ImportError as error:
        sys.exit(f'This compares with MiniHack: pip install ".[test]" ({error})')
    print(machine())
    header = ["Case", "Ratio", "Steps/s", "Turns/s", "MiniHack steps/s", "MiniHack turns/s"]
    table("Against one MiniHack env", header, rows(scale))


if __name__ == "__main__":
    main()
