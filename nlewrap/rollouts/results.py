"""What a collector and an evaluation return."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlewrap._util.pickling import Versioned
from nlewrap.observations import Observation
from nlewrap.replay import Replay
from nlewrap.seeds import Seeds

__all__ = ["Episode", "Outcome", "Rollout"]


@dataclass(eq=False, repr=False)
class Rollout(Versioned):
    """Steps of every env, as `[env, step, ...]` arrays that are safe to keep.

    Row `i` has `lengths[i]` real steps and then padding, which is zeros.

    Attributes:
        obs: `obs[key][i, t]` is what `actions[i, t]` was chosen on.
        traj_ids: The episode of each step, numbered in order of starting. -1 on padding.
        next_obs: `[env, ...]`: what the step after each row's last real one is chosen on.
        final_obs: `[ending, ...]`: the frame on which each episode ended, in the order of
            `np.nonzero(terminated | truncated)`.
        final_infos: For each of those endings, what `Episode.info` holds.
        is_first: True at each episode's first step.
        extras: What the policy returned beside each action.
    """

    obs: Observation
    actions: NDArray[np.int64]
    rewards: NDArray[np.float64]
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    traj_ids: NDArray[np.int64]
    lengths: NDArray[np.int64]
    next_obs: Observation
    final_obs: Observation
    final_infos: list[dict[str, Any]]
    is_first: NDArray[np.bool_] = None  # type: ignore[assignment]
    extras: dict[str, NDArray[Any]] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<Rollout of shape {self.rewards.shape}: {self.lengths.sum()} steps, {len(self.final_infos)} endings>"


@dataclass(eq=False, repr=False)
class Episode(Versioned):
    """A whole episode, as `[step, ...]` arrays that are safe to keep. `len` gives its number of steps.

    Attributes:
        obs: `obs[key][t]` is what `actions[t]` was chosen on. The Ray evaluator adds `final_obs` as one more row.
        terminated: False before the last step, and so is `truncated`.
        final_obs: The frame that the last action led to.
        traj_id: Its number, in order of starting.
        seeds: With these and `actions`, a single env plays the game again. None with `infos="numeric"`.
        info: The single env's infos from the reset and the last step, with "episode_return" and
            "episode_length". The return is the task's own, whatever a `reward_fn` does.
        extras: What the policy returned beside each action.
        outcome: Its seed, replay and totals, if an evaluation played it.
    """

    obs: Observation
    actions: NDArray[np.int64]
    rewards: NDArray[np.float64]
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    final_obs: Observation
    env_id: int
    traj_id: int
    seeds: Seeds | None
    info: dict[str, Any]
    extras: dict[str, NDArray[Any]] = field(default_factory=dict)
    outcome: Outcome | None = field(default=None, init=False)

    def __len__(self) -> int:
        return len(self.actions)

    def __repr__(self) -> str:
        return f"<Episode {self.traj_id} of env {self.env_id}: {len(self)} steps, return {np.sum(self.rewards):g}>"


@dataclass(frozen=True)
class Outcome(Versioned):
    """How the episode that `env.reset(seed=seed)` starts came out.

    Attributes:
        info: The single env's info at the last step, which has the game's record.
        replay: The episode, to save or to watch. Comparisons leave it out.
        reset_info: The single env's info at the reset, which has the hero's role.
    """

    seed: int
    episode_return: float
    length: int
    terminated: bool
    truncated: bool
    info: dict[str, Any]
    replay: Replay | None = field(compare=False)
    reset_info: dict[str, Any] | None = field(compare=False)
