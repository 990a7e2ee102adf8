"""Where steps are kept, from being played until they are handed over."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nlewrap.observations import Observation
from nlewrap.rollouts._policies import Extras, Ids
from nlewrap.rollouts.results import Episode, Rollout

_EPISODE_TABLE_WIDTH, _EPISODE_TABLE_BYTES = 128, 64 << 20


class StepArrays(NamedTuple):
    """Arrays with a row for each step."""

    obs: Observation
    actions: NDArray[np.int64]
    rewards: NDArray[np.float64]
    extras: Extras


class Segment(NamedTuple):
    """Consecutive steps of one episode: some rows of `steps`."""

    steps: StepArrays
    start: int
    stop: int

    @property
    def is_all_of_its_arrays(self) -> bool:
        """Whether it has arrays of its own. A table's segment never does, since a table has spare frames."""
        return all(len(array) == self.stop - self.start for array in self.steps.obs.values())


class Ending(NamedTuple):
    """How an episode ended."""

    order: int  # among all of the endings
    terminated: bool
    truncated: bool
    frame: Observation


@dataclass(eq=False)
class Trajectory:
    """An episode, whether or not it is over."""

    id: int
    env_id: int
    info: dict[str, Any]
    length: int = 0  # of all its segments so far, including those handed over
    ending: Ending | None = None


# The segments that have not been handed over. Each env's trajectories are in the order played.
Backlog = dict[Trajectory, list[Segment]]


def joined(segments: list[Segment]) -> Segment:
    """A copy, in arrays of its own."""
    first = segments[0].steps
    steps = StepArrays(
        {key: np.concatenate([steps.obs[key][start:stop] for steps, start, stop in segments]) for key in first.obs},
        np.concatenate([steps.actions[start:stop] for steps, start, stop in segments]),
        np.concatenate([steps.rewards[start:stop] for steps, start, stop in segments]),
        {
            key: np.concatenate([steps.extras[key][start:stop] for steps, start, stop in segments])
            for key in first.extras
        },
    )
    return Segment(steps, 0, len(steps.actions))


def plain_trajectory(trajectory: Trajectory, segments: list[Segment] | None) -> dict[str, Any]:
    ending = trajectory.ending and trajectory.ending._asdict()
    return {**vars(trajectory), "ending": ending, "steps": segments and joined(segments).steps._asdict()}


def trajectory_of(plain: dict[str, Any]) -> tuple[Trajectory, list[Segment]]:
    ending, steps = (
        plain["ending"] and Ending(**plain["ending"]),
        plain["steps"] and StepArrays(**{"extras": {}} | plain["steps"]),
    )
    trajectory = Trajectory(plain["id"], plain["env_id"], dict(plain["info"]), plain["length"], ending)
    return trajectory, [Segment(steps, 0, len(steps.actions))] if steps else []


def zeros_like_rows(frames: Observation, count: int) -> Observation:
    """Arrays of `count` blank frames, each shaped like a row of `frames`."""
    return {key: np.zeros((count, *array.shape[1:]), array.dtype) for key, array in frames.items()}


def step_count(segments: list[Segment]) -> int:
    return sum(segment.stop - segment.start for segment in segments)


