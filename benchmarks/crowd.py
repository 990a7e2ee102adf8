"""Many of the bots' games, each well under way, as a trained agent's are: `python benchmarks/crowd.py`.

`--against PYTHON` takes turns with another installation of nlewrap, such as the last release, and gives the ratio.
"""

import argparse
import json
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

import nlewrap
from nlewrap.cli._workloads import Sample, Workload, interleave, machine, rates, speedup
from nlewrap.nethack import NLE_BL_TIME

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "support"))
import key_logs

TASK = "nlewrap/NetHack-v0"
FIRST_KEY, STRETCH = 3000, 1000  # each game plays so many keys from a place past the first, and then goes back
SETTINGS = {
    "observation_keys": ("glyphs", "blstats", "message"),
    "actions": range(256),
    "character": "@",
    "allow_all_modes": True,
    "allow_all_yn_questions": True,
    "max_episode_steps": 10**6,
}


def places(count: int, settings: dict[str, Any]) -> list[tuple[nlewrap.Snapshot, bytes]]:
    """Snapshots at random places in the bots' games, each with the keys that come next."""
    logs = [key_logs.load(name) for name in key_logs.GAMES if "bot-" in name]
    every = [(log, at) for log in logs for at in range(FIRST_KEY, len(log.keys) - STRETCH - 100)]
    rng = np.random.default_rng(0)
    env: Any = gym.make(TASK, **settings).unwrapped
    found, playing, at = [], None, 0
    for log, place in (every[index] for index in np.sort(rng.choice(len(every), count, replace=False))):
        if log is not playing:
            game, obs = log.start(("program_state",))
            playing, at = log, 0
            while not obs["program_state"][3]:  # the env's reset passes the first screens by itself
                obs, at = game.step(log.keys[at])[0], at + 1
            env.reset(options={"seeds": log.seeds})
        for key in log.keys[at:place]:
            env.step(key)
        at = place
        found.append((env.snapshot(), log.keys[place : place + STRETCH]))
    return [found[index] for index in rng.permutation(count)]


class Crowd:
    """The games in a vector env, in lockstep."""

    def __init__(self, count: int, threads: int = 1, **more: Any) -> None:
        self.snapshots, keys = zip(*places(count, SETTINGS | more), strict=True)
        self.keys = np.array([list(one) for one in keys]).T.copy()
        self.envs: Any = gym.make_vec(TASK, count, num_threads=threads, copy=False, **SETTINGS | more)
        self.envs.reset(seed=0)
        self.rewind()

    def rewind(self) -> None:
        self.turns = self.envs.restore(list(self.snapshots))["blstats"][:, NLE_BL_TIME].sum()
        self.played = 0

    def steps(self, count: int) -> Sample:
        rounds = min(max(count // len(self.snapshots), 1), STRETCH)
        if self.played + rounds > STRETCH:
            self.rewind()
        before, start = self.turns, time.perf_counter()
        for keys in self.keys[self.played : self.played + rounds]:
            obs = self.envs.step(keys)[0]
        seconds = time.perf_counter() - start
        self.turns, self.played = obs["blstats"][:, NLE_BL_TIME].sum(), self.played + rounds
        return Sample(rounds * len(self.snapshots), int(self.turns - before), seconds)


def elsewhere(stack: ExitStack, python: str, arguments: list[str]) -> Workload:
    """The same crowd in another process, which plays only while this one waits."""
    pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    child: Any = stack.enter_context(subprocess.Popen([python, __file__, "--serve", *arguments], **pipes))

    def steps(count: int) -> Sample:
        print(count, file=child.stdin)
        return Sample(*json.loads(child.stdout.readline()))

    return steps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=256)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=19)
    parser.add_argument("--against", metavar="PYTHON", nargs="*", default=[])
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    crowd = Crowd(options.games, options.threads)
    if options.serve:
        for line in sys.stdin:
            print(json.dumps(crowd.steps(int(line))), flush=True)
        return
    with ExitStack() as stack:
        same = [f"--games={options.games}", f"--threads={options.threads}"]
        workloads = [crowd.steps, *(elsewhere(stack, python, same) for python in options.against)]
        interleave(workloads, 50 * options.games, 1)
        samples = interleave(workloads, 50 * options.games, options.rounds)
    print(machine())
    for name, own in zip(["this one", *options.against], samples, strict=True):
        steps, turns = (rates(own)[f"{unit}_per_second"] for unit in ("steps", "turns"))
        ratio = "; this one is {median:.2f}x ({lowest:.2f}-{highest:.2f})".format(**speedup(samples[0], own))
        print(f"{name}: {1e6 / steps:.1f} µs a key, {turns:,.0f} turns/s{ratio * (own is not samples[0])}")


if __name__ == "__main__":
    main()
