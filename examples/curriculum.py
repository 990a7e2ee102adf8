"""Train the learner of ppo.py with level replay: on a fixed set of games, and most often on those that surprise it.

The idea is that of Prioritized Level Replay (Jiang, Grefenstette and Rocktäschel, 2021). ppo.py must be in the same
folder. Run `python examples/curriculum.py`, and compare it with `--uniform`.
"""

import argparse
from typing import Any

import numpy as np
import ppo
from numpy.typing import NDArray

import nlewrap

SHARE_BY_AGE = 0.3


class LevelReplay:
    """The learner begins every episode from one of `starts`, and asks `weigh` for their chances after each batch."""

    def __init__(self, levels: int, uniform: bool = False) -> None:
        self.starts, self.uniform = [nlewrap.Seeds(level, level) for level in range(levels)], uniform
        self.surprise = np.full(levels, np.inf)  # so that games never played come first
        self.age = np.zeros(levels)  # in batches since each one's last episode ended

    def weigh(self, rollout: nlewrap.Rollout, advantages: NDArray[Any]) -> NDArray[np.float64]:
        if self.uniform:
            return np.ones(len(self.starts))
        # A game's surprise is the mean size of the advantages in this batch's part of its episode.
        endings = rollout.traj_ids[rollout.terminated | rollout.truncated]
        for episode, info in zip(endings, rollout.final_infos, strict=True):
            self.surprise[info["start_index"]] = np.abs(advantages[rollout.traj_ids == episode]).mean()
            self.age[info["start_index"]] = 0
        self.age += 1
        by_rank = 1 / np.searchsorted(np.sort(-self.surprise), -self.surprise, side="right")  # ties share a rank
        # Some go by age, because a game's surprise grows out of date as the agent learns.
        return (1 - SHARE_BY_AGE) * by_rank / by_rank.sum() + SHARE_BY_AGE * self.age / self.age.sum()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--levels", type=int, default=1000, help="how many games to train on (default: 1000)")
    parser.add_argument("--uniform", action="store_true", help="draw them all equally often")
    args = ppo.parse(parser, "curriculum")
    if not 1 <= args.levels <= 100_000:
        parser.error("--levels must be from 1 to 100000")
    ppo.run(args, LevelReplay(args.levels, args.uniform))


if __name__ == "__main__":
    main()
