"""From what the pool did to what `step` and `recv` return: the judge, the infos and the replays."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nlewrap._core.arrays import FreshArrays, ReusedArrays
from nlewrap._core.infos.keys import Info
from nlewrap._core.pool import SAME_STEP, Ids, Outcomes
from nlewrap._core.replays.pool_recorder import PoolRecorder
from nlewrap._util.calls import exclusive, warn_from_outside
from nlewrap.errors import EngineWarning
from nlewrap.observations import Observation
from nlewrap.throughput import ThroughputMeter
from nlewrap.vector._infos import add_events, ordinary_infos, with_only_numbers
from nlewrap.vector._inspection import VectorInspection, one_call_at_a_time
from nlewrap.vector._judge import Judge, Rulings, ask

Batch = tuple[Observation, NDArray[np.float64], NDArray[np.bool_], NDArray[np.bool_], Info]


class Returned(NamedTuple):
    """Steps that the pool has handed back."""

    frames: Callable[[], Observation]  # as they are when it is called, since a verdict can reset an env
    outcomes: Outcomes
    ids: Ids


class VectorResults(VectorInspection):
    throughput: ThroughputMeter
    _native_mode: int
    _all_ids: Ids
    _judge: Judge | None
    _recorder: PoolRecorder | None
    _output: FreshArrays | ReusedArrays
    infos: str
    judge_failures: int

    def _batch(self, obs: Observation, outcomes: Outcomes, ids: Ids, warn: bool) -> Batch:
        pool = self._pool
        columns = pool.fresh_columns(len(ids))
        for name, column in columns.items():
            column[...] = outcomes[name]
        info = ordinary_infos(pool, columns, pool.all_true[: len(ids)])
        return self._finished(
            (obs, columns["reward"], columns["terminated"], columns["truncated"], info), warn, outcomes, ids
        )

    def _finished(self, batch: Batch, warn: bool, outcomes: Outcomes, ids: Ids | None = None) -> Batch:
        """Counts the steps, and adds what is known only of some envs. By default, the batch has every env."""
        ids = self._all_ids if ids is None else ids
        steps, turns, ended, began = self._pool.tally()
        self.throughput.update(steps, turns, ended)
        if ended or began:
            for message in add_events(batch[4], self._pool, outcomes, ids):
                if warn:
                    warn_from_outside(message, EngineWarning)
        if self._recorder is not None and (ended or began or self._recorder.has_unsaved):
            try:
                self._save_episodes(ended)
            except OSError as error:  # the caller gets this batch, and there may be no later call
                warn_from_outside(f"{error}. The next step, or close(), tries again.", RuntimeWarning)
        return batch if self.infos == "full" else (*batch[:4], self._as_asked(batch[4], len(ids)))

    def _as_asked(self, info: Info, size: int) -> Info:
        if self.infos == "full":
            return info
        return with_only_numbers(info, self._pool, size, self._native_mode == SAME_STEP or "final_obs" in info)

    def _save_episodes(self, ended: int = 0) -> None:
        """While envs are in flight the caller has better to do. Otherwise the files are there when the call returns."""
        if self._recorder is not None and self._pool.state.in_flight:
            self._recorder.save_soon(self._pool, ended)
        elif self._recorder is not None:
            self._recorder.save()

    def _deliver(self, rows: Any = ...) -> None:
        """Brings any tensors among the caller's buffers up to date."""
        if isinstance(self._output, ReusedArrays):
            self._output.deliver(rows)

    # ---- The judge runs between two claims on the pool, so that it can look at the envs.

    def _judged(self, steps: Returned, warn: bool) -> Batch:
        obs = steps.frames()
        return self._conclude(steps, obs, self._ask_judge(obs, steps), warn)

    @exclusive(operator.attrgetter("_judging"), object)
    def _ask_judge(self, obs: Observation, steps: Returned) -> Rulings:
        assert self._judge is not None
        try:
            return ask(self._judge, obs, steps.outcomes, steps.ids)
        except BaseException:
            self.judge_failures += 1
            raise

    @one_call_at_a_time
    def _conclude(self, steps: Returned, obs: Observation, rulings: Rulings, warn: bool) -> Batch:
        outcomes = self._pool.judge(steps.ids, *rulings)
        if self._pool.state.began:
            self._deliver(steps.ids)
        return self._batch(steps.frames() if self._pool.state.began else obs, outcomes, steps.ids, warn)
