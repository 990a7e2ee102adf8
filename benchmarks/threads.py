"""What more cores would give: `python benchmarks/threads.py`. It takes about a minute, on two cores.

It records the time of every step of 64 random games, and what a call and a move between threads cost. Then it plays
those times through a model of the pool, with the thresholds that native/pool/worker.c has. The model leaves out
memory bandwidth, shared cores and waking threads from sleep, so its figures are upper bounds. The agent takes no time.
"""

import argparse
import heapq
import itertools
import re
import statistics
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from speed import SCORE, SMALL, internals, table

from nlewrap.cli._workloads import ManyEnvs, machine

RECORDED_GAMES = 64
ENV_ID = f"nlewrap/{SCORE}-v0"


class Costs(NamedTuple):
    """All in µs."""

    steps: np.ndarray  # a row for each game
    is_reset: np.ndarray  # likewise
    move: float
    lockstep_call: float
    async_call: float  # a `recv` and a `send`
    row: float  # what each game adds to either, with its share of the infos of endings


class Policy(NamedTuple):
    long_queue: int
    stuck: float


def real_policy() -> Policy:
    source = (Path(__file__).parents[1] / "native/pool/worker.c").read_text(encoding="utf-8")
    (long_queue,), (stuck,) = re.findall(r"LONG_QUEUE = (\d+)", source), re.findall(r"e STUCK_SECONDS (\S+)", source)
    return Policy(int(long_queue), 1e6 * float(stuck))


def cpu_time(action: Callable[..., object], *arguments: object) -> float:
    start = time.thread_time_ns()
    action(*arguments)
    return (time.thread_time_ns() - start) / 1e3


