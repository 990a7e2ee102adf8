"""A collector whose games are in Ray actors."""

from __future__ import annotations

import copy
import dataclasses
import operator
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nlewrap._core.arrays import FreshLike
from nlewrap._util.calls import Claim, exclusive, warn_from_outside
from nlewrap._util.checks import integer, length_of
from nlewrap._util.pickling import Versioned, stored_as
from nlewrap.env._starts import GivenStart
from nlewrap.errors import CallOrderError
from nlewrap.integrations._ray_actor import Reply, RolloutRunner, make_runner_envs, share_of
from nlewrap.integrations._ray_cluster import (
    LOSSES,
    MAX_ACTORS,
    checked_timeout,
    end_actors,
    pickled,
    ray,
    require_cluster,
)
from nlewrap.rollouts._envs import EnvId
from nlewrap.rollouts._joining import joined_rollouts
from nlewrap.rollouts._policies import Policy, checked_policy, weight_setter
from nlewrap.rollouts._rewards import RewardFn
from nlewrap.rollouts._signals import HeldSignals
from nlewrap.rollouts.results import Episode, Rollout
from nlewrap.throughput import ThroughputMeter

_one_call_at_a_time = exclusive(operator.attrgetter("_claim"), object)


@dataclass
class _Actor:
    """One actor, from its start until it is lost."""

    handle: Any
    starting: Any  # the reference to its first reply, or None once that has come
    first_number: int  # what is added to the numbers of its episodes, which it counts from 0
    losses: int  # of those that it follows, since one of them last played
    counts: tuple[int, ...] = (0, 0, 0)  # its steps, turns and episodes, as of its latest reply


class _Call(NamedTuple):
    """A call that plays. It is kept until its steps are returned."""

    place: int  # of its actor
    first_number: int
    arguments: tuple[Any, ...]
    reply: Any  # a reference


