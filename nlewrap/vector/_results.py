"""From what the pool did to what `step` and `recv` return: the judge, the infos and the replays."""

from __future__ import annotations

import contextlib
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nlewrap._core.infos.keys import STEP_KEYS, Info
from nlewrap._core.pool import SAME_STEP, Ids, Outcomes
from nlewrap._core.replays.replay_folder import ReplayFolder
from nlewrap._util.calls import exclusive, warn_from_outside
from nlewrap.errors import EngineWarning
from nlewrap.observations import Observation
from nlewrap.throughput import ThroughputMeter
from nlewrap.vector._infos import Unsaved, add_events, ordinary_infos, with_only_numbers
from nlewrap.vector._inspection import VectorInspection, one_call_at_a_time
from nlewrap.vector._judge import Judge, Rulings, ask

Batch = tuple[Observation, NDArray[np.float64], NDArray[np.bool_], NDArray[np.bool_], Info]


class Steps(NamedTuple):
    """Those that the pool has handed back."""

    frames: Callable[[], Observation]  # as they are when it is called, since a verdict can reset an env
    outcomes: Outcomes
    ids: Ids


class VectorResults(VectorInspection):
    throughput: ThroughputMeter
    _native_mode: int
    _unsaved: Unsaved

    # The defaults are for pickles that are older than these.
    infos = "full"
    _judge: Judge | None = None
    _folder: ReplayFolder | None = None
    judge_failures = 0

    def _batch(self, obs: Observation, outcomes: Outcomes, ids: Ids, warn: bool, columns: Any = None) -> Batch:
        steps, turns, ended, began = self._pool.tally()
        self.throughput.update(steps, turns, ended)
        if columns is None:
            flags = ("reward", "terminated", "truncated")
            columns = {member: outcomes[member] for member in STEP_KEYS.values()}
            columns |= {member: outcomes[member].copy() for member in flags}
        info = ordinary_infos(columns, self._pool.all_true[: len(ids)])
        if ended or began:
            self._add_events(info, outcomes, ids, warn)
        return obs, columns["reward"], columns["terminated"], columns["truncated"], self._as_asked(info, len(ids))

    def _add_events(self, info: Info, outcomes: Outcomes, ids: Ids, warn: bool) -> None:
        for message in add_events(info, self._pool, outcomes, ids, self._unsaved):
            if warn:
                warn_from_outside(message, EngineWarning)
        if self._unsaved:
            with contextlib.suppress(OSError):  # the caller gets this batch, and the error from the next step
                self._save_episodes()

    def _as_asked(self, info: Info, size: int) -> Info:
        if self.infos == "full":
            return info
        return with_only_numbers(info, self._pool, size, self._native_mode == SAME_STEP or "final_obs" in info)

    def _save_episodes(self) -> None:
        while self._unsaved and self._folder is not None:
            replay, outcome = self._unsaved[0]
            self._folder.add(replay._history, outcome)
            del self._unsaved[0]

    # ---- The judge runs between two claims on the pool, so that it can look at the envs.

    def _judged(self, steps: Steps, warn: bool) -> Batch:
        obs = steps.frames()
        return self._conclude(steps, obs, self._ask_judge(obs, steps), warn)

    @exclusive(operator.attrgetter("_judging"), object)
    def _ask_judge(self, obs: Observation, steps: Steps) -> Rulings:
        assert self._judge is not None
        try:
            return ask(self._judge, obs, steps.outcomes, steps.ids)
        except BaseException:
            self.judge_failures += 1
            raise

    @one_call_at_a_time
    def _conclude(self, steps: Steps, obs: Observation, rulings: Rulings, warn: bool) -> Batch:
        outcomes = self._pool.judge(steps.ids, *rulings)
        return self._batch(steps.frames() if self._pool.state.began else obs, outcomes, steps.ids, warn)
