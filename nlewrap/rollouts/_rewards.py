"""Running a `reward_fn` on an executor, while the games go on."""

from __future__ import annotations

import contextlib
import queue
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nlewrap.rollouts.results import Episode

RewardFn = Callable[[Episode], ArrayLike | None]

_WAIT_SECONDS = 0.05


def _new_rewards(reward_fn: RewardFn, episode: Episode) -> NDArray[np.float64]:
    """The rewards that `reward_fn` returns or edits. It runs on the executor, where the episode may be a copy."""
    returned = reward_fn(episode)
    rewards = np.asarray(episode.rewards if returned is None else returned)
    if rewards.shape != (len(episode),) or rewards.dtype.kind not in "biuf":
        raise ValueError(
            f"reward_fn must give a number for each of the episode's {len(episode)} steps, "
            f"not {rewards.dtype} of shape {rewards.shape}"
        )
    return rewards.astype(np.float64)


class RewardJobs:
    """Keeps at most `limit` episodes with the executor. The others wait their turn here."""

    def __init__(self, reward_fn: RewardFn, executor: Executor, limit: int) -> None:
        self._reward_fn, self._executor, self._limit = reward_fn, executor, limit
        self._waiting: deque[Episode] = deque()
        self._submitted: dict[Future[Any], Episode] = {}
        self._finished: queue.SimpleQueue[Future[Any]] = queue.SimpleQueue()

    def __len__(self) -> int:
        return len(self._waiting) + len(self._submitted)

    def add(self, episode: Episode) -> None:
        self._waiting.append(episode)

    def poll(self) -> None:
        """Gives episodes the rewards that are ready, or raises what `reward_fn` raised. Submits more."""
        while not self._finished.empty():
            future = self._finished.get()
            self._submitted.pop(future).rewards = future.result()
        while self._waiting and len(self._submitted) < self._limit:
            episode = self._waiting.popleft()
            future = self._executor.submit(_new_rewards, self._reward_fn, episode)
            self._submitted[future] = episode
            future.add_done_callback(self._finished.put)

    def wait(self) -> None:
        """Returns when a job has finished, or after a moment."""
        with contextlib.suppress(queue.Empty):
            self._finished.put(self._finished.get(timeout=_WAIT_SECONDS))

    def cancel(self) -> None:
        for future in self._submitted:
            future.cancel()