def cost_of_exchange(batch_size: int, step: float, calls: int) -> float:
    """The caller's mean time in a `recv` and a `send`. It stays awake between them, as one with many threads does."""
    with closing(gym.make_vec(ENV_ID, 64, num_threads=1, batch_size=batch_size, observation_keys=SMALL)) as made:
        envs: Any = made
        envs.async_reset(seed=0)
        times = []
        for actions in np.random.default_rng(0).integers(envs.single_action_space.n, size=(calls, batch_size)):
            ready = time.perf_counter() + 2e-6 * step * batch_size
            while time.perf_counter() < ready:
                pass
            times.append(cpu_time(lambda given: envs.send(given, envs.recv()[4]["env_id"]), actions))
    return statistics.mean(times[calls // 10 :])


def record(steps: int) -> Costs:
    """The games take turns, so that each finds the caches as it would in a batch."""
    envs = [gym.make(ENV_ID, observation_keys=SMALL).unwrapped for _ in range(RECORDED_GAMES)]
    actions = np.random.default_rng(0).integers(envs[0].action_space.n, size=(steps, RECORDED_GAMES)).tolist()
    times, over = np.zeros((RECORDED_GAMES, steps)), [False] * RECORDED_GAMES
    is_reset = np.zeros(times.shape, bool)
    for seed, env in enumerate(envs):
        env.reset(seed=seed)

    def play(game: int, action: int) -> None:
        over[game] = envs[game].reset() is None if over[game] else any(envs[game].step(action)[2:4])

    for step, game in itertools.product(range(steps), range(RECORDED_GAMES)):
        is_reset[game, step] = over[game]
        times[game, step] = cpu_time(play, game, actions[step][game])
    moves = [cpu_time(internals.move_to_lane, env, lane) for lane in (1, 0, 1, 0) for env in envs]

    with closing(ManyEnvs(SCORE, RECORDED_GAMES, num_threads=1, observation_keys=SMALL)) as many:
        in_a_batch = cpu_time(many.steps, steps * RECORDED_GAMES) / steps / RECORDED_GAMES
    # A single env's step has more around it than one in a batch has.
    times = np.maximum(times - (times.mean() - in_a_batch), 1)
    small, large = (cost_of_exchange(size, times.mean(), 100 * steps // 34) for size in (2, 34))
    with closing(gym.make_vec(ENV_ID, 1, observation_keys=SMALL)) as one:
        one.reset(seed=0)
        nothing = np.zeros(1, np.int64)  # the first action passes no turn
        call = statistics.median(cpu_time(one.step, nothing) for _ in range(500))
    return Costs(times, is_reset, statistics.median(moves), call, small, max(large - small, 0) / 32)


class Model:
    """A game belongs to the queue of the thread that ran it last. An idle thread takes from the longest other queue if
    that is long, or from one that it has watched stand still."""

    def __init__(self, costs: Costs, policy: Policy, games: int, threads: int) -> None:
        self.costs, self.policy = costs, policy
        self.times, self.is_reset = costs.steps.ravel().tolist(), costs.is_reset.ravel().tolist()
        self.positions = np.random.default_rng(0).integers(costs.steps.size, size=games).tolist()
        self.owners = [game * threads // games for game in range(games)]
        self.queues: list[deque[int]] = [deque() for _ in range(threads)]
        self.last_taken = [0.0] * threads
        self.idle_since = dict.fromkeys(range(threads), 0.0)
        self.running: list[tuple[float, int, int]] = []  # a heap of end, thread and game
        self.finished: deque[int] = deque()
        self.now = self.work = 0.0

    def start(self, thread: int, queue: int) -> None:
        game = self.queues[queue].popleft()
        cost = self.times[self.positions[game]]
        self.positions[game] = (self.positions[game] + 1) % len(self.times)
        self.work += cost
        heapq.heappush(self.running, (self.now + cost + self.costs.move * (queue != thread), thread, game))
        self.owners[game], self.last_taken[queue] = thread, self.now
        del self.idle_since[thread]

    def find_work(self) -> float:
        """Returns when a queue will next count as stuck."""
        for thread in [thread for thread in self.idle_since if self.queues[thread]]:
            self.start(thread, thread)
        for thread, since in list(self.idle_since.items()):
            waiting = [queue for queue, jobs in enumerate(self.queues) if jobs]
            if not waiting:
                break
            victim = max(waiting, key=lambda queue: len(self.queues[queue]))
            if len(self.queues[victim]) < self.policy.long_queue:
                victim = min(waiting, key=self.last_taken.__getitem__)
                if (due := max(since, self.last_taken[victim]) + self.policy.stuck) > self.now:
                    return due
                stood_since = self.last_taken[victim]
                self.start(thread, victim)
                self.last_taken[victim] = stood_since  # its own thread is still stuck
            else:
                self.start(thread, victim)
        return float("inf")

    def run_until(self, moment: float, wanted: int) -> None:
        """Until that moment has come and that many games have finished."""
        while self.now < moment or len(self.finished) < wanted:
            stuck = self.find_work()
            next_end = self.running[0][0] if self.running else float("inf")
            self.now = min(stuck, next_end, moment if self.now < moment else float("inf"))
            if self.now == next_end:
                _, thread, game = heapq.heappop(self.running)
                self.finished.append(game)
                self.idle_since[thread] = self.now

    def speedup(self, batch: int, steps: int) -> float:
        """Against one thread in lockstep. With a smaller batch than all, the caller has a core of its own."""
        games, costs = len(self.owners), self.costs
        lockstep_call = costs.lockstep_call + costs.row * games
        call = lockstep_call if batch == games else costs.async_call + costs.row * batch
        received = list(range(games))
        for _ in range(max(steps // batch, 20)):
            if batch == games:  # the pool does these first
                received.sort(key=lambda game: not self.is_reset[self.positions[game]])
            for game in received:
                if not self.queues[self.owners[game]]:
                    self.last_taken[self.owners[game]] = self.now
                self.queues[self.owners[game]].append(game)
            self.run_until(self.now, batch)
            received = [self.finished.popleft() for _ in range(batch)]
            self.run_until(self.now + call, 0)
        return self.work * (1 + lockstep_call / games / costs.steps.mean()) / self.now


def predictions(costs: Costs, threads: int, steps: int) -> Iterator[list[str]]:
    for games in (threads * each for each in (4, 16, 32, 64)):
        speedups = (
            Model(costs, real_policy(), games, threads).speedup(games // part, max(steps, 10 * games))
            for part in (1, 2, 4)
        )
        yield [f"{games:,}", *(f"{speedup:.1f}x" for speedup in speedups)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, nargs="+", default=[2, 16, 64])
    parser.add_argument("--steps", type=int, default=3000, help="how many to record of each game")
    options = parser.parse_args()
    costs = record(options.steps)
    median, rare = np.percentile(costs.steps, [50, 99])
    print(f"{machine()}\nA step takes {costs.steps.mean():.1f} µs: the median {median:.1f}, and 1 in 100 {rare:.0f}.")
    print(f"A move takes {costs.move:.0f} µs, a lockstep call {costs.lockstep_call:.0f},", end=" ")
    print(f"and `recv` with `send` {costs.async_call:.0f} and {costs.row:.2f} for each game.")
    print(f"So a step takes {costs.steps.mean() / costs.row:.0f}x what it costs the caller.")
    for threads in options.threads:
        header = ["Games", "In lockstep", "`batch_size` of half", "Of a quarter"]
        table(f"{threads} threads against one, predicted", header, predictions(costs, threads, 10 * options.steps))


if __name__ == "__main__":
    main()
