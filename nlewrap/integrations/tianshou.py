"""Tianshou."""

from __future__ import annotations

import contextlib
import copy
import math
import operator
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray

from nlewrap._core.infos.keys import TOTAL_KEYS
from nlewrap._util.checks import integer, integers
from nlewrap.errors import CallOrderError
from nlewrap.integrations._shared import importing
from nlewrap.rollouts._envs import EnvId, check_reset_options, make_envs, masked_options
from nlewrap.rollouts._infos import step_info

with importing("Tianshou", "tianshou", "tianshou"):
    from tianshou.data import Batch, to_numpy
    from tianshou.env import BaseVectorEnv

__all__ = ["NetHackVectorEnv"]

_Rows = tuple[Batch, NDArray[np.float64], NDArray[np.bool_], NDArray[np.bool_], NDArray[np.object_]]


class NetHackVectorEnv(BaseVectorEnv):  # type: ignore[misc, unused-ignore]
    """The native vector env for Tianshou's `Collector`, or with `wait_num` for its `AsyncCollector`.

    Observations are a `Batch` with an array for each key. Each info has "env_id". An episode's last also has the
    numbers of the single env's info, and any "reward_parts". With `infos="numeric"`, every info has the single env's.

    Args:
        env_id: Such as "nlewrap/NetHackScore-v0".
        num_envs: How many games.
        wait_num: If less than `num_envs`, `step` returns once this many envs have finished, whichever they are.
        timeout: After this many seconds, `step` returns as soon as any env has finished.
        **kwargs: For `gym.make_vec`, such as `observation_keys` and `num_threads`.

    Attributes:
        vector_env: The `nlewrap.NetHackVectorEnv` underneath, for `observe`, `snapshot` and `throughput`.
    """

    def __init__(
        self,
        env_id: EnvId,
        num_envs: int = 1,
        *,
        wait_num: int | None = None,
        timeout: float | None = None,
        **kwargs: Any,
    ) -> None:
        # The base constructor is left out: all it adds is a Python worker for each env.
        self.vector_env = make_envs(env_id, num_envs, AutoresetMode.DISABLED, kwargs, copy=False)
        self.env_num = self.vector_env.num_envs
        self.wait_num = integer("wait_num", wait_num or self.env_num, 1, self.env_num)
        if timeout is not None and not timeout > 0:
            raise ValueError(f"timeout must be a positive number of seconds, not {timeout!r}")
        self.timeout = timeout
        self.is_async = self.wait_num < self.env_num or timeout is not None
        self.is_closed = False
        self._next_seeds: list[int | None] = [None] * self.env_num
        # Collectors sample env i's random actions from the i-th space.
        self._action_spaces = [copy.deepcopy(self.vector_env.single_action_space) for _ in range(self.env_num)]
        self._waiting = np.zeros(self.env_num, bool)  # sent, and not yet returned by `step`
        self._received: list[_Rows] = []  # those of them that have finished

    @property
    def waiting_id(self) -> list[int]:  # type: ignore[override, unused-ignore]
        return self._waiting.nonzero()[0].tolist()

    @property
    def ready_id(self) -> list[int]:  # type: ignore[override, unused-ignore]
        return (~self._waiting).nonzero()[0].tolist()

    def _ids(self, given: Any) -> NDArray[np.int64]:
        if operator.length_hint(given) > self.env_num:
            raise ValueError(f"there are {len(given)} env ids for {self.env_num} envs")
        ids = np.arange(self.env_num) if given is None else integers("env ids", np.atleast_1d(given))
        if len(bad := ids[(ids < 0) | (ids >= self.env_num)]):
            raise ValueError(f"bad env id {bad[0]}: ids are from 0 to {self.env_num - 1}")
        return ids

    def _infos(self, info: dict[str, Any], ids: NDArray[np.int64], rows: Any, wanted: Any) -> NDArray[np.object_]:
        """An info for each of `ids`, from these `rows` of `info`. Of full infos, only those `wanted` are filled in."""
        infos = np.array([{"env_id": env_id} for env_id in ids.tolist()], object)
        for at in range(len(ids)) if self.vector_env.infos == "numeric" else wanted:
            # No text: a replay buffer fills other steps' with None, and collectors reject a buffer with None.
            values = step_info(self.vector_env, info, rows[at]).items()
            infos[at] |= {
                key: one for key, one in values if isinstance(one, int | float | dict) and key not in TOTAL_KEYS
            }
        return infos

    def _rows(self, batch: tuple[Any, ...], ids: NDArray[np.int64]) -> _Rows:
        obs, rewards, terminated, truncated, info = batch
        infos = self._infos(info, ids, range(len(ids)), (terminated | truncated).nonzero()[0].tolist())
        return Batch(obs), rewards, terminated, truncated, infos

    def _ready_ids(self, given: Any) -> NDArray[np.int64]:
        ids = self._ids(given)
        if len(busy := ids[self._waiting[ids]]):
            raise CallOrderError(f"env {busy[0]} is still stepping: step() must return it first")
        return ids

    def seed(self, seed: int | Sequence[int] | None = None) -> list[list[int] | None]:
        """Seeds the next reset: env `i` gets `seed + i`, or its entry in a list."""
        self._next_seeds = self._one_seed_each(seed)
        for space, one in zip(self._action_spaces, self._next_seeds, strict=True):
            space.seed(one)
        return [None if one is None else [one] for one in self._next_seeds]

    def _one_seed_each(self, seed: int | Sequence[int] | None) -> list[int | None]:
        if seed is None:
            return [None] * self.env_num
        seeds = range(seed, seed + self.env_num) if isinstance(seed, int | np.integer) else seed
        if not isinstance(seeds, Sequence | np.ndarray):
            raise TypeError(f"seed must be an integer, or a sequence with one for each env, not {type(seed).__name__}")
        if len(seeds) != self.env_num:
            raise ValueError(f"seed has {len(seeds)} entries for {self.env_num} envs")
        return [integer("seed", one, 0) for one in seeds]

    def reset(  # type: ignore[override, unused-ignore]
        self, env_id: Any = None, *, seed: int | Sequence[int] | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[Batch, NDArray[np.object_]]:
        """Resets the envs in `env_id`, or all, and returns their rows. With `seed`, env `i` gets `seed + i`."""
        check_reset_options(options)
        ids = self._ready_ids(env_id)
        seeds = self._next_seeds if seed is None else self._one_seed_each(seed)
        mask = np.zeros(self.env_num, bool)
        mask[ids] = True
        self._receive(self.vector_env.in_flight)  # or the reset would drop the other envs' steps
        obs, info = self.vector_env.reset(seed=seeds, options=masked_options(options, mask))
        for row in ids.tolist():
            self._next_seeds[row] = None
        return Batch({key: array[ids] for key, array in obs.items()}), self._infos(info, ids, ids, ())

    def step(self, action: Any, id: Any = None) -> _Rows:  # type: ignore[override, unused-ignore]
        """Steps the envs in `id`, or all, and returns their rows in that order.

        With `wait_num`, the rows are of whichever envs have finished. `step(None)` returns all that are left.
        """
        if not self.is_async:
            ids = self._ids(id)
            return self._rows(self.vector_env.step(to_numpy(action), ids), ids)
        if action is not None:
            ids = self._ready_ids(id)
            self.vector_env.send(to_numpy(action), ids)
            self._waiting[ids] = True
        if not self._waiting.any():
            raise CallOrderError("no env is stepping, so step() needs actions")
        missing = self.wait_num - sum(len(rows[1]) for rows in self._received)
        count = self.vector_env.in_flight if action is None else min(missing, self.vector_env.in_flight)
        try:
            self._receive(count, self.timeout or math.inf)
        except TimeoutError:
            self._receive(0 if self._received else 1)
            with contextlib.suppress(TimeoutError):
                while self.vector_env.in_flight:
                    self._receive(1, timeout=0)
        return self._hand_over()

    def _receive(self, count: int, timeout: float = math.inf) -> None:
        """Keeps the rows of the next envs to finish. The engine's time limit bounds the wait."""
        if count > 0:
            batch = self.vector_env.recv(timeout, batch_size=count)
            self._received.append(self._rows(batch, batch[4]["env_id"]))

    def _hand_over(self) -> _Rows:
        parts, self._received = self._received, []
        rows = parts[0]
        if len(parts) > 1:
            obs, *columns = zip(*parts, strict=True)
            rewards, terminated, truncated, infos = map(np.concatenate, columns)
            rows = Batch.cat(obs), rewards, terminated, truncated, infos
        self._waiting[[info["env_id"] for info in rows[4]]] = False
        return rows

    def get_env_attr(self, key: str, id: Any = None) -> list[Any]:
        """An attribute of the vector env, which the games share, once for each."""
        if key == "action_space":
            return [self._action_spaces[row] for row in self._ids(id)]
        name = "single_observation_space" if key == "observation_space" else key
        return [getattr(self.vector_env, name)] * len(self._ids(id))

    def set_env_attr(self, key: str, value: Any, id: Any = None) -> None:
        raise NotImplementedError(f"can't set {key!r}: native games take their settings at construction")

    def render(self, **kwargs: Any) -> list[Any]:
        self._receive(self.vector_env.in_flight)
        return list(self.vector_env.render(**kwargs) or [None] * self.env_num)

    def close(self) -> None:
        self.vector_env.close()
        self.is_closed = True
