"""Playing a vector env's games with a policy, and recording every step."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nlewrap._native import ffi, lib
from nlewrap.errors import CallOrderError
from nlewrap.observations import Observation, allocate
from nlewrap.rollouts._signals import HeldSignals
from nlewrap.rollouts._storage import Backlog, Ending, Sheet, Trajectory, joined
from nlewrap.throughput import ThroughputMeter
from nlewrap.vector import NetHackVectorEnv
from nlewrap.vector._pool import SAME_STEP, SHOW, STEP, integers

Ids = NDArray[np.int64]
Policy = Callable[[Observation, Ids], ArrayLike]

_ENDING_INFO = {
    **{key: key for key in ("end_status", "score", "depth", "turns", "episode_return", "episode_length")},
    "is_ascended": "ascended",
}


class Player:
    """Resets the envs, and from then on knows each one's place.

    Between uses of `playing`, nothing is in flight and every step is in `backlog` or has been taken from it.

    Attributes:
        frames: Each env's current frame, as of the end of the latest `playing`.
        current: Each env's episode. `traj_ids` has their ids.
        ended: The episodes that have ended in this `playing`. Its user may empty it.
        faults: Messages about engine faults, for its user to take.
    """

    def __init__(self, envs: NetHackVectorEnv, seed: Any, throughput: ThroughputMeter) -> None:
        self._envs, self._pool, self._throughput = envs, envs._pool, throughput
        self.frames = {key: array.copy() for key, array in envs.reset(seed=seed)[0].items()}
        self.backlog: Backlog = {}
        self.current = [Trajectory(env_id, env_id, core.identity()) for env_id, core in enumerate(self._pool.cores)]
        self.traj_ids = np.arange(envs.num_envs)
        self.next_traj_id = envs.num_envs
        self.ended: list[Trajectory] = []
        self.faults: list[str] = []
        self._ending_count = 0
        self._states = self._read_states()
        self._in_step = True  # false while a batch is half recorded

    # ---- Taking the envs, and giving them back

    @contextlib.contextmanager
    def playing(self, sheet: Sheet, policy: Policy, batch_size: int | None) -> Iterator[HeldSignals]:
        """Holds the envs for `advance`. With no `batch_size` they go in lockstep."""
        pool, signals = self._pool, HeldSignals()
        with signals, pool:
            self._check_untouched()
            self._sheet, self._policy, self._batch_size, self._signals = sheet, policy, batch_size, signals
            pool.aim(sheet.steps.obs, SAME_STEP)
            self._throughput.start()
            try:
                yield signals
            finally:
                if pool.in_flight:
                    self._record(pool.receive(pool.in_flight, math.inf))
                for env_id in range(len(self.current)):
                    self._cut(env_id)
                self.frames, self._states = sheet.frames(sheet.cursor), self._read_states()
                self.ended.clear()
                # Neither the pool nor this may keep a rollout's memory alive.
                pool.aim({}, SAME_STEP)
                del self._sheet

    def _check_untouched(self) -> None:
        if not self._in_step:
            raise CallOrderError("an error struck while steps were being recorded: call the collector's reset()")
        if self._pool.in_flight or self._read_states() != self._states or not self._frames_are_current():
            raise CallOrderError(
                "the envs were stepped, reset or restored since the collector last played them: "
                "call the collector's reset(), or give it envs of its own"
            )
        self._envs._require_idle("collect")

    def _read_states(self) -> bytes:
        """Every env's seeds, step count and score."""
        handles = [core.handle for core in self._pool.cores]  # held, in case another thread closes the envs
        readers = lib.nw_env_result, lib.nw_env_seeds
        return b"".join([ffi.buffer(read(handle)) for read in readers for handle in handles])

    def _frames_are_current(self) -> bool:
        """Catches a restored snapshot that has the same seeds, step count and score."""
        # Describing the map is slow, and NLE's way of doing it changes the game.
        shown = allocate([key for key in self.frames if key != "screen_descriptions"], len(self.current))
        self._pool.aim(shown, SAME_STEP)
        self._pool.run(SHOW)
        return all(np.array_equal(array, self.frames[key]) for key, array in shown.items())

    # ---- Playing

    @property
    def in_flight(self) -> int:
        return self._pool.in_flight

    def advance(self, ids: Ids) -> Ids:
        """Starts a step for each env in `ids`, whose lines must have room. Returns the envs that finish next."""
        pool, sheet = self._pool, self._sheet
        if len(ids):
            rows = sheet.cursor[ids]
            chosen = self._signals.allowing(self._policy, sheet.frames(rows), ids.copy())
            actions = integers("the policy's actions", chosen, len(ids))
            pool.send(STEP, ids, actions, sheet.successor[rows], joining=self._batch_size is None)
            self._in_step = False
            sheet.steps.actions[rows] = actions
        if self._batch_size is None:
            pool.join()
        else:
            # Waiting for more than half could mean waiting for a straggler. The engine's time limit bounds the wait.
            ids = pool.receive(min(self._batch_size, (pool.in_flight + 1) // 2), math.inf)
        self._record(ids)
        self._in_step = True
        return ids

    def _record(self, ids: Ids) -> None:
        sheet, tally = self._sheet, self._pool.tally
        rows = sheet.cursor[ids]
        sheet.steps.rewards[rows] = self._pool.outcomes["reward"][ids]
        sheet.cursor[ids] = sheet.successor[rows]
        endings_before = self._ending_count
        if tally.restarted:
            outcomes = self._pool.outcomes
            for index in np.flatnonzero(outcomes["restarted"][ids]).tolist():
                env_id = int(ids[index])
                if outcomes["stepped"][env_id]:
                    self._end_episode(env_id)
                else:
                    self._skip_failed_start(env_id, int(rows[index]))
        self._throughput.update(tally.steps, tally.turns, self._ending_count - endings_before)

    def _end_episode(self, env_id: int) -> None:
        pool, trajectory = self._pool, self.current[env_id]
        outcome = pool.outcomes[env_id]
        self._cut(env_id)
        trajectory.info |= {key: outcome[field].item() for key, field in _ENDING_INFO.items()}
        trajectory.info["killer"] = pool.killer(env_id)
        if outcome["faulted"]:
            error = pool.fault(env_id)
            trajectory.info |= {"engine_error": str(error), "replay": error.replay}
            self.faults.append(f"{error}. The episode of env {env_id} is truncated, and its info has a 'replay'.")
        frame = {key: array[env_id].copy() for key, array in pool.finals.items()}
        trajectory.ending = Ending(self._ending_count, bool(outcome["terminated"]), bool(outcome["truncated"]), frame)
        self._ending_count += 1
        self.ended.append(trajectory)
        self.current[env_id] = Trajectory(self.next_traj_id, env_id, pool.cores[env_id].identity())
        self.traj_ids[env_id] = self.next_traj_id
        self.next_traj_id += 1

    def _skip_failed_start(self, env_id: int, row: int) -> None:
        """The engine failed as it started a game, so the job at `row` started another instead of stepping."""
        sheet, trajectory = self._sheet, self.current[env_id]
        self.faults.append(f"NetHack failed to start a game in env {env_id}, so {trajectory.info['seeds']} is skipped.")
        trajectory.info = self._pool.cores[env_id].identity()
        written = sheet.cursor[env_id]
        sheet.move_cursor(env_id, row)
        for array in sheet.steps.obs.values():
            array[written] = 0
        sheet.steps.actions[row] = sheet.steps.rewards[row] = 0

    # ---- From the sheet to the backlog

    def _cut(self, env_id: int) -> None:
        run, trajectory = self._sheet.cut(env_id), self.current[env_id]
        if run.stop > run.start:
            self.backlog.setdefault(trajectory, []).append(run)
            trajectory.length += run.stop - run.start

    def free_line(self, env_id: int) -> None:
        """Makes room for more steps. The runs of the env's ended episodes must have been copied out."""
        self._cut(env_id)
        self._copy_out(self.current[env_id], self._sheet)
        self._sheet.rewind(env_id)

    def let_go_of(self, sheet: Sheet) -> None:
        """Copies the backlog's runs out of the sheet, so that a few steps don't keep all of it alive."""
        for trajectory in self.backlog:
            self._copy_out(trajectory, sheet)

    def _copy_out(self, trajectory: Trajectory, sheet: Sheet) -> None:
        runs = self.backlog.get(trajectory)
        if runs and runs[-1].steps is sheet.steps:
            runs[-1] = joined(runs[-1:])
