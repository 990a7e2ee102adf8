"""Time the collector on two Ray actors beside two local processes, and new weights for 100,000 starts.

The local processes each run a `Collector` and keep their rollouts to themselves. Ray's start-up probes cloud metadata
addresses, so this runs itself in a network namespace that has only loopback. Run `python benchmarks/ray_collector.py`.
"""

import argparse
import multiprocessing
import os
import statistics
import sys
import time
import timeit
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

import nlewrap

sys.path.append(str(Path(__file__).parents[1] / "tests" / "integrations"))
import loopback

ENV_ID, WORKERS = "nlewrap/NetHackScore-v0", 2


class RandomPolicy:
    def __init__(self) -> None:
        self.generator: Any = None

    def __call__(self, obs: Any, env_ids: Any) -> Any:
        self.generator = self.generator or np.random.default_rng(env_ids)
        return self.generator.integers(23, size=len(env_ids))


def rate(collector: Any, args: argparse.Namespace) -> float:
    collector.collect(args.steps)
    steps, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < args.seconds:
        steps += collector.collect(args.steps).lengths.sum()
    return steps / elapsed


def local_rate(args: argparse.Namespace, worker: int, barrier: Any) -> float:
    envs = gym.make_vec(ENV_ID, args.envs, num_threads=1, observation_keys=args.keys)
    collector = nlewrap.Collector(envs, RandomPolicy(), worker * args.envs)
    barrier.wait()
    return rate(collector, args)


def time_collectors(args: argparse.Namespace) -> None:
    import ray

    from nlewrap.integrations.ray import Collector

    ray.init(address="local", num_cpus=WORKERS, include_dashboard=False)
    context, rounds = multiprocessing.get_context("spawn"), []
    arguments = {"num_actors": WORKERS, "envs_per_actor": args.envs, "observation_keys": args.keys}
    on_ray = Collector(ENV_ID, RandomPolicy(), 0, **arguments)
    with on_ray, context.Manager() as manager, context.Pool(WORKERS) as pool:
        for _ in range(args.rounds):
            barrier = manager.Barrier(WORKERS)
            local = sum(pool.starmap(local_rate, [(args, worker, barrier) for worker in range(WORKERS)], 1))
            on_ray.reset(0)
            rounds.append((local, rate(on_ray, args)))
    print(f"NetHackScore, {WORKERS} x {args.envs} games, collect({args.steps}), keys: {', '.join(args.keys)}")
    print(f"Two local processes: {statistics.median(local for local, _ in rounds):,.0f} steps/s")
    print(f"Two Ray actors: {statistics.median(remote for _, remote in rounds):,.0f} steps/s")
    print(f"Ratio: {statistics.median(remote / local for local, remote in rounds):.2f} (target: 0.8)")


def time_weights() -> None:
    envs: Any = gym.make_vec(ENV_ID, 256, observation_keys=("blstats",))
    envs.set_starts([nlewrap.Seeds(seed, seed) for seed in range(100_000)])
    weights = np.random.default_rng(0).random(100_000)
    seconds = statistics.median(timeit.repeat(lambda: envs.set_start_weights(weights), number=1, repeat=101))
    print(f"New weights for 100,000 starts, in 256 envs: {seconds * 1000:.2f} ms (target: under 1)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--envs", type=int, default=64, help="games in each actor or process")
    parser.add_argument("--steps", type=int, default=128, help="steps in a rollout's row")
    parser.add_argument("--keys", nargs="+", default=["glyphs", "blstats", "message"], help="observation keys")
    parser.add_argument("--seconds", type=float, default=3.0, help="the least time for one round of one contender")
    parser.add_argument("--rounds", type=int, default=5, help="rounds")
    parser.add_argument("--only-weights", action="store_true", help="needs no Ray")
    args = parser.parse_args()
    if not args.only_weights and not loopback.is_isolated():
        os.execvp(loopback.UNSHARE[0], loopback.isolated(sys.executable, *sys.argv))
    time_weights()
    if not args.only_weights:
        time_collectors(args)


if __name__ == "__main__":
    main()
