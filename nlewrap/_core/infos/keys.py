"""The keys of `info`. Envs, vector envs, the collector and the adapters all take them from here."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from nlewrap._core.infos.record import RECORD_KEYS
from nlewrap._gamedata import characters
from nlewrap._native.structs import reader_of

Info = dict[str, Any]

# At every step and reset, each with the member of `nw_result` behind it.
STEP_KEYS = {
    "end_status": "end_status",
    "is_ascended": "ascended",
    "score": "score",
    "depth": "depth",
    "turns": "turns",
}
STEP_KEYS_AND_MASKS = [name for key in STEP_KEYS for name in (key, f"_{key}")]
TOTAL_KEYS = ("episode_return", "episode_length")
FAULT_KEYS = ("engine_error", "replay")
# What a vector env adds when an episode ends, and when one starts.
ENDING_KEYS = ("killer", *RECORD_KEYS, "reward_parts", *TOTAL_KEYS, *FAULT_KEYS)
START_KEYS = (*characters.CODES, "seeds")

_read_result = reader_of(
    "nw_result", "reward", "score", "turns", "depth", "end_status", "terminated", "truncated", "ascended"
)


def read_step(result_bytes: Any, statuses: Mapping[int, Any]) -> tuple[float, bool, bool, Info]:
    """A single env's reward, flags and info, with no killer yet. `STEP_KEYS` is spelt out, which is quicker."""
    reward, score, turns, depth, end_status, terminated, truncated, ascended = _read_result(result_bytes)
    info = {
        "end_status": statuses.get(end_status, end_status),
        "is_ascended": ascended,
        "killer": None,
        "score": score,
        "depth": depth,
        "turns": turns,
    }
    return reward, terminated, truncated, info
