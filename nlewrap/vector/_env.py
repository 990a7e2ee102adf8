"""The Gymnasium vector env."""

from __future__ import annotations

import contextlib
import operator
import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import ArrayLike

from nlewrap._core import pool as native
from nlewrap._core.arrays import ArraySet, FreshArrays, ReusedArrays, empty_arrays, given_as_out, zeroed_arrays
from nlewrap._core.infos.keys import Info
from nlewrap._core.infos.numeric import wants_numbers
from nlewrap._core.levels import Supply
from nlewrap._core.pool import Ids, Outcomes, Pool
from nlewrap._core.replays.pool_recorder import PoolRecorder
from nlewrap._core.replays.replay_folder import ReplayFolder
from nlewrap._core.settings.seeding import space_for_copy
from nlewrap._util.calls import Claim, change_and_follow, exclusive
from nlewrap._util.checks import integer, integers
from nlewrap._util.files import StrPath
from nlewrap._util.host import usable_cpus
from nlewrap._util.pickling import stored_as
from nlewrap.env._starts import GivenStart, checked_starts, with_weights
from nlewrap.env.base import NLE
from nlewrap.errors import CallOrderError
from nlewrap.observations import Observation
from nlewrap.replay import Snapshot
from nlewrap.replay._replay import engine_error, engine_errors
from nlewrap.seeds import Seeds
from nlewrap.throughput import ThroughputMeter
from nlewrap.vector._arguments import Resets
from nlewrap.vector._games import make_games
from nlewrap.vector._infos import ordinary_infos, put
from nlewrap.vector._inspection import one_call_at_a_time
from nlewrap.vector._judge import Judge
from nlewrap.vector._results import Batch, Returned, VectorResults
from nlewrap.vector._spaces import batched_space

_Result = TypeVar("_Result")

_NUMBERS = float, int, np.number
_LONG_WAIT = 1.0  # seconds, beside which a quick receive's wait is nothing
_NATIVE_MODES = {
    AutoresetMode.NEXT_STEP: native.NEXT_STEP,
    AutoresetMode.SAME_STEP: native.SAME_STEP,
    AutoresetMode.DISABLED: native.DISABLED,
}
# A copy makes these afresh. So the caller's buffers stay with the original, and the space's bounds take no memory.
_NOT_COPIED = (
    "observation_space",
    "_native_mode",
    "_fresh",
    "_kept",
    "_output",
    "_all_ids",
    "_recorder",
    "_read_only",
    "_judging",
)


