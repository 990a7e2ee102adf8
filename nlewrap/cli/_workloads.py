"""Random play, timed, on nlewrap and on NLE. `nlewrap bench` and the scripts in benchmarks/ share these."""

from __future__ import annotations

import importlib
import os
import platform
import statistics
import time
import warnings
from collections.abc import Callable, Sequence
from importlib import metadata
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

import nlewrap
from nlewrap._gamedata.constants import NLE_BL_TIME
from nlewrap._registration import IDS
from nlewrap.commands import sample
from nlewrap.throughput import ThroughputMeter

# Untyped, because what they return here has more than Gymnasium's base classes do.
_make: Any = gym.make
_make_vec: Any = gym.make_vec


class Sample(NamedTuple):
    steps: int
    turns: int
    seconds: float
    keys: int = 0  # that commands pressed


# Plays about that many more steps, carrying on from the last call.
Workload = Callable[[int], Sample]


def has_nle(package: str = "nle") -> bool:
    """Imports NLE, or MiniHack, if it is installed, which gives it the bare ids."""
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*Overriding environment")
            warnings.filterwarnings("ignore", ".*pkg_resources")
            importlib.import_module(package)
    except ImportError:
        return False
    return True


def machine() -> str:
    with open("/proc/cpuinfo", encoding="utf-8") as lines:
        names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in ("gymnasium", "numpy"))
    cores = len(os.sched_getaffinity(0))
    return f"{names[0] if names else platform.machine()}, {cores} cores, Python {platform.python_version()}, {versions}"


def _id_of(task: str) -> str:
    return task if task in IDS else f"{task}-v0"