class StepTable:
    """Storage for steps as they are played: a block of `width` rows for each env.

    The frame after a block's last step goes to a spare row past all of the blocks, which leaves the blocks
    contiguous as `[env, step, ...]`.

    Attributes:
        segment_starts: For each env, the first row that is in no `Segment` yet.
        column: How far into its block every env is, or None once they have been apart.
    """

    def __init__(self, like: StepArrays, width: int, reserved: NDArray[np.int64]) -> None:
        """`like` has a row for each env. Each starts from its frame there, after leaving `reserved` rows free."""
        count, frames = len(reserved), like.obs
        self.column = None if reserved.any() else 0
        self.width, self.size = width, count * width
        self.steps = StepArrays(
            {key: np.empty((self.size + count, *array.shape[1:]), array.dtype) for key, array in frames.items()},
            np.zeros((self.size, *like.actions.shape[1:]), np.int64),
            np.zeros(self.size),
            zeros_like_rows(like.extras, self.size),
        )
        first_rows, spares = np.arange(count) * width, self.size + np.arange(count)
        self._successors = np.arange(1, self.size + 1)
        self._successors[width - 1 :: width] = spares
        self.segment_starts: list[int] = (first_rows + np.minimum(reserved, width)).tolist()
        self._cursor: Ids = np.where(reserved < width, first_rows + reserved, spares)
        for key, array in self.steps.obs.items():
            array[self.cursor] = frames[key]

    @classmethod
    def for_episodes(cls, like: StepArrays) -> StepTable:
        """A small table for episodes of any length. Each env's steps are copied out when its rows are full."""
        fitting = _EPISODE_TABLE_BYTES // (sum(array.nbytes for array in like.obs.values()) or 1)
        return cls(like, min(max(fitting, 8), _EPISODE_TABLE_WIDTH), np.zeros(len(like.actions), np.int64))

    @property
    def cursor(self) -> Ids:
        """For each env, the row that has its current frame and will get its next action."""
        return self._cursor + self.column if self.column else self._cursor

    def frames(self, rows: NDArray[np.int64]) -> Observation:
        return {key: array.take(rows, axis=0) for key, array in self.steps.obs.items()}

    def _next_column(self, ids: Ids | slice) -> int | None:
        """The one that a step of these envs leads to, if they all keep together."""
        if isinstance(ids, slice) and self.column is not None and self.column + 1 < self.width:
            return self.column + 1
        return None

    def next_frames(self, ids: Ids | slice) -> Observation | None:
        """The rows that `move_on` will give for frames, if they are a slice."""
        if not self.steps.obs or (column := self._next_column(ids)) is None:
            return None
        return {key: array[column : self.size : self.width] for key, array in self.steps.obs.items()}

    def move_on(self, ids: Ids | slice) -> tuple[Ids | slice, Ids | slice]:
        """Takes the rows for a step of these envs, and those for the frames that it leads to.

        A slice stands for every env. While they keep together their rows are slices too, which are much quicker.
        """
        if (column := self._next_column(ids)) is not None:
            self.column = column
            return slice(column - 1, self.size, self.width), slice(column, self.size, self.width)
        self._cursor, self.column = self.cursor, None
        rows = self._cursor[ids].copy()
        self._cursor[ids] = next_rows = self._successors[rows]
        return rows, next_rows

    @property
    def has_uncut_steps(self) -> bool:
        ends = (np.arange(len(self.cursor)) + 1) * self.width
        return bool((np.minimum(self.cursor, ends) > self.segment_starts).any())

    def cut(self, env_id: int) -> Segment:
        """The env's steps since the last cut, if any."""
        start, stop = (
            self.segment_starts[env_id],
            min(self._cursor.item(env_id) + (self.column or 0), (env_id + 1) * self.width),
        )
        self.segment_starts[env_id] = stop
        return Segment(self.steps, start, stop)

    def rewind(self, env_id: int) -> None:
        """Frees the env's block, and moves its current frame to the start. Its segments must have been copied out."""
        row = self.segment_starts[env_id] = env_id * self.width
        for array in self.steps.obs.values():
            array[row] = array[self.cursor[env_id]]
        self.cursor[env_id] = row

    def paste(self, segment: Segment, row: int) -> None:
        source, rows = slice(segment.start, segment.stop), slice(row, row + segment.stop - segment.start)
        for key, array in self.steps.obs.items():
            array[rows] = segment.steps.obs[key][source]
        for key, array in self.steps.extras.items():
            array[rows] = segment.steps.extras[key][source]
        self.steps.actions[rows], self.steps.rewards[rows] = (
            segment.steps.actions[source],
            segment.steps.rewards[source],
        )


