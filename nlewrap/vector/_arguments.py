"""Checks of the vector env's arguments. None of them changes an env."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nlewrap._checks import integer
from nlewrap._native import error_for, lib
from nlewrap.env.base import _RESET_OPTIONS, _checked_reset_options
from nlewrap.observations import Observation, _checked_arrays
from nlewrap.seeds import Seeds, _checked
from nlewrap.snapshot import Snapshot
from nlewrap.vector._pool import Pool, integers


def one_each(name: str, values: Any, count: int, single: type | tuple[type, ...]) -> list[Any]:
    """Takes one value for all of the envs, or a sequence with one for each."""
    if values is None or isinstance(values, single):
        return [values] * count
    if isinstance(values, str) or not hasattr(values, "__len__"):
        raise TypeError(f"bad {name}: {values!r}")
    if len(values) != count:
        raise ValueError(f"{name} has {len(values)} entries for {count} envs")
    return list(values)


def checked_ids(pool: Pool, env_ids: Any, started: bool = True) -> NDArray[np.int64]:
    count = len(pool.cores)
    ids = np.arange(count) if env_ids is None else integers("env_ids", np.atleast_1d(env_ids))
    for env_id in ids.tolist():
        integer("each env id", env_id, 0, count - 1)
        if started and not pool.cores[env_id].started:
            raise error_for(lib.NW_NOT_STARTED)
    return ids


class Reset(NamedTuple):
    """What a reset asks for. The lists have an entry for every env, of which only those in `ids` count."""

    ids: NDArray[np.int64]
    stream_seeds: list[int | None]
    seeds: list[Seeds | None]
    snapshots: list[Snapshot] | None
    buffers: Observation | None
    wizkit: str | None

    @classmethod
    def checked(cls, pool: Pool, seed: Any, options: Any) -> Reset:
        count = len(pool.cores)
        given = _checked_reset_options(options, (*_RESET_OPTIONS, "reset_mask"))
        mask = np.asarray(given["reset_mask"]) if "reset_mask" in given else np.ones(count, bool)
        if mask.dtype != bool or mask.shape != (count,):
            raise ValueError(f"reset_mask must be a bool array of shape ({count},), not {mask.dtype} {mask.shape}")
        ids = np.flatnonzero(mask)
        if isinstance(seed, int | np.integer):
            seed = range(int(seed), int(seed) + count)
        stream_seeds = [None if one is None else integer("seed", one, 0) for one in one_each("seed", seed, count, ())]
        seeds = [_checked(one) for one in one_each("seeds", given.get("seeds"), count, Seeds)]
        snapshots = buffers = wizkit = None
        if "snapshot" in given:
            snapshots = one_each("snapshot", given["snapshot"], count, Snapshot)
            for env_id in ids.tolist():
                pool.cores[env_id].check_restorable(snapshots[env_id])
        if "buffers" in given:
            buffers = _checked_arrays(given["buffers"], pool.keys, (count,))
        if "wizkit_items" in given:
            wizkit = pool.cores[0].checked_wizkit(given["wizkit_items"])
            pool.cores[0].try_wizkit(wizkit)
        return cls(ids, stream_seeds, seeds, snapshots, buffers, wizkit)
