"""What the keys of the player's knowledge cost, in time and memory: `python benchmarks/knowledge.py`.

Vector envs with and without the keys play the same games on one thread, in interleaved rounds. The medians are printed.
"""

import argparse
import statistics
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from nlewrap.cli._workloads import machine

BASE = ("glyphs", "blstats", "message")
FIVE = ("terrain", "monsters", "inventory", "hero", "spells")
OTHERS = ("terrain_crop", "visible", "visits", "distances", "objects", "underfoot", "skills", "discoveries")
ALL = (*FIVE, *OTHERS, "message_tokens")
WARM_UP = 100


def make(keys: Sequence[str], games: int, copy: bool) -> Any:
    envs = gym.make_vec(
        "nlewrap/NetHackScore-v0", games, character="@", observation_keys=(*BASE, *keys), num_threads=1, copy=copy
    )
    envs.reset(seed=0)
    return envs


def play(envs: Any, batches: Any) -> float:
    """Microseconds of processor time for each game's step."""
    start = time.process_time()
    for actions in batches:
        envs.step(actions)
    return 1e6 * (time.process_time() - start) / float(batches.size)


def cost(keys: Sequence[str], games: int, steps: int, rounds: int, copy: bool) -> tuple[float, float]:
    """A step's microseconds without the keys, and the share of that which they add."""
    rng = np.random.default_rng(0)
    with closing(make((), games, copy)) as plain, closing(make(keys, games, copy)) as knowing:
        pairs = []
        for turn in range(rounds + 1):
            batches = rng.integers(plain.single_action_space.n, size=(steps if turn else WARM_UP, games))
            times = {envs: play(envs, batches) for envs in (plain, knowing)[:: 1 if turn % 2 else -1]}
            pairs.append((times[plain], times[knowing] / times[plain] - 1))
    without, added = (statistics.median(column) for column in zip(*pairs[1:], strict=True))
    return without, added


def resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text(encoding="ascii").split()[1]) * 4096


def memory(keys: Sequence[str], games: int) -> float:
    """The kilobytes of one game after some play, without its arrays."""
    before = resident_bytes()
    with closing(make(keys, games, copy=False)) as envs:
        play(envs, np.random.default_rng(0).integers(envs.single_action_space.n, size=(WARM_UP, games)))
        arrays = sum(space.low.nbytes for space in envs.single_observation_space.values())
        return float((resident_bytes() - before) / games - arrays) / 1e3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=256)
    parser.add_argument("--steps", type=int, default=20, help="of each game, in a round")
    parser.add_argument("--rounds", type=int, default=15)
    args = parser.parse_args()
    if min(args.games, args.steps, args.rounds) < 1:
        parser.error("--games, --steps and --rounds must be at least 1")
    print(machine())

    print(f"\n| Keys besides {', '.join(BASE)} | KB for each of {4 * args.games:,} games |\n|---|--:|")
    for name, keys in (("All", ALL), ("None", ())):
        print(f"| {name} | {memory(keys, 4 * args.games):.0f} |")

    print(f"\n| Keys added, {args.games} games | µs a step | Share | With `copy=False`: µs | Share |")
    print("|---|--:|--:|--:|--:|")
    for keys in (FIVE, *((key,) for key in ALL)):
        costs = [cost(keys, args.games, args.steps, args.rounds, copy) for copy in (True, False)]
        cells = " | ".join(f"{without * added:+.2f} | {added:+.0%}" for without, added in costs)
        print(f"| {', '.join(f'`{key}`' for key in keys)} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
