"""Time the collector beside plain vector stepping and NLE, and with a slow `reward_fn`.

Every contender plays random actions. They take turns, and each rate or ratio is the median of its rounds.
Needs NLE. Run `python benchmarks/collector.py`.
"""

import argparse
import functools
import os
import statistics
import time
import warnings
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

import nlewrap
from nlewrap.cli._workloads import Sample, interleave, speedup
from nlewrap.env.tasks import TASK_ACTIONS
from nlewrap.nethack import NLE_BL_TIME

KEYS = ("glyphs", "blstats", "message")

# Plays for a moment, and returns the steps and game turns played so far.
Contender = Callable[[], tuple[int, int]]

_generator = np.random.default_rng(0)


def random_policy(obs: Any, env_ids: NDArray[np.int64]) -> NDArray[np.int64]:
    return _generator.integers(len(TASK_ACTIONS), size=len(env_ids))


def make_envs(args: argparse.Namespace) -> Any:
    return gym.make_vec(
        "nlewrap/NetHackScore-v0",
        args.envs,
        num_threads=args.threads,
        observation_keys=KEYS,
        max_episode_steps=args.episode_steps,
        autoreset_mode=gym.vector.AutoresetMode.SAME_STEP,
    )


def nle_stepping(args: argparse.Namespace) -> Contender:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*Overriding environment")
        from nle.env.tasks import NetHackScore

    envs = gym.vector.SyncVectorEnv(
        [lambda: NetHackScore(observation_keys=KEYS, max_episode_steps=args.episode_steps)] * args.envs,
        autoreset_mode=gym.vector.AutoresetMode.SAME_STEP,
    )
    ids = np.arange(args.envs)
    clocks: NDArray[np.int64] = envs.reset()[0]["blstats"][:, NLE_BL_TIME]
    steps = turns = 0

    def play() -> tuple[int, int]:
        nonlocal clocks, steps, turns
        before, clocks = clocks, envs.step(random_policy(None, ids))[0]["blstats"][:, NLE_BL_TIME]
        steps, turns = steps + args.envs, turns + int((clocks - before).clip(0).sum())
        return steps, turns

    return play


def stepping(args: argparse.Namespace, keep: bool) -> Contender:
    envs, ids = make_envs(args), np.arange(args.envs)
    obs = envs.reset(seed=0)[0]

    def play() -> tuple[int, int]:
        nonlocal obs
        storage = nlewrap.allocate(KEYS if keep else (), (args.envs, args.steps))
        for t in range(args.steps):
            for key, array in storage.items():
                array[:, t] = obs[key]
            obs = envs.step(random_policy(obs, ids))[0]
        return envs.throughput.steps, envs.throughput.turns

    return play


def collecting(args: argparse.Namespace, call: Callable[[nlewrap.Collector], object]) -> Contender:
    collector = nlewrap.Collector(make_envs(args), random_policy, seed=0)

    def play() -> tuple[int, int]:
        call(collector)
        return collector.throughput.steps, collector.throughput.turns

    return play


def play_for(play: Contender, seconds: float, _: int) -> Sample:
    """A workload that plays for a time, whatever number of steps is asked for."""
    first_steps, first_turns = play()
    start = time.perf_counter()
    while True:
        steps, turns = play()
        if (elapsed := time.perf_counter() - start) >= seconds:
            return Sample(steps - first_steps, turns - first_turns, elapsed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--envs", type=int, default=64, help="games")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)), help="threads for the games")
    parser.add_argument("--steps", type=int, default=128, help="steps in a rollout's row")
    parser.add_argument("--episodes", type=int, default=256, help="episodes in a call")
    parser.add_argument("--episode-steps", type=int, default=500, help="an episode's step limit")
    parser.add_argument("--sleep", type=float, default=0.05, help="seconds that reward_fn sleeps")
    parser.add_argument("--seconds", type=float, default=2.0, help="the least time for one round of one contender")
    parser.add_argument("--rounds", type=int, default=7, help="rounds")
    args = parser.parse_args()
    if min(vars(args).values()) <= 0:
        parser.error("every argument must be above 0")

    nle, plain = "NLE, SyncVectorEnv.step", "envs.step, keeping nothing"
    whole, slow = f"episodes({args.episodes})", f"the same, reward_fn sleeping {args.sleep * 1000:g} ms"
    contenders = {
        nle: nle_stepping(args),
        plain: stepping(args, keep=False),
        "envs.step, copying frames to a rollout": stepping(args, keep=True),
        f"collect({args.steps})": collecting(args, lambda c: c.collect(args.steps)),
        f"collect({args.steps}, preempt_at=0.75)": collecting(args, lambda c: c.collect(args.steps, 0.75)),
        whole: collecting(args, lambda c: c.episodes(args.episodes)),
        slow: collecting(args, lambda c: c.episodes(args.episodes, lambda episode: time.sleep(args.sleep))),
    }
    workloads = [functools.partial(play_for, play, args.seconds) for play in contenders.values()]
    samples = dict(zip(contenders, interleave(workloads, 0, args.rounds), strict=True))

    print(f"NetHackScore, {args.envs} games, {args.threads} threads, episodes of up to {args.episode_steps} steps")
    print(f"Keys: {', '.join(KEYS)}\n")
    print("| | Steps/s | Turns/s | Ratio to NLE | Ratio to envs.step |\n|---|--:|--:|--:|--:|")
    for name, own in samples.items():
        steps = statistics.median(one.steps / one.seconds for one in own)
        turns = statistics.median(one.turns / one.seconds for one in own)
        to_nle, to_plain = (speedup(own, samples[baseline])["median"] for baseline in (nle, plain))
        print(f"| {name} | {steps:,.0f} | {turns:,.0f} | {to_nle:.1f}x | {to_plain:.2f}x |")
    kept = speedup(samples[slow], samples[whole])["median"]
    print(f"\nWith the slow reward_fn, collection keeps {kept:.0%} of its speed (target: 80%).")


if __name__ == "__main__":
    main()
