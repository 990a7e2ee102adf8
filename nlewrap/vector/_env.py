"""The Gymnasium vector env."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from nlewrap._checks import integer
from nlewrap._core import Core, Setup
from nlewrap._fresh_arrays import FreshArrays
from nlewrap._native import error_for, lib
from nlewrap.env.base import NLE
from nlewrap.errors import CallOrderError
from nlewrap.observations import Observation, _arrays_to_observe
from nlewrap.seeds import Seeds, _checked
from nlewrap.snapshot import Snapshot
from nlewrap.throughput import ThroughputMeter
from nlewrap.vector import _pool
from nlewrap.vector._arguments import Reset, checked_ids, one_each
from nlewrap.vector._infos import Info, add_events, ordinary_infos, put
from nlewrap.vector._pool import OUTCOME, Pool, integers
from nlewrap.vector._prompts import PromptAccess
from nlewrap.vector._showing import NO_TTYRECS, Showing
from nlewrap.vector._spaces import batched_space

Batch = tuple[Observation, NDArray[np.float64], NDArray[np.bool_], NDArray[np.bool_], Info]

_NATIVE_MODES = {
    AutoresetMode.NEXT_STEP: _pool.NEXT_STEP,
    AutoresetMode.SAME_STEP: _pool.SAME_STEP,
    AutoresetMode.DISABLED: _pool.DISABLED,
}


def _read_only_ones(size: int) -> NDArray[np.bool_]:
    ones = np.ones(size, bool)
    ones.flags.writeable = False
    return ones


class NetHackVectorEnv(PromptAccess, Showing, gym.vector.VectorEnv[Observation, Any, Any]):
    """Many games of one task, stepped by a pool of native threads. `gym.make_vec` makes one.

    Each env plays exactly as the single env does with the same seed and actions.

    Args:
        task: The single env's class, such as `nlewrap.env.tasks.NetHackScore`.
        num_envs: From 1 to 16,384.
        num_threads: By default, the number of CPUs that this process may use.
        batch_size: How many envs `recv` returns. By default, all.
        autoreset_mode: Any of Gymnasium's three.
        copy: Returns new arrays from each step. False reuses the env's own.
        **kwargs: The single env's arguments. `character` may be a sequence, with one for each env.

    Attributes:
        throughput: Counts the steps and game turns played.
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
        self.num_envs = integer("num_envs", num_envs, 1, lib.NW_MAX_GAMES)
        threads = min(len(os.sched_getaffinity(0)), lib.NW_MAX_THREADS) if num_threads is None else num_threads
        self.num_threads = min(integer("num_threads", threads, 1, lib.NW_MAX_THREADS), self.num_envs)
        self.batch_size = self.num_envs if batch_size is None else integer("batch_size", batch_size, 1, self.num_envs)
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        if kwargs.get("save_ttyrec_every"):
            raise ValueError(NO_TTYRECS)
        if kwargs.get("max_episode_steps") == -1:  # gym.make's way to say that there is no limit
            kwargs["max_episode_steps"] = None

        # A single env for each character checks the arguments and supplies the task's defaults.
        characters = one_each("character", kwargs.pop("character", None), self.num_envs, str)
        setups: dict[str | None, Setup] = {}
        for character in dict.fromkeys(characters):
            model = task(**kwargs) if character is None else task(character=character, **kwargs)
            setups[character] = model._core.setup
            model.close()
        if model._judged_in_python:
            raise TypeError(
                f"{task.__name__} has rules in Python, which can't run on native threads: use SyncVectorEnv"
            )
        cores = [Core(setups[character], own_arrays=False) for character in characters]
        self._pool = Pool(cores, self.num_threads, bytes(model._action_keys.values()))

        self.actions = model.actions
        self.render_mode = model.render_mode
        self.metadata = {**task.metadata, "autoreset_mode": self.autoreset_mode}
        self.single_observation_space = model.observation_space
        self.single_action_space = model.action_space
        self.action_space = batch_space(model.action_space, self.num_envs)
        self.observation_space = batched_space(self._pool.keys, self.num_envs)
        self.throughput = ThroughputMeter()

        self._native_mode = _NATIVE_MODES[self.autoreset_mode]
        self._copying = self._copy = bool(copy)
        self._fresh_arrays = FreshArrays(self._pool.keys, (self.num_envs,))
        self._every_env = _read_only_ones(self.num_envs)
        self._all_started = False
        self._sending = False  # whether what is in flight came from `send`, or from a call that was interrupted
        self._awaiting_first_recv = False

    def __getstate__(self) -> dict[str, Any]:
        """Copying the space would give its bounds the memory that they were made to avoid."""
        return {name: value for name, value in vars(self).items() if name != "observation_space"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.observation_space = batched_space(self._pool.keys, self.num_envs)
        self._copying = self._copy  # the caller's buffers stay with the original
        self._every_env = _read_only_ones(self.num_envs)
        self._sending = self._awaiting_first_recv = False
        for core in self._pool.cores:
            core.started |= self._all_started  # one that has just faulted has no game, and resets at its next step

    # ---- In lockstep

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, Info]:
        """Resets every env, or those in `options["reset_mask"]`. Steps in flight are finished and dropped.

        Env `i` gets `seed + i`, or its entry in a sequence. The other options are the single env's, with
        "seeds" and "snapshot" as one for all or a sequence with one for each, and "buffers" as `[num_envs, ...]`.
        """
        with self._pool:
            reset = Reset.checked(self._pool, seed, options)
            self._finish_all()
            ids, job = reset.ids, self._prepare(reset)
            mask = np.zeros(self.num_envs, bool)
            mask[ids] = True
            partial = len(ids) < self.num_envs
            arrays = self._aim(refresh=partial)
            self._pool.run(job, ids)
            if self._copying and partial:
                self._pool.run(_pool.SHOW, np.flatnonzero(~mask))
            outcomes = self._outcomes()
            info = ordinary_infos(outcomes, mask)
            for env_id in ids.tolist():
                if outcomes["faulted"][env_id]:
                    raise self._pool.fault(env_id)
                put(info, self.num_envs, env_id, self._pool.cores[env_id].identity())
            return arrays, info

    def step(self, actions: Any) -> Batch:
        pool = self._pool
        with pool:
            self._require_idle("step")
            if not self._all_started:
                raise error_for(lib.NW_NOT_STARTED)
            actions = integers("actions", actions, self.num_envs)
            arrays = self._aim()
            pool.step_all(actions)
            return self._batch(arrays, self._outcomes(), range(self.num_envs), self._every_env)

    def _aim(self, refresh: bool = True) -> Observation:
        if not self._copying:
            self._pool.aim_home(self._native_mode, refresh)
            return self._pool.home.copy()
        arrays, pointers = self._fresh_arrays.take()
        self._pool.aim(arrays, self._native_mode, pointers)
        return arrays.copy()

    def _outcomes(self) -> NDArray[Any]:
        return self._pool.outcome_bytes.copy().view(OUTCOME)

    def _batch(
        self,
        arrays: Observation,
        outcomes: NDArray[Any],
        ids: NDArray[np.int64] | range,
        mask: NDArray[np.bool_],
    ) -> Batch:
        tally = self._pool.tally
        ended = tally.ended
        self.throughput.update(tally.steps, tally.turns, ended)
        info = ordinary_infos(outcomes, mask)
        if ended or tally.restarted:
            add_events(info, self._pool, outcomes, ids, self.autoreset_mode is AutoresetMode.SAME_STEP)
        return (
            arrays,
            outcomes["reward"].copy(),
            outcomes["terminated"].copy(),
            outcomes["truncated"].copy(),
            info,
        )

    def _require_idle(self, call: str) -> None:
        if self._pool.in_flight:
            if self._sending:
                raise CallOrderError(f"{call}() can't run while envs are in flight: recv() them first, or reset()")
            self._pool.join()
        self._sending = False

    def _require_back(self, call: str, ids: NDArray[np.int64]) -> bool:
        """Like `_require_idle`, but envs other than these may be in flight. Says if any is."""
        if not (self._sending and self._pool.in_flight):
            self._require_idle(call)
            return False
        for env_id in ids.tolist():
            if self._pool.is_in_flight(env_id):
                raise CallOrderError(f"{call}() can't run on env {env_id}, which is in flight: recv() it first")
        return True

    def _finish_all(self) -> None:
        self._pool.join()
        self._sending = self._awaiting_first_recv = False

    def _prepare(self, reset: Reset) -> int:
        """Returns the job that completes the reset."""
        pool = self._pool
        if reset.buffers is not None:
            pool.home, self._copying = reset.buffers, False
        for env_id in reset.ids.tolist():
            core, stream_seed, seeds = pool.cores[env_id], reset.stream_seeds[env_id], reset.seeds[env_id]
            if reset.snapshots is None:
                core.prepare(stream_seed, seeds, core.wizkit if reset.wizkit is None else reset.wizkit)
                core.started = True
            else:
                core.restore(reset.snapshots[env_id], seeds)
                core.seed_stream(stream_seed)
        if reset.stream_seeds[0] is not None:
            super().reset(seed=reset.stream_seeds[0])
        self._note_starts()
        return int(_pool.RESET if reset.snapshots is None else _pool.SHOW_RESTORED)

    def _note_starts(self) -> None:
        self._all_started = self._all_started or all(core.started for core in self._pool.cores)
        self.throughput.start()

    # ---- First ready, first served

    def async_reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> None:
        """Starts a `reset` and returns at once. `recv` gives the first frames.

        With a "reset_mask", the envs outside it may be in flight, and they stay to be received.
        """
        with self._pool:
            reset = Reset.checked(self._pool, seed, options)
            if options and options.get("reset_mask") is not None:
                others_in_flight = self._require_back("async_reset", reset.ids)
                if others_in_flight and reset.buffers is not None:
                    raise CallOrderError("buffers can't be registered while envs are in flight: recv() them first")
            elif self._awaiting_first_recv:
                raise CallOrderError("async_reset() was just called: recv() comes next")
            else:
                self._finish_all()
                others_in_flight = False
            job = self._prepare(reset)
            if not others_in_flight:
                self._pool.aim_home(self._native_mode, refresh=len(reset.ids) < self.num_envs)
            self._pool.send(job, reset.ids)
            self._sending = True
            self._awaiting_first_recv = len(reset.ids) == self.num_envs

    def send(self, actions: Any, env_id: Any = None) -> None:
        """Starts a step for each env in `env_id`, or for all, and returns at once."""
        with self._pool:
            if not self._all_started:
                raise error_for(lib.NW_NOT_STARTED)
            ids = None if env_id is None else integers("env_id", env_id)
            actions = integers("actions", actions, self.num_envs if ids is None else len(ids))
            if not self._sending:
                self._require_idle("send")
                self._pool.aim_home(self._native_mode)
            self._pool.send(_pool.STEP, ids, actions)
            self._sending = True

    def recv(self, timeout: float = 60.0, *, batch_size: int | None = None) -> Batch:
        """Returns the first `batch_size` envs to finish, in new arrays. `info["env_id"]` says which they are.

        Raises TimeoutError after `timeout` seconds, and loses nothing: call it again.
        """
        pool = self._pool
        with pool:
            count = self.batch_size if batch_size is None else integer("batch_size", batch_size, 1, self.num_envs)
            if not (isinstance(timeout, int | float | np.number) and timeout >= 0):
                raise ValueError(f"timeout must be a number of seconds, not {timeout!r}")
            if not self._sending or pool.in_flight < count:
                raise CallOrderError(
                    f"recv() needs {count} envs in flight and there are {pool.in_flight if self._sending else 0}: "
                    "call async_reset() or send() first"
                )
            ids = pool.receive(count, timeout)
            self._awaiting_first_recv = False
            arrays = {key: array.take(ids, axis=0) for key, array in pool.home.items()}
            outcomes = pool.outcome_bytes.reshape(self.num_envs, -1).take(ids, axis=0).view(OUTCOME)[:, 0]
            batch = self._batch(arrays, outcomes, ids, self._every_env[:count])
            batch[4].update(env_id=ids, _env_id=self._every_env[:count])
            return batch

    # ---- Looking and snapshots

    def _checked_ids(self, env_ids: Any, started: bool = True) -> NDArray[np.int64]:
        return checked_ids(self._pool, env_ids, started)

    def observe(
        self,
        *keys: str | Iterable[str],
        out: Mapping[str, Any] | NDArray[Any] | None = None,
        env_ids: Any = None,
    ) -> Observation:
        """Computes any fields for every env, or for `env_ids`, as the single env's `observe` does.

        Here and in `snapshot`, the envs that are not in `env_ids` may be in flight.
        """
        pool = self._pool
        with pool:
            ids = self._checked_ids(env_ids)
            arrays = _arrays_to_observe(keys, out, pool.cores[0].setup.config.terminal, (len(ids),))
            if self._require_back("observe", ids) or len(np.unique(ids)) < len(ids):
                for row, env_id in enumerate(ids.tolist()):
                    pool.cores[env_id].observe((), {key: array[row] for key, array in arrays.items()})
            else:
                pool.aim(arrays, self._native_mode)
                pool.run(_pool.SHOW, ids, rows=np.arange(len(ids)))
            return arrays.copy()

    def snapshot(self, env_ids: Any = None) -> list[Snapshot]:
        """A snapshot of each env in `env_ids`, or of all."""
        with self._pool:
            ids = self._checked_ids(env_ids)
            self._require_back("snapshot", ids)
            return [self._pool.cores[env_id].snapshot() for env_id in ids]

    def restore(
        self,
        snapshots: Snapshot | Sequence[Snapshot],
        env_ids: Any = None,
        seeds: Seeds | Sequence[Seeds | None] | None = None,
    ) -> Observation:
        """Restores one snapshot into many envs, or one into each. Returns the frames of all `num_envs`."""
        pool = self._pool
        with pool:
            self._require_idle("restore")
            ids = self._checked_ids(env_ids, started=False)
            if len(set(ids.tolist())) < len(ids):
                raise ValueError(f"env_ids has a repeated id: {ids.tolist()}")
            if isinstance(snapshots, Sequence) and len(snapshots) == 1:
                snapshots = snapshots[0]
            cores = [pool.cores[env_id] for env_id in ids]
            each_snapshot = one_each("snapshots", snapshots, len(ids), Snapshot)
            each_seeds = [_checked(one) for one in one_each("seeds", seeds, len(ids), Seeds)]
            for core, snapshot in zip(cores, each_snapshot, strict=True):
                core.check_restorable(snapshot)
            for core, snapshot, new_seeds in zip(cores, each_snapshot, each_seeds, strict=True):
                core.restore(snapshot, new_seeds)
            self._note_starts()
            arrays = self._aim()
            pool.run(_pool.SHOW, None if self._copying else ids)
            return arrays

    def close_extras(self, **kwargs: Any) -> None:
        if hasattr(self, "_pool"):
            self._pool.close()
