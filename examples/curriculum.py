"""Teach PPO to go down the dungeon with a shaped reward and a curriculum of starts, beside the same PPO without them.

Both are judged on the game's own score, in new games that neither has seen. The learner is that of ppo.py, which must
be in the same folder. Run `python examples/curriculum.py`.
"""

import argparse
from collections import deque

import numpy as np
import ppo

import nlewrap
from nlewrap.rules import Rules, change, explored, gain, stat, task_reward

GAME = {"character": "val-dwa-law-fem", "actions": tuple(b"hjklyubn>"), "max_episode_steps": 250}
PLAIN = ppo.Task("nlewrap/NetHackScore-v0", GAME, reward_scale=0.05, steps=1_500_000, num_envs=256)
# These run natively, so shaping costs no Python for each game.
RULES = Rules({"score": task_reward, "exploring": 0.5 * change(explored), "descending": 50 * gain(stat("depth"))})
SHAPED = PLAIN._replace(arguments=GAME | {"rules": RULES})

MOST_STARTS, FIRST_SHARE_OF_STARTS, CURRICULUM_ENDS_AT = 512, 0.5, 0.75


class Curriculum:
    """Saves the learner's own games when the stairs down are in its view, and begins some later episodes from those."""

    def __init__(self) -> None:
        self.starts: deque[nlewrap.Snapshot] = deque(maxlen=MOST_STARTS)

    def __call__(self, games: ppo.Games, progress: float) -> None:
        # Only from new games, or the starts would fill up with copies of the first few.
        found = (games.look() == ppo.STAIRS_DOWN).any(1).numpy() & (games.start_index == 0)
        self.starts += games.envs.snapshot(np.flatnonzero(found))
        # Fewer and fewer episodes begin by the stairs, until all are new games.
        share, count = FIRST_SHARE_OF_STARTS * (1 - progress / CURRICULUM_ENDS_AT), len(self.starts)
        if share > 0 and count:
            games.envs.set_starts([None, *self.starts], weights=[1 - share, *[share / count] * count])
        else:
            games.envs.set_starts(None)


def report(name: str, outcomes: list[nlewrap.Outcome]) -> None:
    overall = nlewrap.summarize(outcomes).overall
    print(f"{name:>10}: score {overall.score:.1f}, depth {overall.depth:.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    args = ppo.parse(parser, "runs/curriculum")
    print(f"Means of {args.episodes} new games on held-out seeds, with 95% intervals:")
    learners = {"plain": (PLAIN, None), "curriculum": (SHAPED, Curriculum())}
    for name, (task, curriculum) in learners.items():
        task = task._replace(steps=args.steps or task.steps)
        agent, _ = ppo.train(task, args.seed, args.threads, args.out / f"{name}.pt", before_update=curriculum)
        outcomes = ppo.evaluate(agent, PLAIN, args.episodes, args.threads)
        report(name, outcomes)
        max(outcomes, key=lambda outcome: outcome.info["score"]).replay.save(args.out / f"{name}.replay")
    report("random", ppo.evaluate(agent, PLAIN, args.episodes, args.threads, at_random=True))
    print(f"The checkpoints, and a replay of each learner's best game, are in {args.out}")


if __name__ == "__main__":
    main()