@stored_as("nlewrap.vector")
class NetHackVectorEnv(VectorResults, gym.vector.VectorEnv[Observation, Any, Any]):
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
        judge: `judge(obs, rewards, env_ids)` is called once for each batch, with the rows of the envs that stepped
            and before any autoreset. It returns their rewards, and which of them to terminate. If it raises, `step`
            takes its steps back, and the next `recv` has them again.
        infos: "numeric" gives only numbers, under the same keys at every reset and step.
        record: A folder for a replay of each episode that ends. One that can't be written gives a warning and is kept.
            Each later `step`, `send` and `close` first tries again, and raises the OSError.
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
        judge: Judge | None = None,
        infos: str = "full",
        record: StrPath | None = None,
        **kwargs: Any,
    ) -> None:
        self.num_envs = count = integer("num_envs", num_envs, 1, native.MAX_ENVS)
        threads = min(usable_cpus(), native.MAX_THREADS) if num_threads is None else num_threads
        self.num_threads = min(integer("num_threads", threads, 1, native.MAX_THREADS), count)
        self.batch_size = count if batch_size is None else integer("batch_size", batch_size, 1, count)
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        if judge is not None and not callable(judge):
            raise TypeError(f"judge must be a function, not {judge!r}")
        self.judge_failures = 0
        self._judge, self.infos = judge, "numeric" if wants_numbers(infos) else "full"
        cores, model = make_games(task, count, kwargs)
        self._folder = None if record is None else ReplayFolder(record)
        self._pool = Pool(cores, self.num_threads, [False] * count, judge is not None, record is not None)
        self._copy = bool(copy)

        self.render_mode = model.render_mode
        self.metadata = {**task.metadata, "autoreset_mode": self.autoreset_mode}
        self.single_observation_space = model.observation_space
        self.single_action_space = self._pool.actions.space()
        self.action_space = self._pool.actions.batched_space(count)
        self.throughput = ThroughputMeter()
        self._make_what_is_not_copied()

    def _make_what_is_not_copied(self) -> None:
        keys, crop, count = self._pool.keys, self._pool.crop, self.num_envs
        self.observation_space = batched_space(keys, crop, count)
        self._native_mode = _NATIVE_MODES[self.autoreset_mode]
        self._fresh = FreshArrays(keys, crop, (count,))
        self._kept = ReusedArrays(zeroed_arrays(keys, crop, (count,)), crop)  # for `send`
        self._output = self._fresh if self._copy else self._kept
        self._read_only, self._judging = Claim(), Claim()
        self._recorder = None if self._folder is None else PoolRecorder(self._pool, self._folder)
        self._all_ids = np.arange(count)
        self._pool.step_quickly_into(self._output)

    @one_call_at_a_time
    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in super().__getstate__().items() if name not in _NOT_COPIED}
        if not any(core.is_seeded for core in self._pool.cores):
            state |= {name: space_for_copy(state[name]) for name in ("action_space", "single_action_space")}
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._make_what_is_not_copied()

    @property
    def in_flight(self) -> int:
        """How many envs have been sent and not yet received."""
        state = self._pool.state
        held = 0 if state.held_joined else state.held
        return 0 if state.phase == native.JOINING else int(state.in_flight + held)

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
        if self._read_only or self._judging:
            who = "judge" if self._judging else "policy"
            raise CallOrderError(f"{call}() can't run now: a {who} may look at the envs, but not change them")

    def _require_idle(self, call: str) -> None:
        self._require_writable(call)
        self._finish_interrupted_call()
        if self.in_flight:
            raise CallOrderError(f"{call}() can't run while envs are in flight: recv() them first, or reset()")

    def _mode(self, given: AutoresetMode | str | None) -> int:
        return int(self._native_mode if given is None else _NATIVE_MODES[AutoresetMode(given)])

    # ---- Starting episodes

    def _send_resets(self, resets: Resets, joining: bool) -> Observation:
        output = resets.buffers or (self._output if joining else self._lasting_arrays())
        if not joining:
            self._pool.expect_batches_of(self.batch_size)
        obs, target = output.take()

        def follow() -> None:
            self._output = resets.buffers or self._output
            self._pool.step_quickly_into(self._output)
            super(NetHackVectorEnv, self).reset(seed=resets.first_seed)
            self.throughput.start()

        change_and_follow(
            lambda: self._pool.send_resets(resets.ids, resets.resets, target, joining=joining),
            lambda: self.revision,
            follow,
        )
        return obs

    def _drop_steps_in_flight(self, resets: Resets) -> None:
        self._pool.join()
        if self._pool.state.held:
            self._pool.take_back_held(but_for=set(resets.ids.tolist()))

    def _start_and_wait(self, resets: Resets) -> tuple[Observation, Outcomes]:
        obs, outcomes = self._send_resets(resets, joining=True), self._pool.join(len(resets.ids))
        self._deliver()
        for env_id in resets.ids[outcomes["faulted"]].tolist():
            raise engine_error(self._pool.fault(env_id))
        return obs, outcomes

    @one_call_at_a_time
    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, Info]:
        """Resets every env, or some. Steps in flight are finished and dropped.

        Args:
            seed: Env `i` gets `seed + i`, or its entry in a sequence.
            options: "reset_mask" has a bool for each env, true for those to reset. The others are the single env's,
                with "seeds", "snapshot", "start" and "level" as one for all or one for each, and "buffers" as
                `[num_envs, ...]`.

        Returns:
            The frames of all `num_envs`, and the infos of those that were reset.

        Raises:
            ValueError: For a bad option.
            EngineError: If NetHack itself fails to start a game. The other envs are reset all the same.
        """
        pool = self._pool
        self._require_writable("reset")
        resets = Resets.of_reset(pool, seed, options)
        self._drop_steps_in_flight(resets)
        obs, outcomes = self._start_and_wait(resets)
        by_env, mask = np.zeros(self.num_envs, outcomes.dtype), np.zeros(self.num_envs, bool)
        by_env[resets.ids], mask[resets.ids] = outcomes, True
        info = ordinary_infos(pool, {key: by_env[key].copy() for key in pool.step_keys}, mask)
        put(info, self.num_envs, {env_id: pool.cores[env_id].identity() for env_id in resets.ids.tolist()})
        return obs, self._as_asked(info, self.num_envs)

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
        return self._start_and_wait(Resets.of_restore(self._pool, snapshots, env_ids, seeds))[0]

    @one_call_at_a_time
    def set_starts(self, snapshots: Sequence[GivenStart] | None, weights: ArrayLike | None = None) -> None:
        """As the single env's, for resets and autoresets. Steps that are in flight still have the old ones."""
        with engine_errors():
            self._pool.set_starts(checked_starts(snapshots, weights, self._pool.cores[0].setup.config))

    @one_call_at_a_time
    def set_start_weights(self, weights: ArrayLike) -> None:
        """As the single env's. It is cheap enough to call after every batch."""
        self._pool.set_starts(with_weights(self._pool.starts, weights))

    @contextlib.contextmanager
    def borrowed(self) -> Iterator[None]:
        """After this block, each env again has the level, wishes and seeds that it had for later episodes."""
        before = self._of_each_env(lambda core: (core.supply, core.carryover()))
        try:
            yield
        finally:
            if not self.closed:
                self._give_back(before)

    @one_call_at_a_time
    def _give_back(self, before: Sequence[tuple[Supply | None, dict[str, Any]]]) -> None:
        self._finish_interrupted_call()
        for core, (supply, carryover) in zip(self._pool.cores, before, strict=True):
            unseeded: dict[str, Any] = {"stream": secrets.randbits(64), "seeded": False}
            core.carry_over(**unseeded | carryover)
            if supply is not None:
                core.set_supply(supply)

    # ---- In lockstep

    def step(
        self,
        actions: Any,
        env_ids: Any = None,
        *,
        out: Mapping[str, Any] | None = None,
        copy: bool = False,
        autoreset_mode: AutoresetMode | str | None = None,
        warn: bool = True,
    ) -> Batch:
        """Steps every env, or some, and waits for them.

        Args:
            actions: One for each env that steps, as whole numbers of any type. In a list, any may be a string, as
                the single env takes.
            env_ids: The envs to step. Their rows then come in this order, in new arrays.
            out: An array for each key, with a row for each env that steps, such as a slice of a rollout. The frames are
                written there, and nowhere else.
            copy: With `out`, returns the frames in new arrays as well, which are safe to change. The threads do the
                copying.
            autoreset_mode: For this step, in place of the env's own.
            warn: False leaves out the `EngineWarning` for a fault. The info still tells of it.

        Returns:
            Gymnasium's frames, rewards, `terminated`, `truncated` and infos.

        Raises:
            ValueError: For a bad action, or a bad or repeated id.
            ResetNeededError: Before every env has been reset, or if an episode is over and autoreset is disabled.
            CallOrderError: If envs are in flight.
        """
        mode = self._native_mode if autoreset_mode is None else self._mode(autoreset_mode)
        if (env_ids is None or self._is_same_as_all(env_ids)) and self._is_as_usual():
            batch: Batch | None = self._pool.step_quickly(actions, mode, self._finished, warn, out, bool(copy))
            if batch:
                return batch
        return (self._step if self._judge is None else self._step_and_judge)(actions, env_ids, out, copy, mode, warn)

    def _is_as_usual(self) -> bool:
        return not (self._read_only or (self._recorder and self._recorder.is_behind))

    def _is_same_as_all(self, env_ids: Any) -> bool:
        """The collector and the adapters always name their envs, and usually name them all."""
        ids = self._all_ids
        is_alike = type(env_ids) is np.ndarray and env_ids.dtype == ids.dtype and env_ids.shape == ids.shape
        return is_alike and self._output is self._fresh and env_ids.tobytes() == ids.tobytes()

    @one_call_at_a_time
    def _step(self, actions: Any, env_ids: Any, out: Any, copy: bool, mode: int, warn: bool) -> Batch:
        frames, outcomes, ids = self._send_and_join(actions, env_ids, out, copy, mode)
        return self._batch(frames(), outcomes, ids, warn)

    def _send_and_join(self, actions: Any, env_ids: Any, out: Any, copy: bool, mode: int) -> Returned:
        self._require_idle("step")
        self._save_episodes()
        pool, ids = self._pool, self._all_ids if env_ids is None else integers("env_ids", env_ids)
        given = None if out is None else given_as_out(out, pool.keys, pool.crop, len(ids))
        packed = given is not None or self._output is self._fresh
        if given is not None and not copy:
            obs, target = given.arrays.copy(), given
        elif packed and (len(ids) < self.num_envs or self._output is not self._fresh):
            target = ArraySet(obs := empty_arrays(pool.keys, pool.crop, (len(ids),)), pool.crop)
        else:
            obs, target = self._output.take()
        pool.send_steps(ids, actions, target, mode, joining=True, packed=packed, copies=given if copy else None)
        outcomes = pool.join(len(ids))
        pool.check_open()
        self._deliver(... if env_ids is None else ids)
        return Returned(lambda: obs if packed or env_ids is None else _rows(obs, ids), outcomes, ids)

    _step_and_hold = one_call_at_a_time(_send_and_join)

    def _step_and_judge(self, actions: Any, env_ids: Any, out: Any, copy: bool, mode: int, warn: bool) -> Batch:
        steps = self._step_and_hold(actions, env_ids, out, copy, mode)
        try:
            return self._judged(steps, warn)
        except Exception:  # after Ctrl-C, the next call does this
            if self._pool.state.held:
                self._take_back_steps()
            raise

    @one_call_at_a_time
    def _take_back_steps(self) -> None:
        self._pool.take_back_held()
        if isinstance(self._output, ReusedArrays):
            self._pool.observe(self._all_ids, self._output)
            self._deliver()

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
        resets = Resets.of_reset(pool, seed, options)
        if options and options.get("reset_mask") is not None:
            self._finish_interrupted_call()
            if self.in_flight and resets.buffers is not None:
                raise CallOrderError("buffers can't be registered while envs are in flight: recv() them first")
        elif pool.state.phase == native.SENT_RESET:
            raise CallOrderError("async_reset() was just called: recv() comes next")
        else:
            self._drop_steps_in_flight(resets)
        self._send_resets(resets, joining=False)

    def send(self, actions: Any, env_id: Any = None, *, autoreset_mode: AutoresetMode | str | None = None) -> None:
        """Starts a step for some envs, and returns at once.

        Args:
            actions: One for each of those envs.
            env_id: The envs, such as those that `recv` has just returned. By default, all.
            autoreset_mode: For these steps, in place of the env's own.

        Raises:
            CallOrderError: If one of the envs is in flight. The other errors are those of `step`.
        """
        mode = self._native_mode if autoreset_mode is None else self._mode(autoreset_mode)
        if not (self._is_as_usual() and self._pool.send_quickly(actions, env_id, mode)):
            self._send(actions, env_id, mode)

    @one_call_at_a_time
    def _send(self, actions: Any, env_id: Any, mode: int) -> None:
        self._require_writable("send")
        ids = self._all_ids if env_id is None else integers("env_id", env_id)
        self._finish_interrupted_call()
        self._save_episodes()
        self._pool.expect_batches_of(self.batch_size)
        self._pool.send_steps(ids, actions, self._lasting_arrays(), mode, joining=False)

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
        if not (isinstance(timeout, _NUMBERS) and timeout >= 0):
            raise ValueError(f"timeout must be a number of seconds, not {timeout!r}")
        if self._judge is not None:
            steps = self._receive_and_hold(count, timeout)
            return self._with_ids(self._judged(steps, warn), steps.ids)
        is_usual = (
            count == self.batch_size and timeout >= _LONG_WAIT and not (self._read_only or self._output.is_copied)
        )
        batch: Batch | None = self._pool.receive_quickly(self._received, warn) if is_usual else None
        return batch or self._recv(count, timeout, warn)

    def _received(self, batch: Batch, warn: bool, outcomes: Outcomes, ids: Ids) -> Batch:
        return self._with_ids(self._finished(batch, warn, outcomes, ids), ids)

    @one_call_at_a_time
    def _recv(self, count: int, timeout: float, warn: bool) -> Batch:
        frames, outcomes, ids = self._receive(count, timeout)
        return self._with_ids(self._batch(frames(), outcomes, ids, warn), ids)

    def _with_ids(self, batch: Batch, ids: Ids) -> Batch:
        mask = self._pool.all_true[: len(ids)]
        batch[4].update(env_id=ids, _env_id=mask if self.infos == "full" else mask.copy())
        return batch

    def _receive(self, count: int, timeout: float) -> Returned:
        self._pool.check_open()
        self._require_writable("recv")
        if self.in_flight < count:
            raise CallOrderError(
                f"recv() needs {count} envs in flight and there are {self.in_flight}: "
                "call async_reset() or send() first"
            )
        ids, outcomes = self._pool.receive(count, timeout)
        self._deliver(ids)
        gathered = self._pool.received_frames()
        return Returned(lambda: gathered or _rows(self._lasting_arrays().arrays, ids), outcomes, ids)

    _receive_and_hold = one_call_at_a_time(_receive)

    def close_extras(self, **kwargs: Any) -> None:
        """Stops the threads and frees the games. `close` calls it, and is safe from any thread or signal handler."""
        if hasattr(self, "_pool"):
            self._pool.close()
        if (recorder := vars(self).get("_recorder")) is not None:
            recorder.finish()


def _rows(arrays: Observation, ids: Ids) -> Observation:
    return {key: array.take(ids, axis=0) for key, array in arrays.items()}
