"""One episode for each seed: the loop under `evaluate` and the Ray evaluator."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, cast

import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray

from nlewrap._core.infos.keys import TOTAL_KEYS, Info
from nlewrap._util.checks import choices, integer
from nlewrap.errors import EngineError
from nlewrap.observations import Observation
from nlewrap.replay import Replay
from nlewrap.rollouts._envs import batched_options
from nlewrap.rollouts._infos import reset_info, step_info
from nlewrap.rollouts._stepper import Ids, Policy
from nlewrap.rollouts.results import Outcome
from nlewrap.vector import NetHackVectorEnv

MAX_SEEDS = 10_000_000

OptionsFor = Callable[[int], Mapping[str, Any]]  # a single env's reset options, for a seed
Options = Mapping[str, Any] | OptionsFor


def checked_seeds(seeds: Iterable[int]) -> list[int]:
    if not isinstance(seeds, Iterable):
        raise TypeError(f"seeds must be a sequence of integers, such as range(100), not {seeds!r}")
    given = list(itertools.islice(seeds, MAX_SEEDS + 1))
    integer("the number of seeds", len(given), 0, MAX_SEEDS)
    return [integer("each seed", seed, 0) for seed in given]


def checked_options(options: Options | None) -> OptionsFor | None:
    if isinstance(options, Mapping):
        return lambda seed: options
    if options is not None and not callable(options):
        raise TypeError(f"options must be a dict, or a function from a seed to one, not {options!r}")
    return options


def play_seeds(
    envs: NetHackVectorEnv,
    policy: Policy,
    seeds: Sequence[int],
    options_for: OptionsFor | None = None,
    on_start: Callable[[Ids, list[int]], object] | None = None,
    on_step: Callable[[Ids, NDArray[np.int64], Observation, NDArray[np.float64]], object] | None = None,
) -> Iterator[tuple[int, Outcome]]:
    """Yields each seed's position and outcome, as its episode ends. An env that is free takes the next seed.

    The envs go in lockstep, so the policy sees the same batches on every run.
    """
    count, unplayed = envs.num_envs, iter(range(len(seeds)))
    positions: dict[int, int] = {}  # in `seeds`, for each env that is playing
    reset_infos: dict[int, Info] = {}

    def start(free: Iterable[int], is_first: bool = False) -> Observation | None:
        """Returns the frames of all the envs, or None if no seed is left."""
        taken = dict(zip(free, unplayed, strict=False))
        if not taken:
            return None
        positions.update(taken)
        chosen = {env_id: seeds[position] for env_id, position in taken.items()}
        options = batched_options({i: options_for(seed) for i, seed in chosen.items()}, count) if options_for else {}
        mask = np.full(count, is_first)  # no env can step until every one has been reset
        mask[list(taken)] = True
        frames, info = envs.reset(
            seed=[chosen.get(env_id, 0 if is_first else None) for env_id in range(count)],
            options=options | {"reset_mask": mask},
        )
        reset_infos.update({env_id: reset_info(info, env_id) for env_id in taken})
        if on_start is not None:
            envs.call_read_only(on_start, np.array(list(taken)), list(chosen.values()))
        return frames

    if (frames := start(range(count), is_first=True)) is None:
        return
    ids = np.array(sorted(positions))
    obs = {key: array[ids] for key, array in frames.items()}
    while len(ids):
        actions = choices("the policy's actions", envs.call_read_only(policy, obs, ids.copy()), len(ids))
        obs, rewards, terminated, truncated, info = envs.step(actions, ids, autoreset_mode=AutoresetMode.DISABLED)
        if on_step is not None:
            on_step(ids, actions, obs, rewards)
        if not (ended := terminated | truncated).any():
            continue
        for row in ended.nonzero()[0].tolist():
            env_id, last = ids.item(row), step_info(envs, info, row)
            position, (episode_return, length) = positions.pop(env_id), map(last.pop, TOTAL_KEYS)
            flags = terminated.item(row), truncated.item(row)
            replay = last.get("replay") or _replay_of(envs, env_id)
            yield position, Outcome(seeds[position], episode_return, length, *flags, last, replay, reset_infos[env_id])
        frames = start(ids[ended].tolist())
        ids = np.array(sorted(positions), np.int64)
        source, rows = (obs, ~ended) if frames is None else (frames, ids)
        obs = {key: array[rows] for key, array in source.items()}


def _replay_of(envs: NetHackVectorEnv, env_id: int) -> Replay | None:
    try:
        return envs.snapshot(env_id)[0].replay()
    except EngineError as error:
        return cast(Replay | None, error.replay)
