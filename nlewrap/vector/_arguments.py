"""Checks of the vector env's arguments. None of them changes an env."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from nlewrap._core.arrays import ReusedArrays, registered
from nlewrap._core.pool import MAX_ENVS, Ids, Pool
from nlewrap._core.reset import Reset
from nlewrap._core.settings.seeding import checked_seeds
from nlewrap._util.checks import as_array, integer, integers, length_of
from nlewrap.env._resets import RESET_OPTIONS, checked_reset_options
from nlewrap.env._starts import checked_start
from nlewrap.game._inspection import resuming
from nlewrap.levels._level import Level, checked_level
from nlewrap.replay import Snapshot
from nlewrap.replay._replay import engine_errors
from nlewrap.seeds import Seeds


def one_each(name: str, values: Any, count: int, single: type | tuple[type, ...]) -> list[Any]:
    """Takes one value for all of the envs, or a sequence with one for each."""
    if values is None or isinstance(values, single):
        return [values] * count
    if length_of(name, values, MAX_ENVS) != count:
        raise ValueError(f"{name} has {len(values)} entries for {count} envs")
    return list(values)


def _refuse_outside_mask(options: dict[str, Any], mask: Any) -> None:
    """One value for all goes to the envs that are reset. An entry for another env would be dropped."""
    for name, values in options.items():
        if (
            name in ("level", "seeds", "snapshot", "start")
            and not isinstance(values, str)
            and hasattr(values, "__len__")
        ):
            for env_id, value in enumerate(one_each(name, values, len(mask), ())):
                if value is not None and not mask[env_id]:
                    raise ValueError(f"{name} has an entry for env {env_id}, which is outside reset_mask: make it None")


def level_for_each(levels: Any, count: int) -> list[Any]:
    """Texts are compiled in one batch."""
    if levels is None or callable(levels) or isinstance(levels, str | os.PathLike | Level):
        return [checked_level(levels)] * count
    each = one_each("level", levels, count, ())
    compiled = iter(Level.compile([one for one in each if not (one is None or callable(one))]))
    return [one if one is None or callable(one) else next(compiled) for one in each]


def given_ids(pool: Pool, env_ids: Any) -> Ids:
    """The pool checks their range."""
    return (
        np.arange(len(pool.cores))
        if env_ids is None
        else integers("env_ids", np.atleast_1d(as_array("env_ids", env_ids)))
    )


class Resets(NamedTuple):
    """What a reset or a restore asks for."""

    ids: Ids
    resets: list[Reset]  # one for each of `ids`
    buffers: ReusedArrays | None = None
    first_seed: int | None = None  # which also seeds the vector env's own `np_random`

    @classmethod
    def of_reset(cls, pool: Pool, seed: Any, options: Any) -> Resets:
        count = len(pool.cores)
        given = checked_reset_options(options, (*RESET_OPTIONS, "reset_mask"))
        mask = as_array("reset_mask", given["reset_mask"]) if "reset_mask" in given else np.ones(count, bool)
        if mask.dtype != bool or mask.shape != (count,):
            raise ValueError(f"reset_mask must be a bool array of shape ({count},), not {mask.dtype} {mask.shape}")
        ids = np.flatnonzero(mask)
        _refuse_outside_mask(given, mask)
        if isinstance(seed, int | np.integer):
            seed = range(int(seed), int(seed) + count)
        stream_seeds = [None if one is None else integer("seed", one, 0) for one in one_each("seed", seed, count, ())]
        seeds = [checked_seeds(one) for one in one_each("seeds", given.get("seeds"), count, Seeds)]
        buffers = None
        if "buffers" in given:
            buffers = registered(given["buffers"], pool.keys, pool.crop, (count,))
        if "snapshot" in given:
            snapshots = one_each("snapshot", given["snapshot"], count, Snapshot)
            resets = [
                resuming(pool.cores[i], snapshots[i], seeds[i], stream_seeds[i], is_reset=True) for i in ids.tolist()
            ]
        else:
            with engine_errors():
                wizkit = pool.cores[0].checked_wizkit(given.get("wizkit_items"))
            levels = level_for_each(given.get("level"), count)
            each, config = one_each("start", given.get("start"), count, Snapshot), pool.cores[0].setup.config
            with engine_errors():
                resets = [
                    Reset(stream_seeds[i], seeds[i], None, wizkit, levels[i], checked_start(each[i], config))
                    for i in ids.tolist()
                ]
        return cls(ids, resets, buffers, stream_seeds[0])

    @classmethod
    def of_restore(cls, pool: Pool, snapshots: Any, env_ids: Any, seeds: Any) -> Resets:
        ids = given_ids(pool, env_ids)
        pool.check_idle(ids, must_have_begun=False)
        if isinstance(snapshots, Sequence) and len(snapshots) == 1:
            snapshots = snapshots[0]
        each = one_each("snapshots", snapshots, len(ids), Snapshot), one_each("seeds", seeds, len(ids), Seeds)
        return cls(ids, [resuming(pool.cores[i], *given) for i, *given in zip(ids.tolist(), *each, strict=True)])
