"""A batch's infos, in Gymnasium's layout: an array for each key, and a mask under "_key"."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlewrap._core.infos.keys import PREFIXES, TOTAL_KEYS, Info
from nlewrap._core.infos.numeric import numeric_batch
from nlewrap._core.infos.record import IDENTITY_KEYS
from nlewrap._core.pool import Ids, Outcomes, Pool
from nlewrap.env._native import fault_info

_NUMBERS = int, float, np.generic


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


def ordinary_infos(pool: Pool, columns: Any, mask: NDArray[np.bool_]) -> Info:
    """The keys that every env has at every step, from the members of outcomes. Their masks share one array."""
    return dict.fromkeys(pool.step_keys_and_masks, mask) | {key: columns[key] for key in pool.step_keys}


@functools.lru_cache(maxsize=32)
def _blank_columns(size: int, keys: tuple[str, ...], kinds: tuple[type, ...]) -> list[tuple[str, str, Any]]:
    """Each key, that of its mask, and a column to copy. With short episodes, most steps need some."""
    blanks = [np.zeros(size, kind) if issubclass(kind, _NUMBERS) else np.empty(size, object) for kind in kinds]
    return [(key, f"_{key}", {} if key in PREFIXES else blank) for key, blank in zip(keys, blanks, strict=True)]


def put(info: Info, size: int, entries: Mapping[int, Info]) -> None:
    """Adds entries, a column at a time. `entries` has a dict for each of some rows."""
    if not entries:
        return
    first = next(iter(entries.values()))
    if len(entries) > 1 and any(entry.keys() != first.keys() for entry in entries.values()):
        for key in {key: None for entry in entries.values() for key in entry}:
            put(info, size, {row: {key: entry[key]} for row, entry in entries.items() if key in entry})
        return
    mask = np.zeros(size, bool)
    for row in entries:
        mask[row] = True
    rows = entries.items()
    for key, mask_key, blank in _blank_columns(size, tuple(first), tuple(map(type, first.values()))):
        if key not in info:
            info[key], info[mask_key] = blank.copy(), mask.copy()
        else:
            info[mask_key] |= mask
        if key == "core_seed" and any(entry[key] >> 63 for _, entry in rows):
            info[key] = info[key].astype(np.uint64)
        column = info[key]
        if key in PREFIXES:  # Gymnasium lays out a dict as infos of its own
            put(column, size, {row: entry[key] for row, entry in rows})
        else:
            for row, entry in rows:
                column[row] = entry[key]


def add_events(info: Info, pool: Pool, outcomes: Outcomes, ids: Ids) -> list[str]:
    """Adds what is known only of the envs whose episode ended or began. Returns the warnings to give."""
    size, warnings = len(outcomes), []
    if ended := outcomes["over"].nonzero()[0].tolist():
        warnings = _add_endings(info, pool, outcomes, {row: ids.item(row) for row in ended})
    began = outcomes["began"].nonzero()[0].tolist()
    put(info, size, {row: pool.cores[ids.item(row)].identity() for row in began})
    return warnings


def _add_endings(info: Info, pool: Pool, outcomes: Outcomes, env_ids: dict[int, int]) -> list[str]:
    """`env_ids` has that of each row whose episode ended."""
    size, faulted, totals = len(outcomes), outcomes["faulted"], {key: outcomes[key] for key in TOTAL_KEYS}
    endings, faults, warnings = {}, {}, []
    for row, env_id in env_ids.items():
        endings[row] = pool.ending(env_id) | {key: column[row] for key, column in totals.items()}
        if faulted[row]:
            faults[row], warning = fault_info(pool.fault(env_id))
            warnings.append(warning)
        if outcomes["is_lost"][row]:
            warnings.append(f"There was no memory to record the episode that ended in env {env_id}.")
    has_final = outcomes["has_final"]
    # After a reset in the same step, only "final_info" says which game ended.
    put(info, size, {row: _without_identity(one) if has_final[row] else one for row, one in endings.items()})
    put(info, size, faults)
    if reset := {row: env_id for row, env_id in env_ids.items() if has_final[row]}:
        _move_to_final(info, pool, size, reset, endings, faults)
        failures = outcomes["failed_starts"]
        put(info, size, skipped := {row: {"failed_starts": failures[row]} for row in reset if failures[row]})
        warnings += [
            f"NetHack failed to start a game in env {reset[row]}, so {failures[row]} of its seeds are skipped."
            for row in skipped
        ]
    return warnings


def _without_identity(ending: Info) -> Info:
    return {key: value for key, value in ending.items() if key not in IDENTITY_KEYS}


def with_only_numbers(info: Info, pool: Pool, size: int, has_finals: bool) -> Info:
    """With `has_finals`, "final_obs" becomes a batch of frames, which are zeros where no episode ended."""
    names = pool.cores[0].program.names
    result = numeric_batch(info, size, names, pool.step_keys)
    if has_finals:
        ended = info.get("_final_obs", np.zeros(size, bool))
        frames = {key: np.zeros((size, *array.shape[1:]), array.dtype) for key, array in pool.finals.items()}
        for row in np.flatnonzero(ended):
            for key, frame in info["final_obs"][row].items():
                frames[key][row] = frame
        final_info = numeric_batch(info.get("final_info", {}), size, names, pool.step_keys)
        result |= {"final_obs": frames, "_final_obs": ended, "final_info": final_info, "_final_info": ended}
    return result


def _move_to_final(
    info: Info, pool: Pool, size: int, env_ids: dict[int, int], endings: dict[int, Info], faults: dict[int, Info]
) -> None:
    frames = pool.finals.items()
    put(info, size, {row: {"final_obs": {key: all_[i].copy() for key, all_ in frames}} for row, i in env_ids.items()})
    info.update(final_info={}, _final_info=info["_final_obs"].copy())
    put(
        info["final_info"],
        size,
        {row: {key: info[key][row] for key in pool.step_keys} | endings[row] for row in env_ids},
    )
    put(info["final_info"], size, {row: faults[row] for row in env_ids if row in faults})
    for row, env_id in env_ids.items():
        started = pool.cores[env_id].result
        for key in pool.step_keys:
            info[key][row] = getattr(started, key)
