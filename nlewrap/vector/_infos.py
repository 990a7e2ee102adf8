"""A batch's infos, in Gymnasium's layout: an array for each key, and a mask under "_key"."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlewrap._core.infos import STEP_KEYS, STEP_KEYS_AND_MASKS, TOTAL_KEYS, Info
from nlewrap._core.numeric import numeric_batch
from nlewrap._core.pool import Ids, Outcomes, Pool
from nlewrap.env.base import _fault_info, _fault_warning
from nlewrap.replay import Replay, _engine_error

Unsaved = list[tuple[Replay, Info]]  # episodes for `record=`, each with its outcome


def info_row(info: Mapping[str, Any], row: int) -> Info:
    """Picks one env's entries out of a vector env's info.

    Args:
        info: From `reset`, `step` or `recv`, or the "final_info" in one.
        row: The env's row in that batch.

    Returns:
        The entries that the env has, as Python values, without "final_obs" and "final_info".
    """
    return {
        key: _entries(values, row) if isinstance(values, dict) else values.item(row)
        for key, values in info.items()
        if not key.startswith(("_", "final_")) and info[f"_{key}"][row]
    }


def _entries(nested: Info, row: int) -> Info:
    return {key: values.item(row) for key, values in nested.items() if not key.startswith("_")}


def ordinary_infos(columns: Any, mask: NDArray[np.bool_]) -> Info:
    """The keys that every env has at every step, from the members of outcomes. Their masks share one array."""
    return dict.fromkeys(STEP_KEYS_AND_MASKS, mask) | {key: columns[member] for key, member in STEP_KEYS.items()}


def put(info: Info, size: int, row: int, values: Info) -> None:
    for key, value in values.items():
        if key == "reward_parts":  # Gymnasium lays out a dict as infos of its own
            put(info.setdefault(key, {}), size, row, value)
            info.setdefault(f"_{key}", np.zeros(size, bool))[row] = True
            continue
        if key not in info:
            numeric = isinstance(value, int | float | np.generic)
            info[key] = np.zeros(size, type(value)) if numeric else np.empty(size, object)  # which is all None
            info[f"_{key}"] = np.zeros(size, bool)
        info[key][row] = value
        info[f"_{key}"][row] = True


def add_events(info: Info, pool: Pool, outcomes: Outcomes, ids: Ids, unsaved: Unsaved) -> list[str]:
    """Adds what is known only of the envs whose episode ended or began. Returns the warnings to give.

    If the pool keeps its episodes, those that ended go into `unsaved`.
    """
    size, warnings = len(outcomes), []
    for row in (outcomes["over"] | outcomes["began"]).nonzero()[0].tolist():
        env_id, outcome = ids.item(row), outcomes[row]
        if outcome["over"]:
            ending: Info = {"killer": None if outcome["faulted"] else pool.cause(env_id) or None}
            ending |= pool.record(env_id) | {key: outcome[key] for key in TOTAL_KEYS}
            if pool.cores[env_id].program.part_names:
                ending["reward_parts"] = pool.reward_parts(env_id)
            if outcome["faulted"]:
                ending |= _fault_info(_engine_error(pool.fault(env_id)))
                warnings.append(_fault_warning(ending["engine_error"]))
            put(info, size, row, ending)
            if pool.keeps_episodes:
                last = {key: value for key, value in info_row(info, row).items() if key != "replay"}
                if replay := ending.get("replay") or _replay_of_ending(pool, env_id):
                    unsaved.append((replay, last | pool.character(env_id)))
                else:
                    warnings.append(f"There was no memory to record the episode that ended in env {env_id}.")
            if outcome["has_final"]:
                _move_to_final(info, pool, size, row, env_id, ending)
        if outcome["failed_starts"]:
            put(info, size, row, {"failed_starts": outcome["failed_starts"]})
            count = outcome["failed_starts"]
            warnings.append(f"NetHack failed to start a game in env {env_id}, so {count} of its seeds are skipped.")
        if outcome["began"]:
            put(info, size, row, pool.cores[env_id].identity())
    return warnings


def _replay_of_ending(pool: Pool, env_id: int) -> Replay | None:
    saved = pool.take_episode(env_id)
    return None if saved is None else Replay._of(saved.history())


def with_only_numbers(info: Info, pool: Pool, size: int, has_finals: bool) -> Info:
    """With `has_finals`, "final_obs" becomes a batch of frames, which are zeros where no episode ended."""
    part_names = pool.cores[0].program.part_names
    result = numeric_batch(info, size, part_names)
    if has_finals:
        ended = info.get("_final_obs", np.zeros(size, bool))
        frames = {key: np.zeros((size, *array.shape[1:]), array.dtype) for key, array in pool.finals.items()}
        for row in np.flatnonzero(ended):
            for key, frame in info["final_obs"][row].items():
                frames[key][row] = frame
        final_info = numeric_batch(info.get("final_info", {}), size, part_names)
        result |= {"final_obs": frames, "_final_obs": ended, "final_info": final_info, "_final_info": ended}
    return result


def _move_to_final(info: Info, pool: Pool, size: int, row: int, env_id: int, ending: Info) -> None:
    put(info, size, row, {"final_obs": {key: array[env_id].copy() for key, array in pool.finals.items()}})
    if "final_info" not in info:
        info.update(final_info={}, _final_info=np.zeros(size, bool))
    info["_final_info"][row] = True
    put(info["final_info"], size, row, {key: info[key][row] for key in STEP_KEYS} | ending)
    started = pool.cores[env_id].result
    for key, field in STEP_KEYS.items():
        info[key][row] = getattr(started, field)
