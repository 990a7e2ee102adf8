"""How a policy does on given seeds."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable
from typing import Any

import gymnasium as gym
from gymnasium.vector import AutoresetMode

from nlewrap._util.checks import integer
from nlewrap.rollouts._envs import EnvId, make_envs, unwrapped_only
from nlewrap.rollouts._policies import Ids, Policy, checked_policy
from nlewrap.rollouts._seed_plan import Options, checked_pool, checked_seeds, planned
from nlewrap.rollouts._seeded_episodes import kept_on_failure, play_seeds
from nlewrap.rollouts.results import Outcome

__all__ = ["evaluate"]

_DEFAULT_NUM_ENVS = 64


def evaluate(
    env_id: EnvId | gym.vector.VectorEnv[Any, Any, Any],
    policy: Policy,
    seeds: Iterable[int] | None = None,
    num_envs: int | None = None,
    *,
    options: Options | None = None,
    on_start: Callable[[Ids, list[int]], object] | None = None,
    on_outcome: Callable[[Outcome], object] | None = None,
    progress: bool = False,
    **env_arguments: Any,
) -> list[Outcome]:
    """Plays the episode that `reset(seed=seed)` starts in a single env, for each seed. No frame is stored.

    With a `seed_pool`, each seed plays another game of the pool. Any exception, Ctrl-C too, has the outcomes so far as
    its attribute `finished`.

    Args:
        env_id: Such as "nlewrap/NetHackScore-v0". Or a vector env of your own, which is reset and left open, with
            the levels, wishes and seeds that it had for later episodes.
        policy: `policy(obs, env_ids)`, as for a `Collector`, but any extras are dropped.
        seeds: At most 10,000,000. By default `range(1000)`, or a seed for each game of a smaller pool.
        num_envs: How many games are played at once. By default, 64. An env whose episode ends takes the next seed.
        options: A single env's reset options, such as "start", or a function from a seed to those.
        on_start: `on_start(env_ids, seeds)` is called when those envs begin those seeds, before the policy sees them.
        on_outcome: Is given each outcome as its episode ends.
        progress: Shows a progress bar.
        **env_arguments: For `gym.make_vec`, such as `observation_keys`, `rules` and `judge`.

    Returns:
        Each seed's outcome, in the order of `seeds`. `nlewrap.summarize` makes a table of them.

    Raises:
        ValueError: For a bad argument, or if the policy gives a bad action.
        EngineError: If NetHack itself fails to start a seed's game. A later failure only truncates that episode.
    """
    checked_policy(policy)
    for name, hook in (("on_start", on_start), ("on_outcome", on_outcome)):
        if not (hook is None or callable(hook)):
            raise TypeError(f"{name} must be callable, not {hook!r}")
    seeds = checked_seeds(seeds)
    outcomes: dict[int, Outcome] = {}
    with kept_on_failure(outcomes), contextlib.ExitStack() as stack:
        if isinstance(env_id, gym.vector.VectorEnv | gym.Env):
            envs = unwrapped_only(env_id, "evaluate")
            if unused := [*env_arguments, *([] if num_envs is None else ["num_envs"])]:
                raise TypeError(f"{', '.join(unused)} can't be given with envs that are already made")
        else:
            most = integer("num_envs", _DEFAULT_NUM_ENVS if num_envs is None else num_envs, 1)
            count = most if seeds is None else min(most, max(len(seeds), 1))
            envs = make_envs(env_id, count, AutoresetMode.DISABLED, env_arguments)
            stack.callback(envs.close)
        given, options_for = planned(seeds, options, checked_pool(envs, env_arguments))
        stack.enter_context(envs.borrowed())
        if progress:
            from tqdm.auto import tqdm  # which is slow to import

            bar = stack.enter_context(tqdm(total=len(given), unit="episode"))

        def keep(position: int, outcome: Outcome) -> None:
            outcomes[position] = outcome
            if progress:
                bar.update()
            if on_outcome is not None:
                on_outcome(outcome)

        play_seeds(envs, policy, enumerate(given), options_for, on_start, keep)
    return [outcomes[position] for position in range(len(given))]
