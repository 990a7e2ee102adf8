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
from nlewrap._native import error_for, lib
from nlewrap.env.base import _RESET_OPTIONS, NLE, _checked_reset_options
from nlewrap.errors import CallOrderError
from nlewrap.observations import _FIELDS, Observation, _arrays_to_observe, _checked_arrays
from nlewrap.seeds import Seeds, _checked
from nlewrap.snapshot import Snapshot
from nlewrap.throughput import ThroughputMeter
from nlewrap.vector import _pool
from nlewrap.vector._infos import Info, add_events, ordinary_infos, put
from nlewrap.vector._pool import OUTCOME, Pool, integers
from nlewrap.vector._prompts import PromptAccess
from nlewrap.vector._showing import Showing

Batch = tuple[Observation, NDArray[np.float64], NDArray[np.bool_], NDArray[np.bool_], Info]

_NATIVE_MODES = {
    AutoresetMode.NEXT_STEP: _pool.NEXT_STEP,
    AutoresetMode.SAME_STEP: _pool.SAME_STEP,
    AutoresetMode.DISABLED: _pool.DISABLED,
}


def _one_each(name: str, values: Any, count: int, single: type | tuple[type, ...]) -> list[Any]:
    """Takes one value for all of the envs, or a sequence with one for each."""
    if values is None or isinstance(values, single):
        return [values] * count
    if not hasattr(values, "__len__"):
        raise TypeError(f"bad {name}: {values!r}")
    if len(values) != count:
        raise ValueError(f"{name} has {len(values)} entries for {count} envs")
    return list(values)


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
        if kwargs.get("max_episode_steps") == -1:  # gym.make's way to say that there is no limit
            kwargs["max_episode_steps"] = None

        # A single env for each character checks the arguments and supplies the task's defaults.
        characters = _one_each("character", kwargs.pop("character", None), self.num_envs, str)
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
        self.observation_space = self._batched_space()
        self.throughput = ThroughputMeter()

        self._native_mode = _NATIVE_MODES[self.autoreset_mode]
        self._fresh_arrays = bool(copy)
        self._shapes = [(key, (self.num_envs, *_FIELDS[key].shape), _FIELDS[key].dtype) for key in self._pool.keys]
        self._every_env = _read_only_ones(self.num_envs)
        self._all_started = False
        self._sending = False  # whether what is in flight came from `send`, or from a call that was interrupted
        self._awaiting_first_recv = False

    def _batched_space(self) -> gym.spaces.Dict:
        """Like `batch_space`, whose bounds would take four bytes for every byte of every env's observation."""
        spaces: dict[str, gym.Space[Any]] = {}
        for key in self._pool.keys:
            field = _FIELDS[key]
            spaces[key] = box = gym.spaces.Box(field.low, field.high, field.shape, field.dtype.type)
            box._shape = (self.num_envs, *field.shape)
            for bound in ("low", "high", "bounded_below", "bounded_above"):
                setattr(box, bound, np.broadcast_to(getattr(box, bound), box.shape))
        return gym.spaces.Dict(spaces)

    # ---- In lockstep

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, Info]:
        """Resets every env, or those in `options["reset_mask"]`. Steps in flight are finished and dropped.

        Env `i` gets `seed + i`, or its entry in a sequence. The other options are the single env's, with
        "seeds" and "snapshot" as one for all or a sequence with one for each, and "buffers" as `[num_envs, ...]`.
        """
        with self._pool:
            ids, restored = self._begin_reset(seed, options)
            arrays = self._aim()
            self._pool.run(_pool.SHOW if restored else _pool.RESET, ids)
            if self._fresh_arrays and len(ids) < self.num_envs:
                self._pool.run(_pool.SHOW, np.setdiff1d(np.arange(self.num_envs), ids))
            mask = np.zeros(self.num_envs, bool)
            mask[ids] = True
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

    def _aim(self) -> Observation:
        if not self._fresh_arrays:
            self._pool.aim_home(self._native_mode)
            return self._pool.home.copy()
        arrays = {key: np.empty(shape, dtype) for key, shape, dtype in self._shapes}
        self._pool.aim(arrays, self._native_mode)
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

    def _begin_reset(self, seed: Any, options: Any) -> tuple[NDArray[np.int64], bool]:
        """Checks every argument, and only then prepares the envs. Returns their ids, and if they were restored."""
        pool, count = self._pool, self.num_envs
        given = _checked_reset_options(options, (*_RESET_OPTIONS, "reset_mask"))
        mask = np.asarray(given.get("reset_mask", self._every_env))
        if mask.dtype != bool or mask.shape != (count,):
            raise ValueError(f"reset_mask must be a bool array of shape ({count},), not {mask.dtype} {mask.shape}")
        ids = np.flatnonzero(mask)
        if isinstance(seed, int | np.integer):
            seed = range(int(seed), int(seed) + count)
        stream_seeds = [None if one is None else integer("seed", one, 0) for one in _one_each("seed", seed, count, ())]
        seeds = [_checked(one) for one in _one_each("seeds", given.get("seeds"), count, Seeds)]
        snapshots = _one_each("snapshot", given.get("snapshot"), count, Snapshot)
        restoring = "snapshot" in given
        for env_id in ids.tolist() if restoring else ():
            pool.cores[env_id].check_restorable(snapshots[env_id])
        home = _checked_arrays(given["buffers"], pool.keys, (count,)) if "buffers" in given else None
        wizkit = pool.cores[0].checked_wizkit(given.get("wizkit_items"))
        pool.cores[0].try_wizkit(wizkit)

        pool.join()
        self._sending = self._awaiting_first_recv = False
        if home is not None:
            pool.home, self._fresh_arrays = home, False
        for env_id in ids.tolist():
            core = pool.cores[env_id]
            if restoring:
                core.restore(snapshots[env_id], seeds[env_id])
                core.seed_stream(stream_seeds[env_id])
            else:
                core.prepare(stream_seeds[env_id], seeds[env_id], wizkit if "wizkit_items" in given else core.wizkit)
                core.started = True
        if stream_seeds[0] is not None:
            super().reset(seed=stream_seeds[0])
        self._all_started = self._all_started or all(core.started for core in pool.cores)
        self.throughput.start()
        return ids, restoring

    # ---- First ready, first served

    def async_reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> None:
        """Starts a `reset` and returns at once. `recv` gives the first frames.

        With a "reset_mask", other envs may be in flight, and they stay to be received.
        """
        with self._pool:
            if self._awaiting_first_recv:
                raise CallOrderError("async_reset() was just called: recv() comes next")
            if self._sending and self._pool.in_flight and "reset_mask" in (options or ()):
                self._reset_some_in_flight(seed, options)
                return
            ids, restored = self._begin_reset(seed, options)
            self._pool.aim_home(self._native_mode, refresh=len(ids) < self.num_envs)
            self._pool.send(_pool.SHOW if restored else _pool.RESET, ids)
            self._sending = True
            self._awaiting_first_recv = bool(len(ids))

    def _reset_some_in_flight(self, seed: Any, options: Any) -> None:
        mask = np.asarray(options["reset_mask"])
        if seed is not None or len(options) > 1 or mask.dtype != bool or mask.shape != (self.num_envs,):
            raise ValueError(
                f"while envs are in flight, async_reset() takes only a bool reset_mask of shape ({self.num_envs},)"
            )
        self._pool.send(_pool.RESET, np.flatnonzero(mask))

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
            if not timeout >= 0:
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
        ids = np.arange(self.num_envs) if env_ids is None else integers("env_ids", np.atleast_1d(env_ids))
        for env_id in ids.tolist():
            integer("each env id", env_id, 0, self.num_envs - 1)
            if started and not self._pool.cores[env_id].started:
                raise error_for(lib.NW_NOT_STARTED)
        return ids

    def observe(
        self,
        *keys: str | Iterable[str],
        out: Mapping[str, Any] | NDArray[Any] | None = None,
        env_ids: Any = None,
    ) -> Observation:
        """Computes any fields for every env, or for `env_ids`, as the single env's `observe` does."""
        pool = self._pool
        with pool:
            self._require_idle("observe")
            ids = self._checked_ids(env_ids)
            arrays = _arrays_to_observe(keys, out, pool.cores[0].setup.config.terminal, (len(ids),))
            pool.aim(arrays, self._native_mode)
            pool.run(_pool.SHOW, ids, rows=np.arange(len(ids)))
            return arrays.copy()

    def snapshot(self, env_ids: Any = None) -> list[Snapshot]:
        """A snapshot of each env in `env_ids`, or of all."""
        with self._pool:
            self._require_idle("snapshot")
            return [self._pool.cores[env_id].snapshot() for env_id in self._checked_ids(env_ids)]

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
            each_snapshot = _one_each("snapshots", snapshots, len(ids), Snapshot)
            each_seeds = [_checked(one) for one in _one_each("seeds", seeds, len(ids), Seeds)]
            for core, snapshot in zip(cores, each_snapshot, strict=True):
                core.check_restorable(snapshot)
            for core, snapshot, new_seeds in zip(cores, each_snapshot, each_seeds, strict=True):
                core.restore(snapshot, new_seeds)
            self._all_started = self._all_started or all(core.started for core in pool.cores)
            arrays = self._aim()
            pool.run(_pool.SHOW, None if self._fresh_arrays else ids)
            return arrays

    def close_extras(self, **kwargs: Any) -> None:
        if hasattr(self, "_pool"):
            self._pool.close()
