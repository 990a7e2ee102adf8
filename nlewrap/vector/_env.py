"""The Gymnasium vector env."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from nlewrap._core import pool as native
from nlewrap._core.arrays import ArraySet, FreshArrays, ReusedArrays, empty_arrays
from nlewrap._core.infos import STEP_KEYS, Info
from nlewrap._core.pool import Ids, Outcomes, Pool, quick_batch
from nlewrap._util.calls import Claim, change_and_follow, exclusive, warn_from_outside
from nlewrap._util.checks import choices, integer, integers
from nlewrap._util.host import usable_cpus
from nlewrap.env.base import NLE
from nlewrap.errors import CallOrderError, EngineWarning
from nlewrap.observations import Observation, allocate
from nlewrap.pickles import _stored_as
from nlewrap.replay import Snapshot, _engine_error
from nlewrap.seeds import Seeds
from nlewrap.throughput import ThroughputMeter
from nlewrap.vector._arguments import Starts
from nlewrap.vector._games import make_games
from nlewrap.vector._infos import add_events, ordinary_infos, put
from nlewrap.vector._inspection import VectorInspection, one_call_at_a_time
from nlewrap.vector._spaces import batched_space

Batch = tuple[Observation, NDArray[np.float64], NDArray[np.bool_], NDArray[np.bool_], Info]

_Result = TypeVar("_Result")

_NATIVE_MODES = {
    AutoresetMode.NEXT_STEP: native.NEXT_STEP,
    AutoresetMode.SAME_STEP: native.SAME_STEP,
    AutoresetMode.DISABLED: native.DISABLED,
}
# A copy makes these afresh. So the caller's buffers stay with the original, and the space's bounds take no memory.
_NOT_COPIED = ("observation_space", "_native_mode", "_fresh", "_kept", "_output", "_all_ids", "_read_only")


@_stored_as("nlewrap.vector")
class NetHackVectorEnv(VectorInspection, gym.vector.VectorEnv[Observation, Any, Any]):
    """Many games of one task, stepped by a pool of native threads. `gym.make_vec` makes one.

    Each env plays exactly as the single env does with the same seed and actions. A call that is refused does nothing.
    While one is under way, any other but `close` raises CallOrderError.

    Args:
        task: The single env's class, such as `nlewrap.env.tasks.NetHackScore`.
        num_envs: From 1 to 16,384.
        num_threads: By default, the number of CPUs that this process may use, within any cgroup's quota.
        batch_size: How many envs `recv` returns. By default, all.
        autoreset_mode: Any of Gymnasium's three.
        copy: Returns new arrays from each step. False reuses the env's own.
        **kwargs: The single env's arguments. `character` and `level` may be sequences, with one for each env.

    Attributes:
        throughput: Counts the steps and game turns played.

    Raises:
        TypeError: If `task` overrides a method or a rule, since no Python runs for each game.
        ValueError: For a bad argument.
        MemoryError: If the process has no room for so many games.
    """

    def __init__(
        self,
        task: type[NLE],
        num_envs: int = 1,
        *,
        num_threads: int | None = None,
        batch_size: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        copy: bool = True,
        **kwargs: Any,
    ) -> None:
        self.num_envs = count = integer("num_envs", num_envs, 1, native.MAX_ENVS)
        threads = min(usable_cpus(), native.MAX_THREADS) if num_threads is None else num_threads
        self.num_threads = min(integer("num_threads", threads, 1, native.MAX_THREADS), count)
        self.batch_size = count if batch_size is None else integer("batch_size", batch_size, 1, count)
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        cores, model = make_games(task, count, kwargs)
        self._pool = Pool(cores, self.num_threads, bytes(model._action_keys.values()), [False] * count)
        self._copy = bool(copy)

        self.actions = model.actions
        self.render_mode = model.render_mode
        self.metadata = {**task.metadata, "autoreset_mode": self.autoreset_mode}
        self.single_observation_space = model.observation_space
        self.single_action_space = model.action_space
        self.action_space = batch_space(model.action_space, count)
        self.throughput = ThroughputMeter()
        self._make_what_is_not_copied()

    def _make_what_is_not_copied(self) -> None:
        keys, count = self._pool.keys, self.num_envs
        self.observation_space = batched_space(keys, count)
        self._native_mode = _NATIVE_MODES[self.autoreset_mode]
        self._fresh = FreshArrays(keys, (count,))
        self._kept = ReusedArrays(allocate(keys, count))  # for `send`; zeroed pages cost nothing until it is called
        self._output: FreshArrays | ReusedArrays = self._fresh if self._copy else self._kept
        self._read_only = Claim()
        self._all_ids = np.arange(count)
        self._pool.make_ready(self._output, self._native_mode)

    @one_call_at_a_time
    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name not in _NOT_COPIED}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._make_what_is_not_copied()

    @property
    def in_flight(self) -> int:
        """How many envs have been sent and not yet received."""
        state = self._pool.state
        return 0 if state.phase == native.JOINING else int(state.in_flight)

    @property
    def revision(self) -> int:
        """Grows by one with each call that steps, resets or restores any game."""
        return int(self._pool.state.revision)

    @exclusive(operator.attrgetter("_read_only"), object)
    def call_read_only(self, function: Callable[..., _Result], *arguments: Any) -> _Result:
        """Calls `function(*arguments)`, such as a user's policy, and returns what it does.

        Meanwhile the games can be looked at, and a call that would change or receive any raises CallOrderError.
        """
        return function(*arguments)

    def _require_writable(self, call: str) -> None:
        if self._read_only:
            raise CallOrderError(f"{call}() can't run now: a policy may look at the envs, but not change them")

    def _require_idle(self, call: str) -> None:
        self._require_writable(call)
        self._finish_interrupted_call()
        if self._pool.state.in_flight:
            raise CallOrderError(f"{call}() can't run while envs are in flight: recv() them first, or reset()")

    def _mode(self, given: AutoresetMode | str | None) -> int:
        return int(self._native_mode if given is None else _NATIVE_MODES[AutoresetMode(given)])

    # ---- Starting episodes

    def _send_starts(self, starts: Starts, joining: bool) -> Observation:
        output = starts.buffers or (self._output if joining else self._lasting_arrays())
        obs, target = output.take()

        def follow() -> None:
            self._output = starts.buffers or self._output
            self._pool.make_ready(self._output, self._native_mode)
            super(NetHackVectorEnv, self).reset(seed=starts.first_seed)
            self.throughput.start()

        change_and_follow(
            lambda: self._pool.send_starts(starts.ids, starts.starts, target, joining=joining),
            lambda: self.revision,
            follow,
        )
        return obs

    def _start_and_wait(self, starts: Starts) -> tuple[Observation, Outcomes]:
        obs, outcomes = self._send_starts(starts, joining=True), self._pool.join(len(starts.ids))
        for env_id in starts.ids[outcomes["faulted"]].tolist():
            raise _engine_error(self._pool.fault(env_id))
        return obs, outcomes

    @one_call_at_a_time
    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, Info]:
        """Resets every env, or some. Steps in flight are finished and dropped.

        Args:
            seed: Env `i` gets `seed + i`, or its entry in a sequence.
            options: "reset_mask" has a bool for each env, true for those to reset. The others are the single env's,
                with "seeds", "snapshot" and "level" as one for all or one for each, and "buffers" as
                `[num_envs, ...]`.

        Returns:
            The frames of all `num_envs`, and the infos of those that were reset.

        Raises:
            ValueError: For a bad option.
            EngineError: If NetHack itself fails to start a game. The other envs are reset all the same.
        """
        pool = self._pool
        self._require_writable("reset")
        starts = Starts.of_reset(pool, seed, options)
        pool.join()
        obs, outcomes = self._start_and_wait(starts)
        by_env, mask = np.zeros(self.num_envs, outcomes.dtype), np.zeros(self.num_envs, bool)
        by_env[starts.ids], mask[starts.ids] = outcomes, True
        info = ordinary_infos(by_env, mask)
        for env_id in starts.ids.tolist():
            put(info, self.num_envs, env_id, pool.cores[env_id].identity())
        return obs, info

    @one_call_at_a_time
    def restore(
        self,
        snapshots: Snapshot | Sequence[Snapshot],
        env_ids: Any = None,
        seeds: Seeds | Sequence[Seeds | None] | None = None,
    ) -> Observation:
        """Restores one snapshot into many envs, or one into each.

        Args:
            snapshots: Of the same task, with the same settings.
            env_ids: The envs to restore into. By default, all.
            seeds: New ones, for all or for each, give the same state another future.

        Returns:
            The frames of all `num_envs`.

        Raises:
            ValueError: If the settings differ, or for a bad or repeated id.
            CallOrderError: If envs are in flight.
        """
        self._require_idle("restore")
        return self._start_and_wait(Starts.of_restore(self._pool, snapshots, env_ids, seeds))[0]

    # ---- In lockstep

    def step(
        self,
        actions: Any,
        env_ids: Any = None,
        *,
        autoreset_mode: AutoresetMode | str | None = None,
        warn: bool = True,
    ) -> Batch:
        """Steps every env, or some, and waits for them.

        Args:
            actions: One for each env that steps, as whole numbers of any type.
            env_ids: The envs to step. Their rows then come in this order, in new arrays.
            autoreset_mode: For this step, in place of the env's own.
            warn: False leaves out the `EngineWarning` for a fault. The info still tells of it.

        Returns:
            Gymnasium's frames, rewards, `terminated`, `truncated` and infos.

        Raises:
            ValueError: For a bad action, or a bad or repeated id.
            ResetNeededError: Before every env has been reset, or if an episode is over and autoreset is disabled.
            CallOrderError: If envs are in flight.
        """
        is_usual = env_ids is None and autoreset_mode is None and not self._read_only
        ready = self._pool.ready if is_usual else None
        batch: Batch | None = quick_batch(ready, actions, self.throughput, NetHackVectorEnv._finish_step, self, warn)
        return batch or self._step(actions, env_ids, self._mode(autoreset_mode), warn)

    @one_call_at_a_time
    def _step(self, actions: Any, env_ids: Any, mode: int, warn: bool) -> Batch:
        pool = self._pool
        self._require_idle("step")
        if env_ids is None:
            obs, target = self._output.take()
            pool.step_all(choices("actions", actions, self.num_envs), target, mode)
            return self._finish_step(obs, warn)
        ids = integers("env_ids", env_ids)
        actions, packed = choices("actions", actions, len(ids)), self._output is self._fresh
        if packed and len(ids) < self.num_envs:
            target = ArraySet(obs := empty_arrays(pool.keys, (len(ids),)))
        else:
            obs, target = self._output.take()
        pool.send_steps(ids, actions, target, mode, joining=True, packed=packed)
        outcomes = pool.join(len(ids))
        return self._batch(obs if packed else _rows(obs, ids), outcomes, ids, warn)

    def _finish_step(self, obs: Observation, warn: bool) -> Batch:
        outcomes, columns = self._pool.finish_step_all(), self._pool.columns.take()[0]
        for member, column in columns.items():
            column[...] = outcomes[member]
        return self._batch(obs, outcomes, self._all_ids, warn, columns)

    def _batch(self, obs: Observation, outcomes: Outcomes, ids: Ids, warn: bool, columns: Any = None) -> Batch:
        steps, turns, ended, began = self._pool.tally()
        self.throughput.update(steps, turns, ended)
        if columns is None:
            flags = ("reward", "terminated", "truncated")
            columns = {member: outcomes[member] for member in STEP_KEYS.values()}
            columns |= {member: outcomes[member].copy() for member in flags}
        info = ordinary_infos(columns, self._pool.all_true[: len(ids)])
        if ended or began:
            for message in add_events(info, self._pool, outcomes, ids):
                if warn:
                    warn_from_outside(message, EngineWarning)
        return obs, columns["reward"], columns["terminated"], columns["truncated"], info

    # ---- First ready, first served

    def _lasting_arrays(self) -> ReusedArrays:
        """Where envs that are in flight write: a row for each, which stays until it is received."""
        return self._output if isinstance(self._output, ReusedArrays) else self._kept

    @one_call_at_a_time
    def async_reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> None:
        """Starts a `reset`, with the same arguments, and returns at once. `recv` gives the first frames.

        With a "reset_mask", the envs outside it may be in flight, and they stay to be received.

        Raises:
            CallOrderError: If an env in the mask is in flight, or straight after a reset of every env.
        """
        pool = self._pool
        self._require_writable("async_reset")
        starts = Starts.of_reset(pool, seed, options)
        if options and options.get("reset_mask") is not None:
            self._finish_interrupted_call()
            if pool.state.in_flight and starts.buffers is not None:
                raise CallOrderError("buffers can't be registered while envs are in flight: recv() them first")
        elif pool.state.phase == native.SENT_RESET:
            raise CallOrderError("async_reset() was just called: recv() comes next")
        else:
            pool.join()
        self._send_starts(starts, joining=False)

    @one_call_at_a_time
    def send(self, actions: Any, env_id: Any = None, *, autoreset_mode: AutoresetMode | str | None = None) -> None:
        """Starts a step for some envs, and returns at once.

        Args:
            actions: One for each of those envs.
            env_id: The envs, such as those that `recv` has just returned. By default, all.
            autoreset_mode: For these steps, in place of the env's own.

        Raises:
            CallOrderError: If one of the envs is in flight. The other errors are those of `step`.
        """
        self._require_writable("send")
        ids = self._all_ids if env_id is None else integers("env_id", env_id)
        actions, mode = choices("actions", actions, len(ids)), self._mode(autoreset_mode)
        self._finish_interrupted_call()
        self._pool.send_steps(ids, actions, self._lasting_arrays(), mode, joining=False)

    @one_call_at_a_time
    def recv(self, timeout: float = 60.0, *, batch_size: int | None = None, warn: bool = True) -> Batch:
        """Waits for the first envs to finish.

        Args:
            timeout: In seconds.
            batch_size: How many to wait for, in place of the env's own `batch_size`.
            warn: As for `step`.

        Returns:
            What `step` does, for those envs and in new arrays. `info["env_id"]` says which they are.

        Raises:
            TimeoutError: After `timeout`. Nothing is lost: call it again.
            CallOrderError: If fewer envs than that are in flight.
        """
        count = self.batch_size if batch_size is None else integer("batch_size", batch_size, 1, self.num_envs)
        if not (isinstance(timeout, int | float | np.number) and timeout >= 0):
            raise ValueError(f"timeout must be a number of seconds, not {timeout!r}")
        self._pool.check_open()
        self._require_writable("recv")
        if self.in_flight < count:
            raise CallOrderError(
                f"recv() needs {count} envs in flight and there are {self.in_flight}: "
                "call async_reset() or send() first"
            )
        ids, outcomes = self._pool.receive(count, timeout)
        batch = self._batch(_rows(self._lasting_arrays().arrays, ids), outcomes, ids, warn)
        batch[4].update(env_id=ids, _env_id=self._pool.all_true[:count])
        return batch

    def close_extras(self, **kwargs: Any) -> None:
        """Stops the threads and frees the games. `close` calls it, and is safe from any thread or signal handler."""
        if hasattr(self, "_pool"):
            self._pool.close()


def _rows(arrays: Observation, ids: Ids) -> Observation:
    return {key: array.take(ids, axis=0) for key, array in arrays.items()}
