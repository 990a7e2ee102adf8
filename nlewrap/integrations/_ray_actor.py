"""The work of Ray's actors."""

from __future__ import annotations

import contextlib
import pickle
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from gymnasium.vector import AutoresetMode

from nlewrap.integrations._ray_cluster import pickled
from nlewrap.observations import Observation
from nlewrap.rollouts._envs import EnvId, make_envs
from nlewrap.rollouts._policies import Ids, Policy, takes_is_first, weight_setter
from nlewrap.rollouts._seed_plan import OptionsFor
from nlewrap.rollouts._seeded_episodes import play_seeds
from nlewrap.rollouts.collector import Collector
from nlewrap.vector import NetHackVectorEnv

MakePolicy = Callable[[Sequence[int]], Policy]


class SeedRunner:
    """Plays batches of seeds, with an env for each seed, so that the policy's `env_ids` index the batch."""

    def __init__(self, env_id: EnvId, num_envs: int, kwargs: Mapping[str, Any]) -> None:
        self._env_arguments = env_id, num_envs, AutoresetMode.DISABLED, kwargs

    def ready(self) -> None:
        """Returns once Ray has found the actor a place."""

    def play(
        self, make_policy: MakePolicy, options_for: OptionsFor, first: int, seeds: Sequence[int], keep_steps: bool
    ) -> dict[int, Any]:
        """Each seed's outcome or episode, by its number, counting from `first`."""
        policy, numbered = make_policy(seeds), enumerate(seeds, first)
        results: dict[int, Any] = {}
        # In new envs, since used ones would keep an earlier batch's levels and wishes.
        with contextlib.closing(make_envs(*self._env_arguments)) as envs:
            play_seeds(envs, policy, numbered, options_for, None, results.__setitem__, keep_steps)
        return results


def share_of(arguments: Mapping[str, Any], rows: range, count: int) -> dict[str, Any]:
    """An actor's part of those arguments or options that have an entry for each of `count` envs."""
    share = dict(arguments)
    for name in share.keys() & {"character", "level", "seeds", "start"}:
        if isinstance(values := share[name], list | tuple):
            if len(values) != count:
                raise ValueError(f"{name} must have an entry for each of the {count} envs, not {len(values)}")
            share[name] = values[rows.start : rows.stop]
    return share


def make_runner_envs(env_id: EnvId, rows: range, kwargs: Mapping[str, Any]) -> NetHackVectorEnv:
    return make_envs(env_id, len(rows), AutoresetMode.SAME_STEP, kwargs)


class Reply(NamedTuple):
    """What a `RolloutRunner` answers to any call."""

    result: Any
    counts: tuple[int, ...]  # its steps, turns and episodes so far
    traj_ids: Ids
    warnings: list[tuple[str, type[Warning]]]


class RolloutRunner:
    """A collector for some rows of the whole. Policies and weights come pickled, or Ray would make them read-only."""

    def __init__(self, env_id: EnvId, rows: range, kwargs: Mapping[str, Any]) -> None:
        self._env_arguments, self._first_row = (env_id, rows, kwargs), rows.start

    def call(self, method: str, *arguments: Any) -> Reply:
        """Calls a method of its own, or else of its collector or its envs."""
        owner = (
            self if hasattr(self, method) else self._collector if hasattr(Collector, method) else self._collector.envs
        )
        with warnings.catch_warnings(record=True) as caught:
            result = getattr(owner, method)(*arguments)
        meter, given = self._collector.throughput, [(str(one.message), one.category) for one in caught]
        return Reply(result, (meter.steps, meter.turns, meter.episodes), self._collector.traj_ids, given)

    def begin(self, policy: bytes, starts: tuple[Any, Any], seeds: Sequence[int | None], options: Any) -> None:
        self.set_policy(policy)
        envs = make_runner_envs(*self._env_arguments)
        envs.set_starts(*starts)
        envs.reset(seed=seeds, options=options)
        self._collector: Collector = Collector.take_over(envs, self._act)

    def set_policy(self, policy: bytes) -> None:
        self._policy = pickle.loads(policy)
        self._takes_is_first = takes_is_first(self._policy)

    def set_weights(self, weights: bytes) -> None:
        weight_setter(self._policy)(pickle.loads(weights))

    def _act(self, obs: Observation, env_ids: Ids, is_first: Any) -> Any:
        return self._policy(obs, env_ids + self._first_row, **{"is_first": is_first} if self._takes_is_first else {})

    def save(self) -> bytes:
        self._collector.policy = self._policy
        try:
            return pickled(self._collector)
        finally:
            self._collector.policy = self._act

    def load(self, saved: bytes) -> None:
        self._collector = pickle.loads(saved)
        self._policy, self._collector.policy = self._collector.policy, self._act
        self._takes_is_first = takes_is_first(self._policy)