class _RandomPlay:
    """An env or a vector env, and the actions for it."""

    def __init__(self, env: Any, seed: int) -> None:
        self._env, self._actions = env, np.random.default_rng(seed)

    def _batches(self, steps: int, batch_size: int) -> Any:
        return self._actions.integers(self._env.single_action_space.n, size=(max(steps // batch_size, 1), batch_size))

    def close(self) -> None:
        self._env.close()


class OneEnv(_RandomPlay):
    """One env from `gym.make`. Ours and NLE's get the same seeds, clock and actions."""

    def __init__(self, task: str, nle: bool = False, registered: bool = False, seed: int = 0, **arguments: Any) -> None:
        super().__init__(_make(_id_of(task) if nle else f"nlewrap/{_id_of(task)}", **arguments), seed)
        self._inner = self._env.unwrapped
        self._nle = nle
        self._next_seed = seed << 32
        self._turn = 1
        if registered:
            self._env.reset(options={"buffers": nlewrap.allocate(self._inner.observation_space.keys())})
        self._reset()

    def _reset(self) -> None:
        self._next_seed += 1
        if self._nle:  # through the class, since NLE's Challenge replaces the method with one that refuses
            type(self._inner.nethack).set_initial_seeds(self._inner.nethack, self._next_seed, self._next_seed)
            self._env.reset()
        else:
            self._env.reset(options={"seeds": nlewrap.Seeds(self._next_seed, self._next_seed, clock=int(time.time()))})

    def steps(self, count: int) -> Sample:
        actions = self._actions.integers(len(self._inner.actions), size=count).tolist()
        step, inner, nle = self._env.step, self._inner, self._nle
        turn, turns = self._turn, -self._turn
        start = time.perf_counter()
        for action in actions:
            _, _, terminated, truncated, info = step(action)
            # NLE's last frame is empty.
            turn = (inner.last_observation[inner._blstats_index][NLE_BL_TIME] or turn) if nle else info["turns"]
            if terminated or truncated:
                turns += turn - 1
                turn = 1
                self._reset()
        self._turn = turn
        return Sample(count, int(turns + turn), time.perf_counter() - start)

    def resets(self, count: int) -> Sample:
        start = time.perf_counter()
        for _ in range(count):
            self._reset()
        self._turn = 1
        return Sample(count, 0, time.perf_counter() - start)


class ManyEnvs(_RandomPlay):
    """Our vector env, in lockstep or with a `batch_size`."""

    def __init__(self, task: str, count: int, seed: int = 0, **arguments: Any) -> None:
        super().__init__(_make_vec(f"nlewrap/{_id_of(task)}", count, **arguments), seed)
        self._in_lockstep = self._env.batch_size == count
        self.threads: int = self._env.num_threads
        self._env.reset(seed=seed)
        if not self._in_lockstep:
            self._env.send(np.zeros(count, int))

    def steps(self, count: int) -> Sample:
        envs, meter = self._env, self._env.throughput
        batches = self._batches(count, envs.batch_size)
        meter.reset()
        meter.start()
        for actions in batches:
            if self._in_lockstep:
                envs.step(actions)
            else:
                envs.send(actions, envs.recv()[4]["env_id"])
        return Sample(meter.steps, meter.turns, meter.elapsed)


class RandomCommands(_RandomPlay):
    """Our env, or with a `count` our vector env, under allowed commands.

    Drawing them is not timed, unless other envs play meanwhile.
    """

    def __init__(self, task: str, count: int | None = None, seed: int = 0, **arguments: Any) -> None:
        env_id = f"nlewrap/{_id_of(task)}"
        super().__init__(_make(env_id, **arguments) if count is None else _make_vec(env_id, count, **arguments), seed)
        self._obs, self._ids = self._env.reset(seed=seed)[0], None
        self.threads: int = 1 if count is None else self._env.num_threads
        self._is_single, self._is_async = count is None, count is not None and self._env.batch_size < count

    def _play(self, commands: Any) -> Any:
        if self._is_async:
            self._env.send(commands, self._ids)
            self._obs, *_, info = self._env.recv()
            self._ids = info["env_id"]
            return info
        self._obs, _, terminated, truncated, info = self._env.step(commands)
        if self._is_single and (terminated or truncated):
            self._obs, _ = self._env.reset()
        return info

    def steps(self, count: int) -> Sample:
        steps, turns, keys, seconds = 0, 0, 0, 0.0
        while steps < count:
            before = time.perf_counter()
            commands = sample(self._obs, self._actions)
            start = before if self._is_async else time.perf_counter()
            info = self._play(commands)
            seconds += time.perf_counter() - start
            steps += int(np.count_nonzero(info["keys_pressed"]))  # an autoreset presses none
            turns, keys = turns + np.sum(info["turns_taken"]), keys + np.sum(info["keys_pressed"])
        return Sample(steps, int(turns), seconds, int(keys))


class ManyNleEnvs(_RandomPlay):
    """NLE in one of Gymnasium's vector envs, "sync" or "async". Turns are counted only with blstats."""

    def __init__(self, task: str, count: int, mode: str = "sync", seed: int = 0, **arguments: Any) -> None:
        super().__init__(_make_vec(_id_of(task), count, vectorization_mode=mode, **arguments), seed)
        self._env.reset()
        self._turns = np.ones(count, int)
        self._resetting = np.zeros(count, bool)

    def steps(self, count: int) -> Sample:
        batches, meter = self._batches(count, self._env.num_envs), ThroughputMeter()
        meter.start()
        for actions in batches:
            obs, _, terminated, truncated, _ = self._env.step(actions)
            turns = obs["blstats"][:, NLE_BL_TIME] if "blstats" in obs else self._turns
            passed = np.maximum(turns - self._turns, 0)[~self._resetting]
            meter.update(len(passed), int(passed.sum()))
            self._turns, self._resetting = turns, terminated | truncated
        return Sample(meter.steps, meter.turns, meter.elapsed)


def interleave(
    workloads: Sequence[Workload], steps: int, rounds: int, on_sample: Callable[[], object] = lambda: None
) -> list[list[Sample]]:
    """Runs the workloads in turn, so that a noisy machine affects them alike. Returns each one's samples."""
    samples: list[list[Sample]] = [[] for _ in workloads]
    for _ in range(rounds):
        for workload, own in zip(workloads, samples, strict=True):
            own.append(workload(steps))
            on_sample()
    return samples


def rates(samples: Sequence[Sample]) -> dict[str, float]:
    steps, turns, seconds, keys = map(sum, zip(*samples, strict=True))
    figures = {"steps": steps, "steps_per_second": steps / seconds, "turns_per_second": turns / seconds}
    return figures | ({"decisions_per_second": steps / seconds, "keys_per_second": keys / seconds} if keys else {})


def speedup(ours: Sequence[Sample], theirs: Sequence[Sample]) -> dict[str, float]:
    """The ratio of steps per second in each pair of samples."""
    ratios = [a.steps / a.seconds * b.seconds / max(b.steps, 1) for a, b in zip(ours, theirs, strict=True)]
    return {"median": statistics.median(ratios), "lowest": min(ratios), "highest": max(ratios)}
