"""Time each training library's own collection loop with a trivial policy, on nlewrap and on NLE.

Needs the library and `nle`. Run `python benchmarks/trainers.py sb3 torchrl tianshou`, or with `rllib`.

NLE runs in the library's in-process vector env, so nlewrap on one thread is the like-for-like row. NLE is spared
the copy of its reused arrays that correct data would need. Ratios are to its fastest row.
"""

import argparse
import functools
import importlib.metadata
import logging
import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gymnasium as gym
import nle.env.tasks
import numpy as np
import torch

from nlewrap.nethack import NLE_BL_TIME

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "integrations"))
import loopback

ENV_ID = "nlewrap/NetHackScore-v0"
ROUNDS = 4
ROLLOUT = 32  # steps of each game in one call of the library

# A call that collects one rollout, and an object that counts `steps` and `turns`.
Run = tuple[Callable[[], object], Any]


@dataclass
class Tally:
    steps: int = 0
    turns: int = 0


class CountedNLE(gym.Wrapper):
    def __init__(self, keys: tuple[str, ...], tally: Tally) -> None:
        super().__init__(nle.env.tasks.NetHackScore(observation_keys=keys, render_mode=None))
        self.tally = tally

    def reset(self, **kwargs: Any) -> Any:
        obs, info = self.env.reset(**kwargs)
        self.turn = int(obs["blstats"][NLE_BL_TIME])
        return obs, info

    def step(self, action: Any) -> Any:
        result = self.env.step(action)
        turn = max(self.turn, int(result[0]["blstats"][NLE_BL_TIME]))  # the last frame is zeros
        self.tally.steps += 1
        self.tally.turns += turn - self.turn
        self.turn = turn
        return result


def on_nle(keys: tuple[str, ...], start: Callable[[Callable[[], gym.Env]], Callable[[], object]]) -> Run:
    tally = Tally()
    return start(lambda: CountedNLE(keys, tally)), tally


def sb3(games: int, keys: tuple[str, ...], threads: list[int]) -> dict[str, Run]:
    """PPO's `collect_rollouts`, with a policy that ignores what it sees."""
    from stable_baselines3 import PPO
    from stable_baselines3.common import env_util
    from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

    from nlewrap.integrations.sb3 import make_vec_env

    class Blind(BaseFeaturesExtractor):
        def __init__(self, space: gym.Space) -> None:
            super().__init__(space, 1)

        def forward(self, obs: dict[str, torch.Tensor]) -> torch.Tensor:
            return torch.zeros(len(obs["blstats"]), 1)

    def start(envs: Any) -> Callable[[], object]:
        policy = {"features_extractor_class": Blind, "net_arch": []}
        model = PPO("MultiInputPolicy", envs, n_steps=ROLLOUT, policy_kwargs=policy, seed=0, device="cpu")
        _, callback = model._setup_learn(0)
        return lambda: model.collect_rollouts(model.env, callback, model.rollout_buffer, ROLLOUT)

    runs = {"NLE, DummyVecEnv": on_nle(keys, lambda make: start(env_util.make_vec_env(make, games)))}
    for count in threads:
        envs = make_vec_env(ENV_ID, games, observation_keys=keys, num_threads=count)
        runs[ours(count)] = start(envs), envs.vector_env.throughput
    return runs


def torchrl(games: int, keys: tuple[str, ...], threads: list[int]) -> dict[str, Run]:
    """`Collector`, with its random policy."""
    from torchrl.collectors import Collector
    from torchrl.envs import GymWrapper, SerialEnv

    from nlewrap.integrations.torchrl import NetHackEnv

    def start(env: Any) -> Callable[[], object]:
        env.set_seed(0)
        return functools.partial(next, iter(Collector(env, frames_per_batch=games * ROLLOUT)))

    wrap = functools.partial(GymWrapper, categorical_action_encoding=True)
    same_step = functools.partial(gym.vector.SyncVectorEnv, autoreset_mode=gym.vector.AutoresetMode.SAME_STEP)
    runs = {
        "NLE, SerialEnv": on_nle(keys, lambda make: start(SerialEnv(games, lambda: wrap(make())))),
        "NLE, GymWrapper(SyncVectorEnv)": on_nle(keys, lambda make: start(wrap(same_step([make] * games)))),
    }
    for count in threads:
        env = NetHackEnv(ENV_ID, games, observation_keys=keys, num_threads=count)
        runs[ours(count)] = start(env), env.vector_env.throughput
    return runs


def tianshou(games: int, keys: tuple[str, ...], threads: list[int]) -> dict[str, Run]:
    """`Collector` into a `VectorReplayBuffer`, with a policy that draws a batch of random actions."""
    from tianshou.algorithm.algorithm_base import Policy
    from tianshou.data import Batch, Collector, VectorReplayBuffer
    from tianshou.env import DummyVectorEnv

    from nlewrap.integrations.tianshou import NetHackVectorEnv

    rng = np.random.default_rng(0)

    class Random(Policy):
        def forward(self, batch: Batch, state: Any = None) -> Batch:
            return Batch(act=rng.integers(self.action_space.n, size=len(batch.obs)))

    def start(envs: Any) -> Callable[[], object]:
        envs.seed(0)
        buffer = VectorReplayBuffer(games * 256, games)
        collector = Collector(Random(action_space=envs.action_space[0]), envs, buffer)
        collector.reset()
        return lambda: collector.collect(n_step=games * ROLLOUT)

    runs = {"NLE, DummyVectorEnv": on_nle(keys, lambda make: start(DummyVectorEnv([make] * games)))}
    for count in threads:
        envs = NetHackVectorEnv(ENV_ID, games, observation_keys=keys, num_threads=count)
        runs[ours(count)] = start(envs), envs.vector_env.throughput
    return runs


