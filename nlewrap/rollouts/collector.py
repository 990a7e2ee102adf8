"""Rollouts and whole episodes from a vector env."""

from __future__ import annotations

import math
import numbers
import operator
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from nlewrap._util.calls import Claim, exclusive
from nlewrap._util.checks import integer
from nlewrap._util.host import usable_memory
from nlewrap._util.pickling import Versioned
from nlewrap.rollouts._envs import unwrapped_only
from nlewrap.rollouts._policies import Ids, Policy, checked_policy, weight_setter
from nlewrap.rollouts._rewards import RewardFn, RewardJobs
from nlewrap.rollouts._stepper import Stepper
from nlewrap.rollouts._storage import StepTable, Trajectory, joined, make_episode, make_rollout, step_count
from nlewrap.rollouts.results import Episode, Rollout
from nlewrap.throughput import ThroughputMeter
from nlewrap.vector import NetHackVectorEnv

__all__ = ["Collector"]

_one_call_at_a_time = exclusive(operator.attrgetter("_claim"), object)


class Collector(Versioned):
    """Plays a policy in a vector env, and returns rollouts or whole episodes. No step is lost or returned twice.

    It resets the envs. If a call fails or is interrupted, a later one returns the steps that it had played.

    Between calls it can be pickled or deep-copied, with its envs, its policy and the steps not yet returned. The copy
    goes on exactly as the original would.

    Args:
        envs: An nlewrap vector env with no wrappers, in any autoreset mode.
        policy: `policy(obs, env_ids)` gives an action for each env in `env_ids`. `obs` is a dict of new arrays
            with a row for each. It may look at those envs, but not step, reset or restore any.
            It may return `(actions, extras)`, where `extras` is a dict of arrays with a row for each env, to keep with
            the steps. If it has a parameter `is_first`, that says which of the envs have just begun an episode.
        seed: As for `envs.reset`: env `i` gets `seed + i`. By default the envs go on from their own seeds.
        executor: Runs each `reward_fn`, and is never shut down here. By default, up to `max_pending` threads do.
        max_pending: The most episodes that the executor is given at a time.

    Attributes:
        policy: It may be replaced between calls.
        executor: So may this. It is not pickled, so in a copy it is None, which stands for the default.
        throughput: Counts the steps, game turns and episodes played.

    Raises:
        TypeError: If `envs` is wrapped or not nlewrap's own, or `policy` can't be called.
    """

    def __init__(
        self,
        envs: gym.vector.VectorEnv[Any, Any, Any],
        policy: Policy,
        seed: int | Sequence[int | None] | None = None,
        *,
        executor: Executor | None = None,
        max_pending: int = 256,
    ) -> None:
        self._set_up(envs, policy, executor, max_pending)
        self.reset(seed)

    @classmethod
    def take_over(
        cls,
        envs: gym.vector.VectorEnv[Any, Any, Any],
        policy: Policy,
        *,
        executor: Executor | None = None,
        max_pending: int = 256,
    ) -> Collector:
        """Makes a collector that goes on with the games in progress. The arguments are the constructor's.

        Only envs whose episode is over are reset. `episodes` leaves out an episode that had already had a step.

        Raises:
            ResetNeededError: If an env has never been reset.
            CallOrderError: If envs are in flight.
        """
        collector = cls.__new__(cls)
        collector._set_up(envs, policy, executor, max_pending)
        collector._stepper = Stepper.taking_over(collector._envs, collector.throughput)
        return collector

    def _set_up(self, envs: Any, policy: Policy, executor: Executor | None, max_pending: int) -> None:
        self._envs = unwrapped_only(envs, "a Collector")
        checked_policy(policy)
        self._max_pending = integer("max_pending", max_pending, 1)
        self.policy, self.executor, self.throughput = policy, _checked_executor(executor), ThroughputMeter()
        self._make_what_is_not_copied()

    def _make_what_is_not_copied(self) -> None:
        self._claim = Claim()
        # The threads start only as they are needed, and end with the collector.
        self._threads = ThreadPoolExecutor(self._max_pending, "nlewrap-rewards")

    @_one_call_at_a_time
    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in super().__getstate__().items() if name not in ("_claim", "_threads")}
        return state | {"executor": None, "_stepper": self._stepper.plain_values()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._make_what_is_not_copied()
        self._stepper: Stepper = Stepper.of_plain_values(self._envs, self.throughput, state["_stepper"])

    @property
    def envs(self) -> NetHackVectorEnv:
        """The vector env that it plays. A copy of the collector has envs of its own."""
        return self._envs

    @property
    def _batch_size(self) -> int | None:
        return self._envs.batch_size if self._envs.batch_size < self._envs.num_envs else None

    @_one_call_at_a_time
    def reset(self, seed: int | Sequence[int | None] | None = None, options: Mapping[str, Any] | None = None) -> None:
        """Resets the envs and drops the steps not yet returned. Episodes are numbered from 0 again.

        Args:
            seed: As for `envs.reset`.
            options: As for `envs.reset`, such as a "level" for each env.

        Raises:
            ValueError: For an option that would keep an episode going or write to the caller's arrays.
        """
        for name in ("buffers", "reset_mask", "snapshot"):
            if name in (options or ()):
                raise ValueError(f"a collector's reset takes no {name!r}: give it to envs.reset, then use take_over")
        self._stepper = Stepper.resetting(self._envs, self.throughput, seed, options)

    @property
    def traj_ids(self) -> NDArray[np.int64]:
        """The id of each env's current episode."""
        return self._stepper.traj_ids.copy()

    @_one_call_at_a_time
    def set_weights(self, weights: Any) -> None:
        """Calls `policy.set_weights(weights)`, as the collector on Ray does in each of its actors."""
        weight_setter(self.policy)(weights)

    @_one_call_at_a_time
    def collect(self, steps: int, preempt_at: float | None = None) -> Rollout:
        """Plays the next `steps` steps of every env.

        Args:
            steps: The length of each env's row.
            preempt_at: A share above 0 and at most 1. Envs then go at their own pace, and the call stops once that
                share has full rows. The other rows are padded, and those envs go on from there in the next call.

        Returns:
            The steps, with what is needed to bootstrap from them.

        Raises:
            ValueError: If the rollout would not fit in memory, or the policy gives a bad action or extra.
            CallOrderError: If anything else has stepped, reset or restored the envs.
        """
        stepper, count = self._stepper, self._envs.num_envs
        width = integer("steps", steps, 1)
        needed = count if preempt_at is None else _share_of(count, preempt_at)
        _check_fits_in_memory(width * sum(array.nbytes for array in stepper.frames.values()))
        batch_size = self._batch_size or (None if needed == count else count)
        stepper.catch_up(self.policy)
        reserved = np.zeros(count, np.int64)
        for trajectory, segments in stepper.backlog.items():
            reserved[trajectory.env_id] += step_count(segments)
        table = StepTable(stepper.rows(), width, reserved)
        try:
            with stepper.playing(table, self.policy, batch_size):
                ready = np.flatnonzero(table.cursor < table.size)
                complete = count - len(ready)
                while complete < needed:
                    back = stepper.advance(ready)
                    ready = back[table.cursor[back] < table.size] if table.column is None else back
                    complete += len(back) - len(ready)
            stepper.warn_of_faults()
            rollout, left_over = make_rollout(table, stepper.backlog)
        except BaseException:
            stepper.let_go_of(table)
            raise
        # Steps leave the backlog last of all, so an interrupt before this loses none.
        stepper.backlog = left_over
        return rollout

    @_one_call_at_a_time
    def episodes(self, n: int, reward_fn: RewardFn | None = None, *, executor: Executor | None = None) -> list[Episode]:
        """Returns the next `n` episodes to have started, whole, in the order that they ended.

        The first `n` to end would be mostly short ones. While the last of these finish, the other envs get on
        with up to `max(n, num_envs)` later episodes, which are kept for the next call.

        Args:
            n: How many.
            reward_fn: `reward_fn(episode)` returns an episode's new rewards, or edits them in place and returns
                None. It is called while the games go on.
            executor: To call it on, in place of the collector's.

        Raises:
            ValueError: If the policy gives a bad action, or `reward_fn` the wrong number of rewards.
            CallOrderError: If anything else has stepped, reset or restored the envs.
        """
        stepper, n = self._stepper, integer("n", n, 0)
        if reward_fn is not None and not callable(reward_fn):
            raise TypeError(f"reward_fn must be callable, not {reward_fn!r}")
        executor = _checked_executor(self.executor if executor is None else executor) or self._threads
        jobs = None if reward_fn is None else RewardJobs(reward_fn, executor, self._max_pending)
        stepper.catch_up(self.policy)
        table = StepTable.for_episodes(stepper.rows())
        try:
            episodes = self._play_episodes(n, table, jobs)
        finally:
            if jobs is not None:
                jobs.cancel()
            stepper.let_go_of(table)
        stepper.warn_of_faults()
        in_order = [episodes[trajectory] for trajectory in sorted(episodes, key=_order_of_ending)]
        stepper.backlog = {
            trajectory: segments for trajectory, segments in stepper.backlog.items() if trajectory not in episodes
        }
        return in_order

    def _play_episodes(self, n: int, table: StepTable, jobs: RewardJobs | None) -> dict[Trajectory, Episode]:
        stepper, episodes = self._stepper, {}
        known = sorted(
            filter(self._is_whole, {*stepper.backlog, *stepper.current}), key=lambda trajectory: trajectory.id
        )

        def id_of_number(number: int) -> int:
            """The id of a whole episode, counting them from 1 and on through those yet to start."""
            if number > len(known):
                return stepper.next_traj_id + number - len(known) - 1
            return known[number - 1].id if number else -1

        last_wanted, last_allowed = id_of_number(n), id_of_number(n + max(n, self._envs.num_envs))

        def finish(trajectory: Trajectory) -> None:
            if trajectory.id <= last_wanted and self._is_whole(trajectory):
                episodes[trajectory] = make_episode(trajectory, stepper.backlog)
                if jobs is not None:
                    jobs.add(episodes[trajectory])
            elif not (segments := stepper.backlog[trajectory])[-1].is_all_of_its_arrays:
                segments[:] = [joined(segments)]

        def allowed(ids: Ids) -> Ids:
            return ids[stepper.traj_ids[ids] <= last_allowed]

        with stepper.playing(table, self.policy, self._batch_size) as signals:
            for trajectory in known[:n]:
                if trajectory.ending:
                    finish(trajectory)
            ready = allowed(np.arange(self._envs.num_envs))
            while True:
                if jobs is not None:
                    jobs.poll()
                if len(episodes) == n and not jobs:
                    return episodes
                if jobs and not len(ready) and not self._envs.in_flight:
                    signals.allowing(jobs.wait)
                    continue
                ready = back = stepper.advance(ready)
                while stepper.ended:
                    finish(stepper.ended.pop(0))
                    ready = allowed(back)
                stepper.make_room(back)

    def _is_whole(self, trajectory: Trajectory) -> bool:
        """Whether all of its steps are here. A rollout may have taken some, or they came before a take-over."""
        return step_count(self._stepper.backlog.get(trajectory, [])) == trajectory.length


def _order_of_ending(trajectory: Trajectory) -> int:
    assert trajectory.ending is not None
    return trajectory.ending.order


def _checked_executor(executor: Executor | None) -> Executor | None:
    if executor is not None and not callable(getattr(executor, "submit", None)):
        raise TypeError(f"executor must be a concurrent.futures.Executor, not {executor!r}")
    return executor


def _share_of(count: int, share: float) -> int:
    if not isinstance(share, numbers.Real):
        raise TypeError(f"preempt_at must be a number, not {share!r}")
    if not 0 < share <= 1:
        raise ValueError(f"preempt_at must be above 0 and at most 1, not {share}")
    # Rounded first, because 0.28 * 25 is a little over 7.
    return max(math.ceil(round(float(share) * count, 6)), 1)


def _check_fits_in_memory(size: int) -> None:
    """Refuses a size that the system would grant, only to kill the process once the pages were written."""
    memory = usable_memory()
    if size > memory:
        raise ValueError(
            f"the rollout's observations would take {size >> 20:,} MiB, and this process may use {memory >> 20:,}: "
            "use fewer steps, envs or observation_keys"
        )
