"""Rollouts and whole episodes from a vector env."""

from __future__ import annotations

import math
import numbers
import os
import warnings
from collections.abc import Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from nlewrap._checks import integer
from nlewrap.errors import EngineWarning
from nlewrap.rollouts._player import Ids, Player, Policy
from nlewrap.rollouts._rewards import RewardFn, RewardJobs
from nlewrap.rollouts._storage import Sheet, Trajectory, joined, make_episode, make_rollout, step_count
from nlewrap.rollouts.results import Episode, Rollout
from nlewrap.throughput import ThroughputMeter
from nlewrap.vector import NetHackVectorEnv

__all__ = ["Collector"]

# `episodes` plays into a small sheet, and copies each line out when it is full.
_EPISODE_SHEET_WIDTH, _EPISODE_SHEET_BYTES = 128, 64 << 20


class Collector:
    """Plays a policy in a vector env, and returns rollouts or whole episodes. No step is lost or returned twice.

    It resets the envs, and env `i` then plays as the single env with seed `seed + i`. If a call fails or is
    interrupted, a later one returns the steps that it had played.

    Args:
        envs: An nlewrap vector env with no wrappers, in any autoreset mode.
        policy: `policy(obs, env_ids)` gives an action for each env in `env_ids`. `obs` is a dict of new arrays
            with a row for each. It may not call `envs`.
        seed: As for `envs.reset`.
        executor: Runs each `reward_fn`, and is never shut down here. By default, up to `max_pending` threads do.
        max_pending: The most episodes that the executor is given at a time.

    Attributes:
        policy: It may be replaced between calls.
        throughput: Counts the steps, game turns and episodes played.
    """

    def __init__(
        self,
        envs: gym.vector.VectorEnv[Any, Any, Any],
        policy: Policy,
        seed: int | Sequence[int | None] | None = 0,
        *,
        executor: Executor | None = None,
        max_pending: int = 256,
    ) -> None:
        if not isinstance(envs, NetHackVectorEnv):
            if isinstance(getattr(envs, "unwrapped", None), NetHackVectorEnv):
                raise TypeError(
                    f"a Collector steps the games directly, which would bypass the wrapper {type(envs).__name__}: "
                    "pass envs.unwrapped, and do the wrapper's work in the policy or on the results"
                )
            raise TypeError(f"envs must be nlewrap's own vector env, from gym.make_vec, not {type(envs).__name__}")
        if not callable(policy):
            raise TypeError(f"policy must be callable, not {policy!r}")
        self._max_pending = integer("max_pending", max_pending, 1)
        # The threads start only as they are needed, and end with the collector.
        self._executor = _checked_executor(executor, ThreadPoolExecutor(self._max_pending, "nlewrap-rewards"))
        self._envs = envs
        self._batch_size = envs.batch_size if envs.batch_size < envs.num_envs else None
        self.policy = policy
        self.throughput = ThroughputMeter()
        self.reset(seed)
        self._frame_bytes = sum(array[0].nbytes for array in self._player.frames.values())

    def reset(self, seed: int | Sequence[int | None] | None = None) -> None:
        """Resets the envs and drops the steps not yet returned. Episodes are numbered from 0 again."""
        self._player = Player(self._envs, seed, self.throughput)

    @property
    def traj_ids(self) -> NDArray[np.int64]:
        """The id of each env's current episode. A policy with memory can tell from it when to forget."""
        return self._player.traj_ids.copy()

    def collect(self, steps: int, preempt_at: float | None = None) -> Rollout:
        """Returns the next `steps` steps of every env.

        With `preempt_at`, a share above 0 and at most 1, envs run at their own pace and the call stops once that
        share has full rows. The other rows are padded, and those envs go on from there in the next call.
        """
        player, count = self._player, self._envs.num_envs
        width = integer("steps", steps, 1)
        needed = count if preempt_at is None else _share_of(count, preempt_at)
        _check_fits_in_memory(count * width * self._frame_bytes)
        batch_size = self._batch_size or (None if needed == count else count)
        reserved = np.zeros(count, np.int64)
        for trajectory, runs in player.backlog.items():
            reserved[trajectory.env_id] += step_count(runs)
        sheet = Sheet(player.frames, width, reserved)
        try:
            with player.playing(sheet, self.policy, batch_size):
                ready = np.flatnonzero(sheet.cursor < sheet.size)
                complete = count - len(ready)
                while complete < needed:
                    back = player.advance(ready)
                    ready = back[sheet.cursor[back] < sheet.size]
                    complete += len(back) - len(ready)
            self._warn_of_faults()
            rollout, left_over = make_rollout(sheet, player.backlog)
        except BaseException:
            player.let_go_of(sheet)
            raise
        # Steps leave the backlog last of all, so an interrupt before this loses none.
        player.backlog = left_over
        return rollout

    def episodes(self, n: int, reward_fn: RewardFn | None = None, *, executor: Executor | None = None) -> list[Episode]:
        """Returns the next `n` episodes to have started, whole, in the order that they ended.

        The first `n` to end would be mostly short ones. While the last of these finish, the other envs get on
        with up to `max(n, num_envs)` later episodes, which are kept for the next call.

        `reward_fn(episode)` returns an episode's new rewards, or edits them in place and returns None. It runs on
        `executor`, or else the collector's, while the games go on.
        """
        player, count = self._player, self._envs.num_envs
        n = integer("n", n, 0)
        if reward_fn is not None and not callable(reward_fn):
            raise TypeError(f"reward_fn must be callable, not {reward_fn!r}")
        executor = _checked_executor(executor, self._executor)
        jobs = None if reward_fn is None else RewardJobs(reward_fn, executor, self._max_pending)
        width = min(max(_EPISODE_SHEET_BYTES // (count * self._frame_bytes), 8), _EPISODE_SHEET_WIDTH)
        sheet = Sheet(player.frames, width, np.zeros(count, np.int64))
        try:
            episodes = self._play_episodes(n, sheet, jobs)
        finally:
            if jobs is not None:
                jobs.cancel()
            player.let_go_of(sheet)
        self._warn_of_faults()
        in_order = [episodes[trajectory] for trajectory in sorted(episodes, key=_order_of_ending)]
        player.backlog = {trajectory: runs for trajectory, runs in player.backlog.items() if trajectory not in episodes}
        return in_order

    def _play_episodes(self, n: int, sheet: Sheet, jobs: RewardJobs | None) -> dict[Trajectory, Episode]:
        player, episodes = self._player, {}
        known = sorted(filter(self._is_whole, {*player.backlog, *player.current}), key=lambda trajectory: trajectory.id)

        def id_of_number(number: int) -> int:
            """Counting whole episodes from 1, through those yet to start."""
            if number > len(known):
                return player.next_traj_id + number - len(known) - 1
            return known[number - 1].id if number else -1

        last_wanted, last_allowed = id_of_number(n), id_of_number(n + max(n, self._envs.num_envs))

        def finish(trajectory: Trajectory) -> None:
            if trajectory.id <= last_wanted and self._is_whole(trajectory):
                episodes[trajectory] = make_episode(trajectory, player.backlog)
                if jobs is not None:
                    jobs.add(episodes[trajectory])
            elif not (runs := player.backlog[trajectory])[-1].is_all_of_its_arrays:
                runs[:] = [joined(runs)]

        def allowed(ids: Ids) -> Ids:
            return ids[player.traj_ids[ids] <= last_allowed]

        with player.playing(sheet, self.policy, self._batch_size) as signals:
            for trajectory in known[:n]:
                if trajectory.ending:
                    finish(trajectory)
            ready = allowed(np.arange(self._envs.num_envs))
            while True:
                if jobs is not None:
                    jobs.poll()
                if len(episodes) == n and not jobs:
                    return episodes
                if jobs and not len(ready) and not player.in_flight:
                    signals.allowing(jobs.wait)
                    continue
                ready = back = player.advance(ready)
                while player.ended:
                    finish(player.ended.pop(0))
                    ready = allowed(back)
                for env_id in back[sheet.cursor[back] >= sheet.size].tolist():
                    player.free_line(env_id)

    def _is_whole(self, trajectory: Trajectory) -> bool:
        """False once a rollout has taken its first steps."""
        return step_count(self._player.backlog.get(trajectory, [])) == trajectory.length

    def _warn_of_faults(self) -> None:
        """Not as they happen, because a warning can be set to raise."""
        while self._player.faults:
            warnings.warn(self._player.faults.pop(0), EngineWarning, stacklevel=3)


def _order_of_ending(trajectory: Trajectory) -> int:
    assert trajectory.ending is not None
    return trajectory.ending.order


def _checked_executor(executor: Any, default: Executor) -> Executor:
    if executor is not None and not callable(getattr(executor, "submit", None)):
        raise TypeError(f"executor must be a concurrent.futures.Executor, not {executor!r}")
    return default if executor is None else executor


def _share_of(count: int, share: float) -> int:
    if not isinstance(share, numbers.Real):
        raise TypeError(f"preempt_at must be a number, not {share!r}")
    if not 0 < share <= 1:
        raise ValueError(f"preempt_at must be above 0 and at most 1, not {share}")
    # Rounded first, because 0.28 * 25 is a little over 7.
    return max(math.ceil(round(float(share) * count, 6)), 1)


def _check_fits_in_memory(size: int) -> None:
    """The system hands out zeroed pages that it does not have, and kills the process once they are written."""
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    if size > memory:
        raise ValueError(
            f"the rollout's observations would take {size >> 20:,} MiB, and this machine has {memory >> 20:,}: "
            "use fewer steps, envs or observation_keys"
        )
