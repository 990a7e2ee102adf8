"""BALROG's progression, from the user's copy of its table."""

from __future__ import annotations

import json
import math
import numbers
import os
from collections.abc import Mapping
from typing import Any

from nlewrap._core.infos.keys import Info
from nlewrap._util.files import read_text

_PEAKS = {"Dlvl": "deepest_level", "Xp": "highest_experience_level"}
_LAST_DEPTH = 50  # in BALROG's table. A dungeon can be a few levels deeper
_MAX_SIZE = 1 << 20


def checked_table(given: Any) -> dict[str, float]:
    """The entries for the two peaks, from a mapping or the path of a JSON file."""
    table = given
    if isinstance(given, str | os.PathLike):
        text = read_text("the progression table", given, _MAX_SIZE)
        try:
            table = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"the progression table {given} is not JSON: {error}") from None
        if not isinstance(table, Mapping):
            raise ValueError(f"the progression table {given} must be a JSON object, not a {type(table).__name__}")
    if not isinstance(table, Mapping):
        raise TypeError(f"progression must be BALROG's table, as a path or a mapping, not {type(table).__name__}")
    entries: dict[str, Any] = {}
    for kind in _PEAKS:
        found = {name: value for name, value in table.items() if str(name).startswith(f"{kind}:")}
        if not found:
            raise ValueError(f'the progression table has no entry such as "{kind}:1"')
        entries |= found
    for name, value in entries.items():
        if not isinstance(value, numbers.Real) or isinstance(value, bool) or not 0 <= float(value) < math.inf:
            raise ValueError(f"the progression table's {name!r} must be a number from 0 up, not {value!r:.100}")
    return {name: float(value) for name, value in entries.items()}


def progression_of(table: dict[str, float], ending: Info) -> float | None:
    values = []
    for kind, key in _PEAKS.items():
        if (peak := ending.get(key)) is None:
            return None
        name = f"{kind}:{peak}"
        if name not in table and (name := f"{kind}:{min(peak, _LAST_DEPTH)}") not in table:
            raise ValueError(f"the progression table has no entry {name!r}, which an episode reached")
        values.append(table[name])
    return max(values)
