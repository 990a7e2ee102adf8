"""A batch's infos, in Gymnasium's layout: an array for each key, and a mask under "_key"."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlewrap.env.base import _fault_info
from nlewrap.vector._pool import Pool

Info = dict[str, Any]

# The keys that every env has at every step, and the outcome field behind each.
_EVERY_STEP = {
    "end_status": "end_status",
    "is_ascended": "ascended",
    "score": "score",
    "depth": "depth",
    "turns": "turns",
}
_MASKED = [(key, f"_{key}", field) for key, field in _EVERY_STEP.items()]


def ordinary_infos(outcomes: NDArray[Any], mask: NDArray[np.bool_]) -> Info:
    """`outcomes` must be a copy. The masks share one array."""
    info = {}
    for key, mask_key, field in _MASKED:
        info[key] = outcomes[field]
        info[mask_key] = mask
    return info


def put(info: Info, size: int, row: int, values: Info) -> None:
    for key, value in values.items():
        if key not in info:
            numeric = isinstance(value, int | float | np.generic)
            info[key] = np.zeros(size, type(value)) if numeric else np.full(size, None, object)
            info[f"_{key}"] = np.zeros(size, bool)
        info[key][row] = value
        if not info[f"_{key}"][row]:
            info[f"_{key}"][row] = True


def add_events(info: Info, pool: Pool, outcomes: NDArray[Any], ids: NDArray[np.int64] | range, same_step: bool) -> None:
    """Adds what is known only of the envs whose episode ended or began."""
    size = len(outcomes)
    ended = outcomes["terminated"] | outcomes["truncated"]
    began = outcomes["restarted"] | outcomes["restored"]
    for row in np.flatnonzero(ended | began).tolist():
        env_id, outcome = int(ids[row]), outcomes[row]
        if ended[row]:
            totals = {
                "episode_return": outcome["episode_return"],
                "episode_length": outcome["episode_length"],
            }
            fault = _fault_info(pool.fault(env_id)) if outcome["faulted"] else {}
            ending = {"killer": pool.killer(env_id), **totals, **fault}
            put(info, size, row, ending)
            if same_step and outcome["restarted"]:
                _move_to_final(info, pool, size, row, env_id, ending)
        if began[row]:
            core = pool.cores[env_id]
            if outcome["restarted"]:
                core.episode_wizkit = core.wizkit  # a restored episode had the snapshot's
            put(info, size, row, core.identity())


def _move_to_final(info: Info, pool: Pool, size: int, row: int, env_id: int, ending: Info) -> None:
    put(info, size, row, {"final_obs": {key: array[env_id].copy() for key, array in pool.finals.items()}})
    info.setdefault("_final_info", np.zeros(size, bool))[row] = True
    put(info.setdefault("final_info", {}), size, row, {key: info[key][row] for key in _EVERY_STEP} | ending)
    started = pool.cores[env_id].result
    for key, field in _EVERY_STEP.items():
        info[key][row] = getattr(started, field)
