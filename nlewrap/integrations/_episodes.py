"""One episode for each of a batch of seeds: the work of a Ray actor, which needs nothing of Ray."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import ArrayLike, NDArray

from nlewrap.integrations.results import Episode, Outcome
from nlewrap.observations import Observation
from nlewrap.rollouts._envs import EnvId, make_envs
from nlewrap.rollouts._seeded_episodes import OptionsFor, play_seeds
from nlewrap.rollouts._stepper import Ids, Policy

MakePolicy = Callable[[Sequence[int]], Policy]


def _by_env(ids: list[NDArray[np.int64]], batches: list[NDArray[Any]]) -> list[NDArray[Any]]:
    """Regroups batches, whose rows are of the envs in `ids`, into an array for each env. Empties `batches`."""
    every_id, rows = np.concatenate(ids), np.concatenate(batches)
    batches.clear()
    return np.split(rows[np.argsort(every_id, kind="stable")], np.bincount(every_id).cumsum()[:-1])


class _Recorder:
    """Keeps the steps of one episode in each env."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._ids: list[Ids] = []  # of each batch of frames
        self._frames: dict[str, list[NDArray[Any]]] = {}
        self._actions: list[NDArray[Any]] = []
        self._rewards: list[NDArray[Any]] = []

    def policy(self, obs: Observation, ids: Ids) -> ArrayLike:
        if not self._ids:
            self._keep_frames(ids.copy(), obs)
        return self._policy(obs, ids)

    def on_step(self, ids: Ids, actions: NDArray[Any], obs: Observation, rewards: NDArray[Any]) -> None:
        self._keep_frames(ids, obs)
        self._actions.append(actions.copy())
        self._rewards.append(rewards)

    def _keep_frames(self, ids: Ids, obs: Observation) -> None:
        self._ids.append(ids)
        for key, array in obs.items():
            self._frames.setdefault(key, []).append(array.copy())  # the policy may write to what it is given

    def episodes(self, outcomes: list[Outcome]) -> list[Episode]:
        obs = {key: _by_env(self._ids, batches) for key, batches in self._frames.items()}
        actions, rewards = _by_env(self._ids[1:], self._actions), _by_env(self._ids[1:], self._rewards)
        return [
            Episode(outcome, {key: each[env] for key, each in obs.items()}, actions[env], rewards[env])
            for env, outcome in enumerate(outcomes)
        ]


class SeedRunner:
    def __init__(
        self,
        env_id: EnvId,
        num_envs: int,
        kwargs: Mapping[str, Any],
        make_policy: MakePolicy,
        options_for: OptionsFor | None,
    ) -> None:
        self._envs = make_envs(env_id, num_envs, AutoresetMode.DISABLED, kwargs)
        self._make_policy, self._options_for = make_policy, options_for

    def ready(self) -> None:
        """Returns once Ray has found the actor a place."""

    def play(self, seeds: Sequence[int], keep_steps: bool) -> list[Outcome] | list[Episode]:
        """There is an env for each seed, so the policy's `env_ids` index `seeds`."""
        policy = self._make_policy(seeds)
        recorder = _Recorder(policy)
        if keep_steps:
            outcomes = dict(play_seeds(self._envs, recorder.policy, seeds, self._options_for, on_step=recorder.on_step))
        else:
            outcomes = dict(play_seeds(self._envs, policy, seeds, self._options_for))
        in_order = [outcomes[position] for position in range(len(seeds))]
        return recorder.episodes(in_order) if keep_steps else in_order
