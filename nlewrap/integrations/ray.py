"""Collection and evaluation on a Ray cluster, with one native vector env in each actor."""

from __future__ import annotations

import contextlib
import warnings
from collections import Counter, deque
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from gymnasium.vector import AutoresetMode
from tqdm.auto import tqdm

from nlewrap._util.checks import integer
from nlewrap.integrations._ray_actor import MakePolicy, SeedRunner
from nlewrap.integrations._ray_cluster import LOSSES, MAX_ACTORS, checked_timeout, end_actors, ray, require_cluster
from nlewrap.integrations._ray_collector import Collector
from nlewrap.rollouts._envs import EnvId, make_envs
from nlewrap.rollouts._seed_plan import Options, checked_pool, checked_seeds, planned
from nlewrap.rollouts._seeded_episodes import kept_on_failure
from nlewrap.rollouts.results import Episode, Outcome

__all__ = ["Collector", "Episode", "Evaluator", "Outcome"]


class Evaluator:
    """Plays one episode for each seed, on the cluster that `ray.init` has joined.

    Seeds are cut into batches of `envs_per_actor`, and each batch is played with a new policy from
    `make_policy(seeds)`. That is called as `policy(obs, env_ids)` for the games still going, where `env_ids` index
    `seeds`. If it takes any randomness from `seeds`, results don't depend on `num_actors` or on lost actors.

    Any exception from a call, a timeout and Ctrl-C too, has the finished batches' results as its attribute `finished`.

    The actors last from one call to the next, until `close` or the end of a `with` block.

    Args:
        env_id: Such as "nlewrap/NetHackScore-v0".
        num_actors: The most actors to use. Those that the cluster has no room for are done without.
        envs_per_actor: The size of a batch.
        num_threads: How many threads each actor has, and so how many CPUs it asks Ray for.
        max_retries: How often a batch is played again after its actor is lost.
        timeout: Raises TimeoutError when no batch has finished and no actor started for this many seconds.
        actor_options: Ray's options for each actor, such as `num_gpus`.
        progress: Shows a progress bar.
        **kwargs: For `gym.make_vec`, such as `observation_keys`.
    """

    _pool: Sequence[int] = ()
    _cluster, _idle = "", list[Any]()  # the actors that it keeps, and where they are

    def __init__(
        self,
        env_id: EnvId,
        *,
        num_actors: int,
        envs_per_actor: int = 64,
        num_threads: int = 1,
        max_retries: int = 3,
        timeout: float = 600.0,
        actor_options: Mapping[str, Any] | None = None,
        progress: bool = False,
        **kwargs: Any,
    ) -> None:
        self._num_actors = integer("num_actors", num_actors, 1, MAX_ACTORS)
        self._batch_size = integer("envs_per_actor", envs_per_actor, 1)
        self._max_retries = integer("max_retries", max_retries, 0)
        self._timeout = checked_timeout(timeout)
        self._actor_options = {"num_cpus": num_threads, **(actor_options or {})}
        self._progress = progress
        self._env_arguments = env_id, self._batch_size, {"num_threads": num_threads, **kwargs}
        # A bad argument fails here, where it can't be mistaken for a lost actor.
        envs = make_envs(env_id, self._batch_size, AutoresetMode.DISABLED, self._env_arguments[2])
        with contextlib.closing(envs):
            self._pool = checked_pool(envs, kwargs)

    def evaluate(
        self, make_policy: MakePolicy, seeds: Iterable[int], *, options: Options | None = None
    ) -> list[Outcome]:
        """Each seed's outcome, in the order of `seeds`. `options` is as for `nlewrap.evaluate`."""
        return self._run(make_policy, seeds, options, keep_steps=False)

    def episodes(
        self, make_policy: MakePolicy, seeds: Iterable[int], *, options: Options | None = None
    ) -> list[Episode]:
        """Each seed's whole episode, in the order of `seeds`. They must all fit in this process's memory."""
        return self._run(make_policy, seeds, options, keep_steps=True)

    def close(self) -> None:
        """Ends the actors, which frees their CPUs. A later call starts new ones."""
        idle, self._idle = self._idle, []
        end_actors(idle)

    def __enter__(self) -> Evaluator:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_cluster", "_idle")}

    def _run(
        self, make_policy: MakePolicy, seeds: Iterable[int], options: Options | None, keep_steps: bool
    ) -> list[Any]:
        if not callable(make_policy):
            raise TypeError(f"make_policy must be a function from seeds to a policy, not {make_policy!r}")
        given, options_for = planned(checked_seeds(seeds), options, self._pool)
        if (cluster := require_cluster()) != self._cluster:
            self._cluster, self._idle = cluster, []
        batches = [given[start : start + self._batch_size] for start in range(0, len(given), self._batch_size)]
        actor_class: Any = ray.remote(SeedRunner).options(**self._actor_options)
        stored = ray.put(make_policy), ray.put(options_for)
        results: dict[int, Any] = {}  # by the seed's position
        batches_left = len(batches)
        unplayed = deque(range(len(batches)))
        losses: Counter[int | None] = Counter()
        # Each actor's call, with its batch. One that is still starting has none, so it holds nothing up.
        calls: dict[Any, tuple[Any, int | None]] = {}
        idle, self._idle = self._idle, []
        with kept_on_failure(results), tqdm(total=len(given), unit="episode", disable=not self._progress) as bar:
            try:
                while batches_left:
                    while idle and unplayed:
                        actor, number = idle.pop(), unplayed.popleft()
                        call = actor.play.remote(*stored, number * self._batch_size, batches[number], keep_steps)
                        calls[call] = actor, number
                    for _ in range(min(self._num_actors, batches_left) - len(calls) - len(idle)):
                        actor = actor_class.remote(*self._env_arguments)
                        calls[actor.ready.remote()] = actor, None
                    call = self._next_finished(list(calls), batches_left)
                    actor, index = calls[call]
                    try:
                        result = ray.get(call, timeout=self._timeout)
                    except LOSSES as error:
                        losses[index] += 1
                        self._report_loss(error, losses[index], None if index is None else batches[index])
                        ray.kill(actor)
                        if index is not None:
                            unplayed.appendleft(index)
                    else:
                        idle.append(actor)
                        if index is not None:
                            results.update(result)
                            batches_left -= 1
                            bar.update(len(result))
                    del calls[call]
            finally:
                for call, (actor, _) in calls.items():
                    with contextlib.suppress(ray.exceptions.RayError):  # other batches may be done and not yet taken
                        results.update(ray.get(call, timeout=0) or {})
                    ray.kill(actor)
                self._idle = idle
        return [results[position] for position in range(len(given))]

    def _next_finished(self, calls: list[Any], batches_left: int) -> Any:
        finished, _ = ray.wait(calls, timeout=self._timeout)
        if not finished:
            raise TimeoutError(
                f"nothing finished in {self._timeout} seconds, with {batches_left} batches of seeds left. Check that "
                f"the cluster has room for an actor with {self._actor_options}, or raise timeout"
            )
        return finished[0]

    def _report_loss(self, error: Exception, times: int, seeds: list[int] | None) -> None:
        doing = "starting" if seeds is None else f"playing the batch that starts with seed {seeds[0]}"
        if times > self._max_retries * (self._num_actors if seeds is None else 1):
            raise RuntimeError(f"gave up after losing {times} actors while {doing}: {error}") from error
        warnings.warn(f"an actor was lost while {doing}; another takes over", RuntimeWarning, stacklevel=4)
