"""The loop that plays a policy in a vector env, under the collector and the evaluations."""

from __future__ import annotations

import contextlib
import functools
import math
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray

from nlewrap._core.infos.keys import Info
from nlewrap._core.settings.actions import sizes_of
from nlewrap.errors import CallOrderError, EngineWarning
from nlewrap.observations import Observation
from nlewrap.rollouts._infos import final_frame, start_info, step_info
from nlewrap.rollouts._policies import Extras, Ids, Policy, checked_actions, difference, split_choice, takes_is_first
from nlewrap.rollouts._signals import HeldSignals
from nlewrap.rollouts._storage import (
    Backlog,
    Ending,
    StepArrays,
    StepTable,
    Trajectory,
    joined,
    plain_trajectory,
    trajectory_of,
    zeros_like_rows,
)
from nlewrap.throughput import ThroughputMeter
from nlewrap.vector import NetHackVectorEnv

_NO_ACTION, _EVERY_ENV = -1, slice(None)


def _frames_in_progress(envs: NetHackVectorEnv) -> tuple[Observation, list[Info], list[int]]:
    """Each env's frame, how its episode began and the steps that it has had. Envs whose episode is over are reset."""
    snapshots = [None if ended else envs.snapshot(i)[0] for i, ended in enumerate(envs.get_attr("has_ended"))]
    going = np.array([snapshot is not None for snapshot in snapshots])
    infos: list[Info] = [{}] * envs.num_envs

    def reset(mask: NDArray[np.bool_], **options: Any) -> tuple[Observation, Info]:
        frames, info = envs.reset(options={"reset_mask": mask, **options})
        for env_id in mask.nonzero()[0].tolist():
            infos[env_id] = start_info(info, env_id)
        return frames, info

    # Resuming its own snapshot changes nothing in a game, and gives a reset's info.
    frames, _ = reset(going, snapshot=snapshots)
    if not going.all():
        frames, _ = reset(~going)
    return frames, infos, [0 if one is None else len(one.replay().keys) for one in snapshots]