def rllib(games: int, keys: tuple[str, ...], threads: list[int]) -> dict[str, Run]:
    """One env runner's `sample`, with a module that draws a batch of random actions."""
    from ray.rllib.algorithms.ppo import PPOConfig
    from ray.rllib.core.rl_module import RLModuleSpec
    from ray.rllib.core.rl_module.torch import TorchRLModule
    from ray.rllib.env.single_agent_env_runner import SingleAgentEnvRunner

    from nlewrap.integrations.rllib import configure

    class Random(TorchRLModule):
        def _forward(self, batch: dict[str, Any], **kwargs: Any) -> dict[str, Any]:
            return {"actions": torch.randint(self.action_space.n, [len(batch["obs"]["blstats"])])}

    def runner_for(config: Any) -> Any:
        return SingleAgentEnvRunner(config=config.rl_module(rl_module_spec=RLModuleSpec(Random)).debugging(seed=0))

    def start(runner: Any) -> Callable[[], object]:
        return lambda: runner.sample(num_timesteps=games * ROLLOUT)

    def start_nle(make: Callable[[], gym.Env]) -> Callable[[], object]:
        gym.register("CountedNLE-v0", make, disable_env_checker=True, order_enforce=False)
        return start(runner_for(PPOConfig().environment("CountedNLE-v0").env_runners(num_envs_per_env_runner=games)))

    runs = {"NLE, SyncVectorEnv": on_nle(keys, start_nle)}
    for count in threads:
        runner = runner_for(configure(PPOConfig(), ENV_ID, games, observation_keys=keys, num_threads=count))
        runs[ours(count)] = start(runner), runner.env.unwrapped.throughput
    return runs


LIBRARIES = {
    "sb3": (sb3, "stable-baselines3"),
    "torchrl": (torchrl, "torchrl"),
    "tianshou": (tianshou, "tianshou"),
    "rllib": (rllib, "ray"),
}


def ours(threads: int) -> str:
    return f"nlewrap, {threads} thread{'s' * (threads > 1)}"


def measure(runs: dict[str, Run], seconds: float) -> dict[str, Any]:
    """Steps and turns per second. The runs take turns, so that a slow spell falls on all of them."""
    for collect, _ in runs.values():
        collect()
    totals = {name: np.zeros(3) for name in runs}
    for _ in range(ROUNDS):
        for name, (collect, tally) in runs.items():
            start = time.perf_counter()
            totals[name] -= tally.steps, tally.turns, start
            collect()
            while time.perf_counter() - start < seconds / ROUNDS:
                collect()
            totals[name] += tally.steps, tally.turns, time.perf_counter()
    return {name: total[:2] / total[2] for name, total in totals.items()}


def report(library: str, args: argparse.Namespace) -> None:
    make_runs, package = LIBRARIES[library]
    torch.manual_seed(0)
    rates = measure(make_runs(args.games, tuple(args.keys), args.threads), args.seconds)
    baseline = max((rate for name, rate in rates.items() if name.startswith("NLE")), key=lambda rate: rate[0])
    print(f"\n{library} {importlib.metadata.version(package)}, {args.games} games, keys: {', '.join(args.keys)}\n")
    print("| Env | Steps/s | Turns/s | Steps, to NLE | Turns, to NLE |\n|---|--:|--:|--:|--:|")
    for name, rate in rates.items():
        ratios = rate / baseline
        print(f"| {name} | {rate[0]:,.0f} | {rate[1]:,.0f} | {ratios[0]:.1f}x | {ratios[1]:.1f}x |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("libraries", nargs="+", choices=LIBRARIES)
    parser.add_argument("--games", type=int, default=64)
    parser.add_argument("--seconds", type=float, default=8.0, help="for each row")
    parser.add_argument("--keys", nargs="+", default=["glyphs", "blstats"])
    parser.add_argument("--threads", type=int, nargs="+", default=sorted({1, len(os.sched_getaffinity(0))}))
    args = parser.parse_args()
    if "blstats" not in args.keys:
        parser.error("--keys must have blstats, which counts NLE's turns")

    if "rllib" in args.libraries and not loopback.is_isolated():
        if reason := loopback.why_unavailable():
            print(f"skipping rllib: {reason}")
            args.libraries = [library for library in args.libraries if library != "rllib"]
        else:
            sys.exit(subprocess.call(loopback.isolated(sys.executable, *sys.argv)))
    logging.disable(logging.WARNING)  # the libraries' notices would land among the tables
    torch.set_num_threads(1)  # its idle threads would spin on the games' cores
    for library in args.libraries:
        report(library, args)


if __name__ == "__main__":
    main()
