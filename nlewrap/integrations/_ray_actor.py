"""The work of a Ray actor, which needs nothing of Ray."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from gymnasium.vector import AutoresetMode

from nlewrap.rollouts._envs import EnvId, make_envs
from nlewrap.rollouts._policies import Policy
from nlewrap.rollouts._seed_plan import OptionsFor
from nlewrap.rollouts._seeded_episodes import play_seeds

MakePolicy = Callable[[Sequence[int]], Policy]


class SeedRunner:
    """Plays batches of seeds, with an env for each seed, so that the policy's `env_ids` index the batch."""

    def __init__(
        self,
        env_id: EnvId,
        num_envs: int,
        kwargs: Mapping[str, Any],
        make_policy: MakePolicy,
        options_for: OptionsFor,
    ) -> None:
        self._env_arguments = env_id, num_envs, AutoresetMode.DISABLED, kwargs
        self._make_policy, self._options_for = make_policy, options_for

    def ready(self) -> None:
        """Returns once Ray has found the actor a place."""

    def play(self, first: int, seeds: Sequence[int], keep_steps: bool) -> dict[int, Any]:
        """Each seed's outcome or episode, by its number, counting from `first`."""
        policy, numbered = self._make_policy(seeds), enumerate(seeds, first)
        results: dict[int, Any] = {}
        # In new envs, since used ones would keep an earlier batch's levels and wishes.
        with contextlib.closing(make_envs(*self._env_arguments)) as envs:
            play_seeds(envs, policy, numbered, self._options_for, None, results.__setitem__, keep_steps)
        return results
