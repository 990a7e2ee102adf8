"""An old episode as it would have gone under other rules."""

from __future__ import annotations

import contextlib
import dataclasses
import threading
from typing import Any

from nlewrap._core.playback.step_writer import StepWriter
from nlewrap._core.replays.inputs import RAW_KEY, History, Verdict
from nlewrap._core.settings.task import Task
from nlewrap._native import lib
from nlewrap.rules import Rules
from nlewrap.rules._overlay import laid_over
from nlewrap.rules._program import program_for

_AT_LIMIT = lib.NW_KEY_PAID_AT_LIMIT


class _Ended(Exception):
    pass


class _PlayerToTheEnding(StepWriter):
    """Raises `_Ended` once, after the first step that ends the episode."""

    def __init__(self, history: History, stop: threading.Event | None) -> None:
        super().__init__(history, (), stop)
        self._inputs.stops_at_ending = True

    def _press_keys_up_to(self, end: int) -> None:
        super()._press_keys_up_to(end)
        if self._inputs.stops_at_ending and self.core.result.over:
            self._inputs.stops_at_ending = False
            raise _Ended


def _judged_natively(change: Any) -> Any:
    return dataclasses.replace(change, judged_in_python=False) if isinstance(change, Task) else change


def _has_endings(rules: Rules | None) -> bool:
    return rules is not None and any(term is not None for term in (rules.success, rules.failure, rules.truncate))


def _notes_for(history: History, rules: Rules) -> bytes:
    """Which keys were raw, and which steps were at the limit."""
    inputs, setup = history.inputs, history.inputs.setup
    notes = inputs.has_stored_reward.replace(bytes([lib.NW_KEY_PAID]), b"\0")
    old, new = (program_for(setup.task_name, one).native for one in (setup.rules, rules))
    # A replay says where the limit fell only if its own rules asked.
    if new.reads_step_limit and not old.reads_step_limit and history.verdict.truncated and history.fault is None:
        can_stall = setup.task_name == "NetHackChallenge"
        if can_stall or inputs.task.judged_in_python or (setup.rules and setup.rules.truncate is not None):
            raise ValueError("it does not say whether a step limit truncated it, so at_step_limit can't be used")
        notes = (notes or bytes(len(inputs.keypresses)))[:-1] + bytes([_AT_LIMIT])
    return notes if RAW_KEY in notes or _AT_LIMIT in notes else b""


def repaid(history: History, rules: Rules, stop: threading.Event | None = None) -> History:
    """It is cut where these rules end it. If it ended and they would go on, it is truncated there.

    Raises:
        ValueError: If the episode does not play as it was recorded.
    """
    inputs, setup = history.inputs, history.inputs.setup
    if setup.task_name.startswith("MiniHack") and setup.rules is not None:  # the id's own are among those
        rules = laid_over(setup.rules, rules)
    # Only playing tells a death from a judge's ending.
    may_end_otherwise = _has_endings(rules) or _has_endings(setup.rules) or history.verdict.terminated
    unpaid = inputs._replace(
        setup=setup._replace(rules=rules),
        task=_judged_natively(inputs.task),
        changes=tuple((at, _judged_natively(change)) for at, change in inputs.changes),
        has_stored_reward=_notes_for(history, rules),
        stored_rewards=b"",
    )
    if not may_end_otherwise:
        return history._replace(inputs=unpaid)
    player = _PlayerToTheEnding(history._replace(inputs=unpaid), stop)
    with contextlib.suppress(_Ended):
        player.play_to(player.length)
    cut = player.core.history()
    if player.position == player.length and (history.verdict.truncated or not any(cut.verdict[1:])):
        cut = cut._replace(verdict=Verdict(cut.verdict.end_status or lib.NW_ABORTED, cut.verdict.terminated, True))
    player.verify()
    return cut
