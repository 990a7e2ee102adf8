"""The keys of `info`. Envs, vector envs, the collector and the adapters all take them from here."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from nlewrap._core.infos.record import RECORD_KEYS, read_ending
from nlewrap._native import steps, text
from nlewrap.commands import Stop
from nlewrap.rules import StepStatus
from nlewrap.rules._program import Names

Info = dict[str, Any]

# At every step and reset. Each is a member of `nw_result`.
STEP_KEYS = tuple(steps.STEP_KEYS.split())
COMMAND_INFO_KEYS = tuple(steps.COMMAND_INFO_KEYS.split())  # which an env with commands adds
TOTAL_KEYS = ("episode_return", "episode_length")
FAULT_KEYS = ("engine_error", "replay")
# What a vector env adds when an episode ends, and never when one starts.
ENDING_KEYS = ("killer", *RECORD_KEYS, *Names._fields, *TOTAL_KEYS, *FAULT_KEYS)
# Numeric infos have no dicts, so the entries of these have a prefix there.
PREFIXES = {"reward_parts": "reward_", "metrics": "metric_"}

STATUSES = {int(status): status for status in StepStatus}
STOPS = {int(stop): stop for stop in Stop}


def step_keys(takes_commands: bool) -> tuple[str, ...]:
    return STEP_KEYS + COMMAND_INFO_KEYS * takes_commands


def with_masks(keys: Sequence[str]) -> list[str]:
    return [name for key in keys for name in (key, f"_{key}")]


def step_info(result: Any, takes_commands: bool) -> Info:
    """A single env's info, from its `nw_result`, as it is until the episode ends."""
    info = {key: getattr(result, key) for key in step_keys(takes_commands)}
    if takes_commands:
        info["stopped"] = STOPS[info["stopped"]]
    return info | {"end_status": STATUSES.get(info["end_status"], info["end_status"]), "killer": None}


def read_outcome(result: Any, end: Any, names: Names) -> Info:
    """An episode's line in a recorded folder's index, from its `nw_result` and its `nw_episode_end`."""
    outcome = {key: getattr(result, key) for key in (*STEP_KEYS, *TOTAL_KEYS)} | read_ending(end, names)
    if result.faulted:
        outcome["engine_error"] = f"NetHack failed: {text(end.fault)}"
    return outcome
