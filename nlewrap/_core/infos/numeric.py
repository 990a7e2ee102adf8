"""`infos="numeric"`: only numbers, under the same keys at every reset and step."""

from __future__ import annotations

import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np

from nlewrap._core.infos.keys import PREFIXES, Info
from nlewrap._core.infos.record import BIT_NAMES, RECORD_NUMBERS
from nlewrap._gamedata.characters import CODES
from nlewrap._native.structs import dtype_of
from nlewrap.rules._program import Names

# What each is when the full info lacks it, which for most is until the episode's last step.
_BEFORE_THE_END: Info = {
    **dict.fromkeys((*RECORD_NUMBERS, *BIT_NAMES, "core_seed"), 0),
    **dict.fromkeys(CODES, -1),
    "how": -1,
    "engine_error": False,
    "start_index": -1,
}
_RESULT = dtype_of("nw_result")
_BEFORE_THE_END_IN_A_BATCH: Info = {"episode_return": 0.0, "episode_length": 0, "failed_starts": 0}


def wants_numbers(infos: Any) -> bool:
    if infos not in ("full", "numeric"):
        raise ValueError(f'infos must be "full" or "numeric", not {infos!r}')
    return bool(infos == "numeric")


def _blanks(names: Names) -> Info:
    return _BEFORE_THE_END | {PREFIXES[key] + name: 0.0 for key, group in names._asdict().items() for name in group}


def _number(key: str, value: Any) -> Any:
    if key in CODES:
        return CODES[key].index(value) if value in CODES[key] else -1
    if key in BIT_NAMES:
        return sum(1 << BIT_NAMES[key].index(name) for name in value)
    return True if key == "engine_error" else int(value) if key in ("end_status", "stopped") else value


def numeric_info(info: Info, names: Names) -> Info:
    """For a single env. A subclass's own numbers stay."""
    given = {key: _number(key, value) for key, value in info.items()}
    given |= {prefix + name: value for key, prefix in PREFIXES.items() for name, value in info.get(key, {}).items()}
    return _blanks(names) | {key: value for key, value in given.items() if isinstance(value, numbers.Number)}


def numeric_batch(info: Info, size: int, names: Names, step_keys: Sequence[str]) -> Info:
    """For a vector env. The masks still say which envs each key is about."""
    given = info | {
        f"{mask}{PREFIXES[key]}{name}": info[key][f"{mask}{name}"]
        for key, group in names._asdict().items()
        if key in info
        for name in group
        for mask in ("", "_")
    }
    result: Info = {}
    step_blanks = {key: np.zeros((), _RESULT[key]) for key in step_keys}
    for key, blank in (step_blanks | _blanks(names) | _BEFORE_THE_END_IN_A_BATCH).items():
        values, mask = given.get(key), given.get(f"_{key}")
        if mask is None or values is None:
            values, mask = np.full(size, blank), np.zeros(size, bool)
        elif key not in step_blanks:
            values, found = np.full(size, blank, values.dtype if key == "core_seed" else None), values
            values[mask] = [_number(key, value) for value in found[mask]]
        result[key], result[f"_{key}"] = values, mask if mask.flags.writeable else mask.copy()  # as PyTorch wants
    return result