@stored_as("nlewrap.integrations.ray")
class Collector(Versioned):
    """`nlewrap.Collector` on the cluster that `ray.init` has joined. Its actors last until `close`.

    Each actor has `envs_per_actor` of the envs, and a copy of the policy. Rows and `env_ids` count over all of them.

    A lost actor's games are lost with it. That gives a warning, and its rows are padding until another actor has begun
    new games. After an error, a timeout or Ctrl-C, repeat the call: no step is lost or returned twice.

    Args:
        env_id: Such as "nlewrap/NetHackScore-v0".
        policy: As for `nlewrap.Collector`. To take new weights, it has a method `set_weights(weights)`.
        seed: Env `i` gets `seed + i`, or its entry in a sequence.
        num_actors: How many actors. The constructor waits for all of them.
        envs_per_actor: How many games each has.
        num_threads: How many threads each has, and so how many CPUs it asks Ray for.
        max_retries: How often in a row an actor may be lost and replaced without having played.
        timeout: The most seconds that a call waits, before it raises TimeoutError.
        actor_options: Ray's options for each actor, such as `num_gpus`.
        **kwargs: For `gym.make_vec`, such as `observation_keys`.

    Attributes:
        num_envs: How many games there are in all.
        lost_episodes: How many were under way in lost actors. Their steps so far were returned, and have no ending.
        throughput: Counts the steps, game turns and episodes that the actors have told of.
    """

    def __init__(
        self,
        env_id: EnvId,
        policy: Policy,
        seed: int | Sequence[int | None] | None = None,
        *,
        num_actors: int,
        envs_per_actor: int = 64,
        num_threads: int = 1,
        max_retries: int = 3,
        timeout: float = 600.0,
        actor_options: Mapping[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        self._count = integer("num_actors", num_actors, 1, MAX_ACTORS)
        self._size = integer("envs_per_actor", envs_per_actor, 1)
        self._max_retries, self._timeout = integer("max_retries", max_retries, 0), checked_timeout(timeout)
        self._actor_options = {"num_cpus": num_threads, **(actor_options or {})}
        self._env_id, self._kwargs = env_id, {"num_threads": num_threads, **kwargs}
        self.num_envs, self.lost_episodes, self.throughput = self._count * self._size, 0, ThroughputMeter()
        self._policy, self._seeds = checked_policy(policy), self._checked_seeds(seed)
        self._options: Mapping[str, Any] = {}
        self._starts: tuple[Any, Any] = None, None
        self._numbers = np.zeros((self._count, self._size), np.int64)  # of each env's episode, among its place's
        make_runner_envs(*self._runner_arguments(0)).close()  # a bad argument fails here, and not as a lost actor
        self._open([None] * self._count, [0] * self._count)

    def _checked_seeds(self, seed: Any) -> list[int | None]:
        if seed is None or not hasattr(seed, "__len__"):
            return [None if seed is None else integer("seed", seed, 0) + row for row in range(self.num_envs)]
        if length_of("seed", seed, self.num_envs) != self.num_envs:
            raise ValueError(f"seed must have an entry for each of the {self.num_envs} envs, not {len(seed)}")
        return [None if one is None else integer("each seed", one, 0) for one in seed]

    # ---- The actors

    def _rows(self, place: int) -> range:
        return range(place * self._size, (place + 1) * self._size)

    def _runner_arguments(self, place: int) -> tuple[Any, ...]:
        return self._env_id, self._rows(place), share_of(self._kwargs, self._rows(place), self.num_envs)

    def _reset_arguments(self, place: int, seeds: Sequence[int | None], options: Mapping[str, Any]) -> tuple[Any, ...]:
        return [seeds[row] for row in self._rows(place)], share_of(options, self._rows(place), self.num_envs)

    def _new_actor(self, place: int, saved: bytes | None, first_number: int, losses: int = 0) -> _Actor:
        actor_class: Any = ray.remote(RolloutRunner)
        handle = actor_class.options(**self._actor_options).remote(*self._runner_arguments(place))
        if saved is not None:
            return _Actor(handle, handle.call.remote("load", saved), first_number, losses)
        # One that follows a lost actor must not play its games again.
        seeds = [None if seed is None else seed + (first_number << 64) for seed in self._seeds]
        arguments = pickled(self._policy), self._starts, *self._reset_arguments(place, seeds, self._options)
        self._numbers[place] = first_number + np.arange(self._size)
        return _Actor(handle, handle.call.remote("begin", *arguments), first_number, losses)

    def _open(self, saved: Sequence[bytes | None], first_numbers: Sequence[int]) -> None:
        require_cluster()
        self._claim, self._calls, self._request = Claim(), list[_Call](), ""
        self._frames = FreshLike()
        self._actors = list(map(self._new_actor, range(self._count), saved, first_numbers))
        try:
            self._wait_for_actors(self._count)
        except BaseException:
            self.close()
            raise

    def _ready(self) -> list[int]:
        return [place for place, actor in enumerate(self._actors) if actor.starting is None]

    def _wait_for_actors(self, count: int) -> None:
        """Takes on those that have started, and waits until there are so many."""
        if not self._actors:
            raise CallOrderError("this collector has been closed")
        deadline = time.monotonic() + self._timeout
        while starting := {actor.starting: place for place, actor in enumerate(self._actors) if actor.starting}:
            is_short = len(self._ready()) < count
            done, _ = ray.wait(list(starting), timeout=max(deadline - time.monotonic(), 0) * is_short)
            if done and self._take(place := starting[done[0]], done[0]):
                self._actors[place].starting = None
            elif not done and is_short:
                raise TimeoutError(
                    f"only {len(self._ready())} of {self._count} actors have started in {self._timeout} seconds. Check "
                    f"that the cluster has room for each with {self._actor_options}, or raise timeout"
                )
            elif not done:
                return

    def _take(self, place: int, reference: Any) -> Reply | None:
        """Gets the latest reply of the actor in that place. If that is lost, it starts another and returns None."""
        actor = self._actors[place]
        try:
            reply: Reply = ray.get(reference, timeout=self._timeout)
        except LOSSES as error:
            self._replace(place, reference, error)
            return None
        if actor.starting is None:
            self.throughput.update(*np.maximum(np.subtract(reply.counts, actor.counts), 0).tolist())
        actor.counts = max(reply.counts, actor.counts)
        self._numbers[place] = actor.first_number + reply.traj_ids
        return reply

    def _replace(self, place: int, reference: Any, error: Exception) -> None:
        old, rows = self._actors[place], self._rows(place)
        if old.losses >= self._max_retries:
            raise RuntimeError(f"gave up after losing {old.losses + 1} actors for envs {rows}: {error}") from error
        with HeldSignals():
            ray.kill(old.handle)
            self._actors[place] = self._new_actor(place, None, int(self._numbers[place].max()) + 1, old.losses + 1)
            self._calls = [call for call in self._calls if call.reply != reference]
            self.lost_episodes += self._size * (old.starting is None)
        warn_from_outside(
            f"the actor with envs {rows[0]} to {rows[-1]} was lost, with its games and any steps not yet returned",
            RuntimeWarning,
        )

    def _wait(self, references: Sequence[Any]) -> None:
        _, waiting = (
            ray.wait(list(references), num_returns=len(references), timeout=self._timeout) if references else ((), ())
        )
        if waiting:
            raise TimeoutError(f"{len(waiting)} actors have not answered in {self._timeout} seconds: call it again")

    def _tell_all(self, method: str, arguments_for: Callable[[int], tuple[Any, ...]]) -> dict[int, Any]:
        """Calls a method that plays nothing, and returns the results by place. One that is starting does it later."""
        self._wait_for_actors(1)
        calls = [actor.handle.call.remote(method, *arguments_for(place)) for place, actor in enumerate(self._actors)]
        ready = self._ready()
        self._wait([calls[place] for place in ready])
        return {place: reply.result for place in ready if (reply := self._take(place, calls[place]))}

    def _play(
        self, method: str, request: str, plan: Callable[[], dict[int, tuple[Any, ...]] | None]
    ) -> list[tuple[_Call, Any]]:
        """Makes the calls that `plan` asks for until it returns None, and returns each with its result."""
        self._require_nothing_but(request)
        self._request, replies = request, dict[Any, Reply]()
        self.throughput.start()
        while True:
            self._wait_for_actors(1)
            with HeldSignals():
                for place, arguments in (plan() or {}).items():
                    actor = self._actors[place]
                    reference = actor.handle.call.remote(method, *arguments)
                    self._calls.append(_Call(place, actor.first_number, arguments, reference))
            calls = [call for call in self._calls if call.reply not in replies]
            self._wait([call.reply for call in calls])
            errors = []
            for call in calls:
                try:
                    if reply := self._take_result(call):
                        replies[call.reply] = reply
                except ray.exceptions.RayTaskError as error:  # the actor still has the steps that it played
                    self._calls.remove(call)
                    errors.append(error)
            if errors:
                raise errors[0]
            if plan() is None:
                break
        for message, category in (warning for reply in replies.values() for warning in reply.warnings):
            warn_from_outside(message, category)
        return [(call, replies[call.reply].result) for call in self._calls]

    def _take_result(self, call: _Call) -> Reply | None:
        actor = self._actors[call.place]
        if actor.first_number == call.first_number:
            if reply := self._take(call.place, call.reply):
                actor.losses = 0
            return reply
        try:  # its actor has been replaced since, and the steps may have outlived it
            return ray.get(call.reply, timeout=self._timeout)  # type: ignore[no-any-return, unused-ignore]
        except LOSSES:
            self._calls.remove(call)
            return None

    def _require_nothing_but(self, request: str) -> None:
        if self._calls and request != self._request:
            raise CallOrderError(f"an unfinished {self._request} has steps to return: repeat that call, or reset()")

    def _ids_for(self, place: Any, numbers: Any) -> Any:
        return numbers * self._count + place

    # ---- The local collector's interface

    @property
    def policy(self) -> Policy:
        """What the actors have copies of. Assigning it sends new copies, and so drops the old ones' memory."""
        return self._policy

    @policy.setter
    @_one_call_at_a_time
    def policy(self, policy: Policy) -> None:
        stored = ray.put(pickled(checked_policy(policy)))
        self._policy = policy
        self._tell_all("set_policy", lambda _: (stored,))

    @_one_call_at_a_time
    def set_weights(self, weights: Any) -> None:
        """Calls `set_weights(weights)` on `policy`, where bad ones fail first, and then on each actor's copy."""
        stored = ray.put(pickled(weights))
        weight_setter(self._policy)(weights)
        self._tell_all("set_weights", lambda _: (stored,))

    @_one_call_at_a_time
    def set_starts(self, snapshots: Sequence[GivenStart] | None, weights: ArrayLike | None = None) -> None:
        """As the vector env's, in every actor."""
        stored = ray.put(snapshots), ray.put(weights)
        self._change_starts("set_starts", stored, (copy.copy(snapshots), copy.copy(weights)))

    @_one_call_at_a_time
    def set_start_weights(self, weights: ArrayLike) -> None:
        """As the vector env's, in every actor."""
        self._change_starts("set_start_weights", (ray.put(weights),), (self._starts[0], copy.copy(weights)))

    def _change_starts(self, method: str, arguments: tuple[Any, ...], starts: tuple[Any, Any]) -> None:
        before = list(self._actors)
        while not self._tell_all(method, lambda _: arguments):  # until one has checked them
            pass
        self._starts = starts
        for old, actor in zip(before, self._actors, strict=True):
            if actor is not old:  # it was started meanwhile, with the old ones
                actor.handle.call.remote(method, *arguments)

    @_one_call_at_a_time
    def reset(self, seed: int | Sequence[int | None] | None = None, options: Mapping[str, Any] | None = None) -> None:
        """As `nlewrap.Collector.reset`. It waits for any actor that is being replaced."""
        seeds, options = self._checked_seeds(seed), dict(options or {})
        done: dict[int, Any] = {}
        while len(done) < self._count:
            self._wait_for_actors(self._count)
            done = self._tell_all("reset", lambda place: self._reset_arguments(place, seeds, options))
        self._calls, self._numbers[:] = [], np.arange(self._size)
        for actor in self._actors:
            actor.first_number = 0
        self._seeds = self._seeds if seed is None else seeds
        self._options = {**self._options} | {key: options[key] for key in options.keys() & {"level", "wizkit_items"}}

    @property
    def traj_ids(self) -> NDArray[np.int64]:
        """The id of each env's current episode. Ids grow within each actor, and no two episodes share one."""
        return np.ravel(self._ids_for(np.arange(self._count)[:, None], self._numbers))

    @_one_call_at_a_time
    def collect(self, steps: int, preempt_at: float | None = None) -> Rollout:
        """As `nlewrap.Collector.collect`. `preempt_at` is a share of each actor's envs."""
        arguments = integer("steps", steps, 1), preempt_at

        def plan() -> dict[int, tuple[Any, ...]] | None:
            ready = set(self._ready()) - {call.place for call in self._calls}
            return dict.fromkeys(ready, arguments) if ready or not self._calls else None

        parts: list[Rollout | None] = [None] * self._count
        for call, part in self._play("collect", f"collect({steps})", plan):
            ids = self._ids_for(call.place, call.first_number + part.traj_ids)
            parts[call.place] = dataclasses.replace(part, traj_ids=np.where(part.traj_ids < 0, -1, ids))
        if waiting := parts.count(None):
            message = f"{waiting * self._size} rows are padding, until their lost actors have been replaced"
            warn_from_outside(message, RuntimeWarning)
        rollout = joined_rollouts(parts, self._frames)
        self._calls = []  # last of all, so an interrupt before this loses no step
        return rollout

    @_one_call_at_a_time
    def episodes(self, n: int, reward_fn: RewardFn | None = None) -> list[Episode]:
        """As `nlewrap.Collector.episodes`, with an equal share from each actor. `reward_fn` runs there."""
        n = integer("n", n, 0)

        def plan() -> dict[int, tuple[Any, ...]] | None:
            missing = n - sum(call.arguments[0] for call in self._calls)
            places = sorted(self._ready(), key=lambda place: self._actors[place].counts[2])[:missing]
            shares = {place: len(range(turn, missing, len(places))) for turn, place in enumerate(places)}
            return {place: (share, reward_fn) for place, share in shares.items()} if missing else None

        episodes = []
        for call, part in self._play("episodes", f"episodes({n})", plan):
            for episode in copy.deepcopy(part):  # Ray's arrays are read-only
                episode.env_id += call.place * self._size
                episode.traj_id = self._ids_for(call.place, call.first_number + episode.traj_id)
                episodes.append(episode)
        self._calls = []
        return episodes

    def close(self) -> None:
        """Ends the actors."""
        actors, self._actors = self._actors, []
        end_actors(actor.handle for actor in actors)

    def __enter__(self) -> Collector:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @_one_call_at_a_time
    def __getstate__(self) -> dict[str, Any]:
        self._require_nothing_but("")
        saved = self._tell_all("save", lambda _: ())
        state = {
            name: value for name, value in super().__getstate__().items() if name not in ("_claim", "_calls", "_frames")
        }
        return state | {"_actors": [(saved.get(place), actor.first_number) for place, actor in enumerate(self._actors)]}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._numbers = self._numbers.copy()
        self._open(*zip(*state["_actors"], strict=True))
