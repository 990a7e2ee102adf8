"""One episode for each seed, for `evaluate` and the Ray evaluator."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, cast

import numpy as np
from gymnasium.vector import AutoresetMode

from nlewrap._core.infos.keys import TOTAL_KEYS, Info
from nlewrap.errors import EngineError
from nlewrap.observations import Observation
from nlewrap.replay import Replay
from nlewrap.rollouts._envs import batched_options
from nlewrap.rollouts._infos import reset_info, start_info
from nlewrap.rollouts._policies import Ids, Policy
from nlewrap.rollouts._seed_plan import OptionsFor, in_playing_order
from nlewrap.rollouts._stepper import Stepper
from nlewrap.rollouts._storage import Backlog, StepTable, Trajectory, make_episode
from nlewrap.rollouts.results import Episode, Outcome
from nlewrap.throughput import ThroughputMeter
from nlewrap.vector import NetHackVectorEnv


class _Begun(NamedTuple):
    """An episode that is under way."""

    number: int
    seed: int
    info: Info  # of its reset
    start_info: Info


@contextlib.contextmanager
def kept_on_failure(results: Mapping[int, Any]) -> Iterator[None]:
    """Gives any exception the numbered results so far, in order, as its attribute `finished`."""
    try:
        yield
    except BaseException as error:
        vars(error)["finished"] = [results[number] for number in sorted(results)]
        if results:  # as `add_note` does, from Python 3.11
            vars(error).setdefault("__notes__", []).append(f"{len(results)} results are in this error's .finished")
        raise


def play_seeds(
    envs: NetHackVectorEnv,
    policy: Policy,
    seeds: Iterable[tuple[int, int]],
    options_for: OptionsFor,
    on_start: Callable[[Ids, list[int]], object] | None,
    on_end: Callable[[int, Any], object],
    keep_steps: bool = False,
) -> None:
    """Plays each of the numbered seeds. An env whose episode ends takes the next.

    `on_end` gets the number and the `Outcome`, or with `keep_steps` the `Episode`. The envs go in lockstep, so the
    policy sees the same batches on every run.
    """
    count, unplayed = envs.num_envs, in_playing_order(seeds, options_for)
    playing: dict[int, _Begun] = {}  # by env

    def begin(free: Iterable[int], is_first: bool = False) -> Observation | None:
        """Gives the free envs their seeds. Returns the frames of all the envs, or None if no seed is left."""
        taken = dict(zip(free, unplayed, strict=False))
        if not taken:
            return None
        # One reset takes one list of wishes.
        for _, group in itertools.groupby(taken.items(), key=lambda item: item[1][2].get("wizkit_items")):
            alike = dict(group)
            # No env can step until every one has been reset.
            seeds: list[int | None] = [0 if is_first and not playing else None] * count
            for env_id, (_, seed, _) in alike.items():
                seeds[env_id] = seed
            mask = np.array([seed is not None for seed in seeds])
            frames, info = envs.reset(
                seed=seeds,
                options=batched_options({i: one[2] for i, one in alike.items()}, count) | {"reset_mask": mask},
            )
            playing.update({i: _Begun(*alike[i][:2], reset_info(info, i), start_info(info, i)) for i in alike})
        if on_start is not None:
            envs.call_read_only(on_start, np.array(list(taken)), [seed for _, seed, _ in taken.values()])
        return frames

    def end(trajectory: Trajectory) -> None:
        begun = playing.pop(trajectory.env_id)
        outcome = _outcome(envs, trajectory, begun)
        result = _episode(trajectory, stepper.backlog, begun, outcome) if keep_steps else outcome
        del stepper.backlog[trajectory]
        stepper.current[trajectory.env_id].info.clear()  # or the next outcome's info would have it
        envs.call_read_only(on_end, begun.number, result)

    if (frames := begin(range(count), is_first=True)) is None:
        return
    kept, current = frames if keep_steps else {}, [Trajectory(env_id, env_id, {}) for env_id in range(count)]
    stepper = Stepper(envs, ThroughputMeter(), kept, current, AutoresetMode.DISABLED)
    with stepper.playing(StepTable.for_episodes(stepper.rows()), policy, None) as signals:
        while playing:
            stepper.go_on_with(ids := np.array(sorted(playing)), frames)
            while not stepper.ended:
                stepper.make_room(ids)
                stepper.advance(ids)
            for trajectory in stepper.ended:
                signals.allowing(end, trajectory)
            stepper.warn_of_faults()
            frames = signals.allowing(begin, [trajectory.env_id for trajectory in stepper.ended])
            stepper.ended.clear()


def _outcome(envs: NetHackVectorEnv, trajectory: Trajectory, begun: _Begun) -> Outcome:
    info, ending = trajectory.info.copy(), trajectory.ending
    assert ending is not None
    episode_return, length = map(info.pop, TOTAL_KEYS)
    replay = info.get("replay") or _replay_of(envs, trajectory.env_id)
    return Outcome(begun.seed, episode_return, length, ending.terminated, ending.truncated, info, replay, begun.info)


def _episode(trajectory: Trajectory, backlog: Backlog, begun: _Begun, outcome: Outcome) -> Episode:
    trajectory.id, trajectory.info = begun.number, trajectory.info | begun.start_info
    episode = make_episode(trajectory, backlog)
    episode.obs = {key: np.concatenate([array, episode.final_obs[key][None]]) for key, array in episode.obs.items()}
    episode.outcome = outcome
    return episode


def _replay_of(envs: NetHackVectorEnv, env_id: int) -> Replay | None:
    try:
        return envs.snapshot(env_id)[0].replay()
    except EngineError as error:
        return cast(Replay | None, error.replay)