class Stepper:
    """Plays a policy in a vector env, and records each step under its episode.

    Between uses of `playing`, every step is in `backlog` or has been taken from it. Nothing is in flight, unless the
    envs' judge raised: `catch_up` then finishes the steps that the policy had chosen.

    Attributes:
        frames: Each env's current frame, as of the end of the latest `playing`.
        current: Each env's episode. `traj_ids` has their ids.
        ended: The episodes that have ended in this `playing`. Its user may empty it.
    """

    def __init__(
        self,
        envs: NetHackVectorEnv,
        throughput: ThroughputMeter,
        frames: Observation,
        current: list[Trajectory],
        mode: AutoresetMode = AutoresetMode.SAME_STEP,  # or DISABLED, for a user that calls `go_on_with`
    ) -> None:
        self._envs, self._throughput, self._mode = envs, throughput, mode
        self._revision = envs.revision  # what the envs' is as long as nothing else changes them
        self.frames = {key: array.copy() for key, array in frames.items()}
        self.backlog: Backlog = {}
        self.current = current
        self.traj_ids = np.array([trajectory.id for trajectory in current])
        self.next_traj_id = int(self.traj_ids.max()) + 1
        self.ended: list[Trajectory] = []
        self._faults: list[str] = []
        self._ending_count = 0
        self._sizes = sizes_of(envs.single_action_space)
        # Each env's action and extras, until its step is recorded.
        self._chosen = np.full((envs.num_envs, *self._sizes.shape), _NO_ACTION)
        self._extras: Extras = {}
        self._all_recorded = True  # false while a batch is half recorded
        self._latest: tuple[Ids, Observation] | None = None  # frames that can go to the policy without a copy

    @classmethod
    def resetting(cls, envs: NetHackVectorEnv, throughput: ThroughputMeter, seed: Any, options: Any) -> Stepper:
        frames, info = envs.reset(seed=seed, options=options)
        current = [Trajectory(env_id, env_id, start_info(info, env_id)) for env_id in range(envs.num_envs)]
        return cls(envs, throughput, frames, current)

    @classmethod
    def taking_over(cls, envs: NetHackVectorEnv, throughput: ThroughputMeter) -> Stepper:
        frames, infos, lengths = _frames_in_progress(envs)
        return cls(envs, throughput, frames, [Trajectory(i, i, infos[i], lengths[i]) for i in range(envs.num_envs)])

    # ---- Pickles, which name no private class

    def plain_values(self) -> dict[str, Any]:
        """Its state, which `of_plain_values` takes with a copy of the envs as they are now."""
        self._check_untouched()
        unplayed = [trajectory for trajectory in self.current if trajectory not in self.backlog]
        return {
            "frames": self.frames,
            "trajectories": [plain_trajectory(one, self.backlog.get(one)) for one in (*self.backlog, *unplayed)],
            "faults": self._faults,
            "ending_count": self._ending_count,
            "chosen": self._chosen,
            "extras": self._extras,
        }

    @classmethod
    def of_plain_values(cls, envs: NetHackVectorEnv, throughput: ThroughputMeter, values: dict[str, Any]) -> Stepper:
        segments = dict(map(trajectory_of, values["trajectories"]))
        current = sorted((one for one in segments if one.ending is None), key=lambda one: one.env_id)
        stepper = cls(envs, throughput, values["frames"], current)
        stepper.backlog = {trajectory: steps for trajectory, steps in segments.items() if steps}
        stepper._faults, stepper._ending_count = list(values["faults"]), values["ending_count"]
        stepper._chosen = values["chosen"].copy()
        stepper._extras = {name: array.copy() for name, array in values.get("extras", {}).items()}
        return stepper

    # ---- Taking the envs, and giving them back

    def rows(self) -> StepArrays:
        """Each env's current frame, with the other arrays that a `StepTable` must be like."""
        return StepArrays(self.frames, self._chosen, np.empty(0), self._extras)

    def _unplayed(self) -> Ids:
        """The envs that have an action and no step for it."""
        return np.unique((self._chosen != _NO_ACTION).nonzero()[0])

    @contextlib.contextmanager
    def playing(self, table: StepTable, policy: Policy, batch_size: int | None) -> Iterator[HeldSignals]:
        """The block in which `advance` may be called. With no `batch_size` the envs go in lockstep."""
        with (signals := HeldSignals()):
            self._check_untouched()
            self._table, self._policy, self._batch_size, self._signals = table, policy, batch_size, signals
            # For each env, if the policy asks.
            self._is_first = np.array([not one.length for one in self.current]) if takes_is_first(policy) else None
            self._throughput.start()
            self._may_receive = True
            try:
                try:
                    yield signals
                finally:
                    if self._may_receive and self._all_recorded and self._envs.revision == self._revision:
                        self._receive(self._envs.in_flight)
            finally:
                was_recorded, self._all_recorded = self._all_recorded, False
                for env_id in range(len(self.current)):
                    self._cut(env_id)
                self.frames, self._latest = table.frames(table.cursor), None
                self.ended.clear()
                del self._table  # or this would keep a rollout's memory alive
                self._all_recorded = was_recorded

    def catch_up(self, policy: Policy) -> None:
        """Plays the steps that an error left unfinished, so that the policy is never asked twice about one frame."""
        if not len(self._unplayed()):
            return
        table = StepTable(self.rows(), 1, np.zeros(len(self.current), np.int64))
        with self.playing(table, policy, None):
            self._receive(self._envs.in_flight)
            self._step(self._unplayed())

    def _check_untouched(self) -> None:
        if not self._all_recorded:
            raise CallOrderError("an error struck while steps were being recorded: call the collector's reset()")
        if self._envs.revision != self._revision:
            raise CallOrderError(
                "the envs were stepped, reset or restored since the collector last played them: "
                "call the collector's reset(), or give it envs of its own"
            )

    # ---- Playing

    def advance(self, ids: Ids) -> Ids:
        """Starts a step for each env in `ids`, which must have rows free. Returns the envs that finish next."""
        if len(ids):
            self._choose(ids)
        if self._batch_size is None:
            self._step(ids)
            return ids
        if len(ids):
            self._envs.send(self._chosen[ids], ids, autoreset_mode=self._mode)
            self._revision = self._envs.revision
        # Waiting for more than half could mean waiting for a straggler.
        return self._receive(min(self._batch_size, (self._envs.in_flight + 1) // 2))

    def go_on_with(self, ids: Ids, frames: Observation | None) -> None:
        """Names the envs that advance next. After a reset of any of them, `frames` is what that returned."""
        if frames is None:
            assert self._latest is not None
            stepped, frames = self._latest
            rows = np.searchsorted(stepped, ids)
        else:
            rows, self._revision = ids, self._envs.revision
        self._latest = ids, {key: array[rows] for key, array in frames.items()}
        for key, array in self._table.steps.obs.items():
            array[self._table.cursor[ids]] = frames[key][rows]

    def warn_of_faults(self) -> None:
        """Tells of the engine's faults so far. It is not done as they happen, because a warning can be set to raise."""
        while self._faults:
            warnings.warn(self._faults.pop(0), EngineWarning, stacklevel=3)

    def _choose(self, ids: Ids) -> None:
        latest, self._latest = self._latest, None
        is_latest = latest is not None and latest[0].tobytes() == ids.tobytes()
        frames = latest[1] if latest is not None and is_latest else self._table.frames(self._table.cursor[ids])
        envs, which, policy = self._envs, self._index_of(ids), self._policy
        if self._is_first is not None:
            policy = functools.partial(policy, is_first=self._is_first[which].copy())
        returned = self._signals.allowing(envs.call_read_only, policy, frames, ids.copy())
        self._check_untouched()
        chosen, extras = split_choice(returned, len(ids))
        actions = checked_actions(chosen, ids, self._sizes)
        if self.frames and (extras or self._extras):  # an evaluation keeps neither
            if change := difference(extras, self._extras):
                self._change_extras(extras, change)
            for name, array in self._extras.items():
                array[which] = extras[name]
        self._chosen[which] = actions

    def _change_extras(self, extras: Extras, change: str) -> None:
        if self.backlog or self._table.has_uncut_steps or len(self._unplayed()):
            raise ValueError(
                f"{change} in steps that have yet to be returned. Keep them alike, or drop those steps with reset()"
            )
        self._extras = zeros_like_rows(extras, len(self.current))
        self._table.steps = self._table.steps._replace(extras=zeros_like_rows(extras, self._table.size))

    def _index_of(self, ids: Ids) -> Ids | slice:
        """In lockstep the ids are in order, so all of them can be a slice, which is much quicker."""
        return _EVERY_ENV if self._batch_size is None and len(ids) == len(self.current) else ids

    def _step(self, ids: Ids) -> None:
        if len(ids):
            which = self._index_of(ids)
            # The policy may change its frames, so it gets copies.
            options: dict[str, Any] = {"out": self._table.next_frames(which), "copy": True, "warn": False}
            step = functools.partial(self._envs.step, self._chosen[which], ids, autoreset_mode=self._mode, **options)
            self._play(ids, step, has_frames=options["out"] is not None)

    def _receive(self, count: int) -> Ids:
        if not count:
            return np.empty(0, np.int64)
        # The engine's time limit bounds the wait.
        return self._play(None, lambda: self._envs.recv(math.inf, batch_size=count, warn=False))

    def _play(self, ids: Ids | None, get_batch: Callable[[], tuple[Any, ...]], has_frames: bool = False) -> Ids:
        """`has_frames` says that the envs write those into the table themselves."""
        envs, self._all_recorded = self._envs, False
        before = envs.throughput.steps, envs.throughput.turns
        place, failures = (envs.revision, envs.in_flight), envs.judge_failures
        try:
            batch = get_batch()
        except BaseException:
            # If the judge raised, the envs have the same steps to give again.
            is_whole = envs.judge_failures > failures or (envs.revision, envs.in_flight) == place
            self._all_recorded, self._may_receive = is_whole, False
            raise
        finally:
            self._revision = self._envs.revision
        ids, which = (batch[4]["env_id"],) * 2 if ids is None else (ids, self._index_of(ids))
        self._record(ids, which, batch, before, has_frames)
        return ids

    def _record(
        self, ids: Ids, which: Ids | slice, batch: tuple[Any, ...], counts_before: tuple[int, int], has_frames: bool
    ) -> None:
        obs, rewards, terminated, truncated, info = batch
        table, meter = self._table, self._envs.throughput
        rows, next_rows = table.move_on(which)
        table.steps.actions[rows], table.steps.rewards[rows] = self._chosen[which], rewards
        for name, array in table.steps.extras.items():
            array[rows] = self._extras[name][which]
        self._chosen[which] = _NO_ACTION
        if self._is_first is not None:
            self._is_first[which] = terminated | truncated
        if not has_frames:
            for key, array in table.steps.obs.items():
                array[next_rows] = obs[key]
        ended = (
            (terminated | truncated).nonzero()[0].tolist() if 1 in terminated.tobytes() + truncated.tobytes() else []
        )
        for row in ended:
            if self._mode is AutoresetMode.SAME_STEP:
                frame = final_frame(info, row)
            else:
                frame = {key: obs[key][row].copy() for key in table.steps.obs}
            ending = Ending(self._ending_count, terminated.item(row), truncated.item(row), frame)
            self._end_episode(ids.item(row), ending, info, row)
        self._throughput.update(meter.steps - counts_before[0], meter.turns - counts_before[1], len(ended))
        self._latest, self._all_recorded = (ids, obs), True

    def _end_episode(self, env_id: int, ending: Ending, info: Info, row: int) -> None:
        trajectory = self.current[env_id]
        self._cut(env_id)
        trajectory.ending = ending
        last_info = info["final_info"] if self._mode is AutoresetMode.SAME_STEP else info
        trajectory.info = step_info(self._envs, last_info, row) | trajectory.info
        if error := trajectory.info.get("engine_error"):
            cause, more = ("NetHack failed", "") if error is True else (error, ", and its info has a 'replay'")
            self._faults.append(f"{cause}. The episode of env {env_id} is truncated{more}.")
        if "failed_starts" in info and (count := info["failed_starts"][row]):
            self._faults.append(f"NetHack failed to start a game in env {env_id}, so {count} of its seeds are skipped.")
        self._ending_count += 1
        self.ended.append(trajectory)
        self.current[env_id] = Trajectory(self.next_traj_id, env_id, start_info(info, row))
        self.traj_ids[env_id] = self.next_traj_id
        self.next_traj_id += 1

    # ---- From the table to the backlog

    def _cut(self, env_id: int) -> None:
        segment, trajectory = self._table.cut(env_id), self.current[env_id]
        if segment.stop > segment.start:
            self.backlog.setdefault(trajectory, []).append(segment)
            trajectory.length += segment.stop - segment.start

    def make_room(self, ids: Ids) -> None:
        """Frees the rows of those envs that have filled theirs. Their ended episodes must have been copied out."""
        if self._table.column is not None:
            return
        for env_id in ids[self._table.cursor[ids] >= self._table.size].tolist():
            self._cut(env_id)
            self._copy_out(self.current[env_id], self._table)
            self._table.rewind(env_id)

    def let_go_of(self, table: StepTable) -> None:
        """Copies the backlog's segments out of the table, so that a few steps don't keep all of it alive."""
        for trajectory in self.backlog:
            self._copy_out(trajectory, table)

    def _copy_out(self, trajectory: Trajectory, table: StepTable) -> None:
        segments = self.backlog.get(trajectory)
        if segments and segments[-1].steps is table.steps:
            segments[-1] = joined(segments[-1:])