def make_rollout(table: StepTable, backlog: Backlog) -> tuple[Rollout, Backlog]:
    """Turns the table into a rollout, and returns what does not fit. `backlog` and its segments stay as they are.

    Runs of the table itself are in place already. Older ones go into the rows that were reserved for them.
    """
    count, width = len(table.cursor), table.width
    terminated, truncated, is_first = (np.zeros((count, width), bool) for _ in range(3))
    traj_ids = np.full((count, width), -1, np.int64)
    next_obs = table.frames(table.cursor)
    lengths = [0] * count
    endings: list[tuple[int, Ending, dict[str, Any]]] = []
    left_over: Backlog = {}
    for trajectory, segments in backlog.items():
        env_id = trajectory.env_id
        if lengths[env_id] < width:
            is_first[env_id, lengths[env_id]] = step_count(segments) == trajectory.length
        for steps, start, stop in segments:
            at = lengths[env_id]
            fits = min(stop - start, width - at)
            if fits and steps is not table.steps:
                table.paste(Segment(steps, start, start + fits), env_id * width + at)
            traj_ids[env_id, at : at + fits] = trajectory.id
            lengths[env_id] += fits
            if start + fits < stop:
                left_over.setdefault(trajectory, []).append(Segment(steps, start + fits, stop))
        if (ending := trajectory.ending) and trajectory not in left_over:
            last = env_id, lengths[env_id] - 1
            terminated[last], truncated[last] = ending.terminated, ending.truncated
            endings.append((env_id, ending, trajectory.info))
    endings.sort(key=lambda entry: entry[0])

    # An env that has played past its row goes on from its oldest step left over, so that is written last.
    for trajectory, segments in reversed(left_over.items()):
        for key, array in next_obs.items():
            array[trajectory.env_id] = segments[0].steps.obs[key][segments[0].start]
    final_obs = zeros_like_rows(next_obs, len(endings))
    obs, short = {}, [env_id for env_id, length in enumerate(lengths) if length < width]
    for key, array in table.steps.obs.items():
        obs[key] = array[: table.size].reshape(count, width, *array.shape[1:])
        for env_id in short:
            obs[key][env_id, lengths[env_id] :] = 0
        for index, (_, ending, _) in enumerate(endings):
            final_obs[key][index] = ending.frame[key]
    rollout = Rollout(
        obs=obs,
        actions=table.steps.actions.reshape(count, width, *table.steps.actions.shape[1:]),
        rewards=table.steps.rewards.reshape(count, width),
        terminated=terminated,
        truncated=truncated,
        traj_ids=traj_ids,
        lengths=np.array(lengths, np.int64),
        next_obs=next_obs,
        final_obs=final_obs,
        final_infos=[info for _, _, info in endings],
        is_first=is_first,
        extras={key: array.reshape(count, width, *array.shape[1:]) for key, array in table.steps.extras.items()},
    )
    return rollout, left_over


def make_episode(trajectory: Trajectory, backlog: Backlog) -> Episode:
    """The episode of a whole trajectory that has ended. That stays in the backlog, sharing the episode's arrays."""
    segments, ending = backlog[trajectory], trajectory.ending
    assert ending is not None
    if len(segments) > 1 or not segments[0].is_all_of_its_arrays:
        segments[:] = [joined(segments)]
    steps = segments[0].steps
    terminated, truncated = np.zeros(trajectory.length, bool), np.zeros(trajectory.length, bool)
    terminated[-1], truncated[-1] = ending.terminated, ending.truncated
    return Episode(
        obs=steps.obs.copy(),
        actions=steps.actions,
        rewards=steps.rewards.copy(),  # if the call fails, the next one starts from the task's rewards again
        terminated=terminated,
        truncated=truncated,
        final_obs=ending.frame.copy(),
        env_id=trajectory.env_id,
        traj_id=trajectory.id,
        seeds=trajectory.info.get("seeds"),
        info=trajectory.info.copy(),
        extras=steps.extras.copy(),
    )
