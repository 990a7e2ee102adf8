"""One episode for each of a batch of seeds: the work of a Ray actor, which needs nothing of Ray."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import ArrayLike, NDArray

from nlewrap._util.checks import choices
from nlewrap.integrations._shared import make_envs
from nlewrap.integrations.results import Episode, Outcome
from nlewrap.observations import Observation
from nlewrap.vector import info_row

MakePolicy = Callable[[Sequence[int]], Callable[[Observation, NDArray[np.int64]], ArrayLike]]


def _by_env(ids: list[NDArray[np.int64]], batches: list[NDArray[Any]]) -> list[NDArray[Any]]:
    """Regroups batches, whose rows are of the envs in `ids`, into an array for each env. Empties `batches`."""
    every_id, rows = np.concatenate(ids), np.concatenate(batches)
    batches.clear()
    return np.split(rows[np.argsort(every_id, kind="stable")], np.bincount(every_id).cumsum()[:-1])


class SeedRunner:
    def __init__(self, env_id: str, num_envs: int, kwargs: Mapping[str, Any], make_policy: MakePolicy) -> None:
        self._envs = make_envs(env_id, num_envs, AutoresetMode.DISABLED, kwargs)
        self._make_policy = make_policy

    def ready(self) -> None:
        """Returns once Ray has found the actor a place."""

    def play(self, seeds: Sequence[int], keep_steps: bool) -> list[Outcome] | list[Episode]:
        """In lockstep, so that the policy sees the same batches wherever and however often this runs."""
        policy = self._make_policy(seeds)
        ids = np.arange(len(seeds))
        obs, _ = self._envs.reset(seed=[*seeds, *[0] * (self._envs.num_envs - len(seeds))])
        obs = {key: array[: len(seeds)] for key, array in obs.items()}
        outcomes = {}
        frame_ids, frames = [ids], {key: [array] for key, array in obs.items()}
        all_actions, all_rewards = [], []
        while len(ids):
            if keep_steps:  # the policy may write to what it is given
                obs = {key: array.copy() for key, array in obs.items()}
            actions = choices("the policy's actions", policy(obs, ids.copy()), len(ids))
            obs, rewards, terminated, truncated, info = self._envs.step(actions, ids)
            if keep_steps:
                frame_ids.append(ids)
                all_actions.append(actions.copy())
                all_rewards.append(rewards)
                for key, array in obs.items():
                    frames[key].append(array)
            if (ended := terminated | truncated).any():
                for row in ended.nonzero()[0].tolist():
                    last = info_row(info, row)
                    totals = last.pop("episode_return"), last.pop("episode_length")
                    flags = terminated.item(row), truncated.item(row)
                    outcomes[ids[row]] = Outcome(seeds[ids[row]], *totals, *flags, last)
                ids, obs = ids[~ended], {key: array[~ended] for key, array in obs.items()}
        in_order = [outcomes[env] for env in sorted(outcomes)]
        if not keep_steps:
            return in_order
        each_obs = {key: _by_env(frame_ids, batches) for key, batches in frames.items()}
        each_actions, each_rewards = _by_env(frame_ids[1:], all_actions), _by_env(frame_ids[1:], all_rewards)
        return [
            Episode(outcome, {key: each[env] for key, each in each_obs.items()}, each_actions[env], each_rewards[env])
            for env, outcome in enumerate(in_order)
        ]
