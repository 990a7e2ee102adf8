"""Where steps are kept, from being played until they are handed over."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nlewrap.observations import Observation, allocate
from nlewrap.rollouts.results import Episode, Rollout


class Steps(NamedTuple):
    """Arrays with a row for each step."""

    obs: Observation
    actions: NDArray[np.int64]
    rewards: NDArray[np.float64]


class Run(NamedTuple):
    """Consecutive steps of one episode: some rows of `steps`."""

    steps: Steps
    start: int
    stop: int

    @property
    def is_all_of_its_arrays(self) -> bool:
        """Never true of a sheet's, which has spare frames."""
        return all(len(array) == self.stop - self.start for array in self.steps.obs.values())


class Ending(NamedTuple):
    order: int
    terminated: bool
    truncated: bool
    frame: Observation


@dataclass(eq=False)
class Trajectory:
    """An episode, whether or not it is over."""

    id: int
    env_id: int
    info: dict[str, Any]
    length: int = 0  # of all its runs so far, including those handed over
    ending: Ending | None = None


# The runs that have not been handed over. Each env's trajectories are in the order played.
Backlog = dict[Trajectory, list[Run]]


def joined(runs: list[Run]) -> Run:
    """A copy, in arrays of its own."""
    steps = Steps(
        {key: np.concatenate([steps.obs[key][start:stop] for steps, start, stop in runs]) for key in runs[0].steps.obs},
        np.concatenate([steps.actions[start:stop] for steps, start, stop in runs]),
        np.concatenate([steps.rewards[start:stop] for steps, start, stop in runs]),
    )
    return Run(steps, 0, len(steps.actions))


def step_count(runs: list[Run]) -> int:
    return sum(run.stop - run.start for run in runs)


class Sheet:
    """Storage that the workers write into: a line of `width` rows for each env.

    The frame after a line's last step goes to a spare row past all of the lines, which leaves the lines
    contiguous as `[env, step, ...]`.

    Attributes:
        cursor: For each env, the row that has its current frame and will get its next action.
        run_starts: For each env, the first row that is in no `Run` yet.
        successor: For each row of a line, the row for the frame that its step leads to.
    """

    def __init__(self, frames: Observation, width: int, reserved: NDArray[np.int64]) -> None:
        """Each env starts from its row of `frames`, after leaving `reserved` rows free."""
        count = len(reserved)
        self.width, self.size = width, count * width
        self.steps = Steps(allocate(frames, self.size + count), np.zeros(self.size, np.int64), np.zeros(self.size))
        line_starts, spares = np.arange(count) * width, self.size + np.arange(count)
        self.successor = np.arange(1, self.size + 1)
        self.successor[width - 1 :: width] = spares
        self.run_starts: list[int] = (line_starts + np.minimum(reserved, width)).tolist()
        self.cursor: NDArray[np.int64] = np.where(reserved < width, line_starts + reserved, spares)
        for key, array in self.steps.obs.items():
            array[self.cursor] = frames[key]

    def frames(self, rows: NDArray[np.int64]) -> Observation:
        return {key: array.take(rows, axis=0) for key, array in self.steps.obs.items()}

    def move_cursor(self, env_id: int, row: int) -> None:
        """Takes the env's current frame along."""
        for array in self.steps.obs.values():
            array[row] = array[self.cursor[env_id]]
        self.cursor[env_id] = row

    def cut(self, env_id: int) -> Run:
        """The env's steps since the last cut, if any."""
        start, stop = self.run_starts[env_id], min(int(self.cursor[env_id]), (env_id + 1) * self.width)
        self.run_starts[env_id] = stop
        return Run(self.steps, start, stop)

    def rewind(self, env_id: int) -> None:
        """Frees the env's line. Its runs must have been cut and copied."""
        self.run_starts[env_id] = env_id * self.width
        self.move_cursor(env_id, env_id * self.width)

    def paste(self, run: Run, row: int) -> None:
        source, rows = slice(run.start, run.stop), slice(row, row + run.stop - run.start)
        for key, array in self.steps.obs.items():
            array[rows] = run.steps.obs[key][source]
        self.steps.actions[rows], self.steps.rewards[rows] = run.steps.actions[source], run.steps.rewards[source]


def make_rollout(sheet: Sheet, backlog: Backlog) -> tuple[Rollout, Backlog]:
    """Turns the sheet into a rollout, and returns what does not fit. `backlog` and its runs stay as they are.

    Runs of the sheet itself are in place already. Older ones go into the rows that were reserved for them.
    """
    count, width = len(sheet.cursor), sheet.width
    terminated, truncated = np.zeros((count, width), bool), np.zeros((count, width), bool)
    traj_ids = np.full((count, width), -1, np.int64)
    next_obs = sheet.frames(sheet.cursor)
    lengths = [0] * count
    endings: list[tuple[int, Ending, dict[str, Any]]] = []
    left_over: Backlog = {}
    for trajectory, runs in backlog.items():
        env_id = trajectory.env_id
        for steps, start, stop in runs:
            at = lengths[env_id]
            fits = min(stop - start, width - at)
            if fits and steps is not sheet.steps:
                sheet.paste(Run(steps, start, start + fits), env_id * width + at)
            traj_ids[env_id, at : at + fits] = trajectory.id
            lengths[env_id] += fits
            if start + fits < stop:
                left_over.setdefault(trajectory, []).append(Run(steps, start + fits, stop))
        if (ending := trajectory.ending) and trajectory not in left_over:
            last = env_id, lengths[env_id] - 1
            terminated[last], truncated[last] = ending.terminated, ending.truncated
            endings.append((env_id, ending, trajectory.info))
    endings.sort(key=lambda entry: entry[0])

    # An env that has played past its row goes on from its oldest step left over, so that is written last.
    for trajectory, runs in reversed(left_over.items()):
        for key, array in next_obs.items():
            array[trajectory.env_id] = runs[0].steps.obs[key][runs[0].start]
    final_obs = allocate(next_obs, len(endings))
    obs = {}
    for key, array in sheet.steps.obs.items():
        array[sheet.cursor[sheet.cursor < sheet.size]] = 0  # the frame that a short row stopped on is padding
        obs[key] = array[: sheet.size].reshape(count, width, *array.shape[1:])
        for index, (_, ending, _) in enumerate(endings):
            final_obs[key][index] = ending.frame[key]
    rollout = Rollout(
        obs=obs,
        actions=sheet.steps.actions.reshape(count, width),
        rewards=sheet.steps.rewards.reshape(count, width),
        terminated=terminated,
        truncated=truncated,
        traj_ids=traj_ids,
        lengths=np.array(lengths, np.int64),
        next_obs=next_obs,
        final_obs=final_obs,
        final_infos=[info for _, _, info in endings],
    )
    return rollout, left_over


def make_episode(trajectory: Trajectory, backlog: Backlog) -> Episode:
    """For a whole trajectory that has ended. It stays in the backlog, as one run that shares the episode's arrays."""
    runs, ending = backlog[trajectory], trajectory.ending
    assert ending is not None
    if len(runs) > 1 or not runs[0].is_all_of_its_arrays:
        runs[:] = [joined(runs)]
    steps = runs[0].steps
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
        seeds=trajectory.info["seeds"],
        info=trajectory.info.copy(),
    )
