"""What more threads give on this machine: `python benchmarks/scaling.py`.

Each case takes turns with as many games on one thread. With `send` and `recv`, the caller has one of the cores.
"""

import argparse
import itertools
import os
import runpy
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any

from speed import SCORE, SMALL, rate_cells, ratio_cell, table

from nlewrap.cli._mature import MatureGames, stretches
from nlewrap.cli._workloads import ManyEnvs, interleave, machine


def random_keys(games: int) -> Callable[..., Any]:
    return partial(ManyEnvs, SCORE, games, observation_keys=SMALL)


def example_bot(games: int) -> Callable[..., Any]:
    bot = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "bot.py"))
    return partial(MatureGames, stretches(games, bot["Bot"](games), observation_keys=bot["KEYS"]))


PLAYERS = {"keys": random_keys, "bot": example_bot}


def rows(make: Callable[..., Any], games: int, options: argparse.Namespace) -> Iterator[list[str]]:
    cases = [(1, games)]
    for count in options.cores:
        cases += [(count, games), (count - 1, games // 2), (count - 1, games // 4)]
    with ExitStack() as stack:
        workloads = [stack.enter_context(closing(make(num_threads=n, batch_size=size))).steps for n, size in cases]
        interleave(workloads, 2 * options.steps * games, 1)
        alone, *others = interleave(workloads, options.steps * games, options.rounds)
    cells = [f"{ratio_cell(own, alone)} | {' | '.join(rate_cells(own))}" for own in others]
    for row, count in enumerate(options.cores):
        yield [str(count), *cells[3 * row : 3 * row + 3]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--players", choices=PLAYERS, nargs="+", default=PLAYERS)
    parser.add_argument("--games", type=int, nargs="+", default=[256, 1024])
    parser.add_argument("--cores", type=int, nargs="+", default=[len(os.sched_getaffinity(0))])
    parser.add_argument("--steps", type=int, default=50, help="random keys for each game in a sample")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    print(machine())
    ways = "In lockstep", "`batch_size` of half", "Of a quarter"
    header = ["Cores", *(cell for way in ways for cell in (way, "Steps/s", "Turns/s"))]
    for player, games in itertools.product(options.players, options.games):
        title = f"{games:,} games of the player {player!r}, against one thread"
        table(title, header, rows(PLAYERS[player](games), games, options))


if __name__ == "__main__":
    main()
