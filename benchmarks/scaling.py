"""What more threads give on this machine: `python benchmarks/scaling.py`.

Each case takes turns with as many games on one thread. With `send` and `recv`, the caller has one of the cores.
"""

import argparse
import os
from collections.abc import Iterator
from contextlib import ExitStack, closing

from speed import SMALL, rate_cells, ratio_cell, table

from nlewrap.cli._workloads import ManyEnvs, interleave, machine


def rows(task: str, games: int, cores: list[int], steps: int) -> Iterator[list[str]]:
    def make(stack: ExitStack, threads: int, batch: int) -> ManyEnvs:
        envs = ManyEnvs(task, games, num_threads=threads, batch_size=batch, observation_keys=SMALL)
        return stack.enter_context(closing(envs))

    for count in cores:
        with ExitStack() as stack:
            cases = (1, games), (count, games), (count - 1, games // 2), (count - 1, games // 4)
            workloads = [make(stack, *case).steps for case in cases]
            interleave(workloads, 4 * steps * games, 1)
            alone, *others = interleave(workloads, steps * games, 5)
        yield [str(count), *(f"{ratio_cell(own, alone)} | {' | '.join(rate_cells(own))}" for own in others)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task", default="NetHackScore")
    parser.add_argument("--games", type=int, nargs="+", default=[256, 1024])
    parser.add_argument("--cores", type=int, nargs="+", default=[len(os.sched_getaffinity(0))])
    parser.add_argument("--steps", type=int, default=20, help="of each game in a sample")
    options = parser.parse_args()
    print(machine())
    ways = "In lockstep", "`batch_size` of half", "Of a quarter"
    header = ["Cores", *(cell for way in ways for cell in (way, "Steps/s", "Turns/s"))]
    for games in options.games:
        table(f"{games:,} games, against one thread", header, rows(options.task, games, options.cores, options.steps))


if __name__ == "__main__":
    main()
