"""All that decides an episode, as plain values."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nlewrap._core.settings.actions import commands_in
from nlewrap._core.settings.config import Config
from nlewrap._core.settings.task import Task
from nlewrap._native import lib
from nlewrap._native.fields import USUAL_CROP, Crop
from nlewrap.commands import TEXTS
from nlewrap.rules import Rules
from nlewrap.seeds import Seeds

NO_ACTION = 2**32 - 1  # the code of a raw key, or of a step whose action was not stored
MAX_WIZKIT_LENGTH = 4095  # NLE's limit
RAW_KEY = lib.NW_KEY_RAW  # one that was pressed behind the task's back, and is no step


class Setup(NamedTuple):
    """What stays the same for an env's life."""

    config: Config
    task_name: str
    keys: tuple[str, ...]  # of observations
    seed_pool: bytes = b""  # of 64-bit seeds, so that any number of games can share it
    subclass: str | None = None  # the name of the env's class, if that is a user's
    rules: Rules | None = None  # a user's, laid over the task's own
    crop: Crop = USUAL_CROP
    texts: tuple[str, ...] = TEXTS


class EpisodeInputs(NamedTuple):
    """Playing these again gives the same frames and rewards."""

    setup: Setup
    task: Task  # at the start
    wizkit: str
    seeds: Seeds
    frozen_steps: int  # carried over from the episode before
    keypresses: bytes  # each step's own key, which is its action's last. A command's only stands for it
    changes: tuple[tuple[int, Seeds | Task], ...]  # in order, each with the number of keys before it
    # Both are empty, or for each key they have a byte (0 or an NW_KEY_ value) and a float64.
    has_stored_reward: bytes = b""
    stored_rewards: bytes = b""
    # Both are empty, or have the keys that steps pressed ahead of their own, and a uint16 for how many each did.
    leading_keys: bytes = b""
    leading_sizes: bytes = b""
    codes: bytes = b""  # empty in older files, or the code of each step's nw_action as a uint32
    level: str | None = None  # its source
    start: str = ""  # the episodes that led to the game that it began from, each as a `replay_file.lineage_line`
    annotations: bytes = b""  # as `agent_notes` has them. They decide nothing
    start_index: int = -1  # which of the env's starts it drew

    def actions(self) -> tuple[bytes, NDArray[np.uint32]]:
        """Every step's keys in one string, and where each step's end in it."""
        sizes = np.frombuffer(self.leading_sizes or bytes(2 * len(self.keypresses)), "<u2")
        ahead = sizes.cumsum(dtype=np.uint32)
        keys = np.insert(
            np.frombuffer(self.leading_keys, np.uint8), ahead.astype(np.int64), np.frombuffer(self.keypresses, np.uint8)
        )
        return keys.tobytes(), (sizes + 1).cumsum(dtype=np.uint32)

    def given_actions(self) -> NDArray[np.int64]:
        """Each step's index or command. It is -1 throughout where there was none, or an older file lacks it."""
        if not self.codes:
            keys = np.frombuffer(self.keypresses, np.uint8).astype(np.int64)
            shape = (len(keys), 4) if self.task.takes_commands else keys.shape
            return keys if self.task.name == "Game" else np.full(shape, -1)
        codes = np.frombuffer(self.codes, "<u4")
        actions = commands_in(codes) if self.task.takes_commands else codes.astype(np.int64)
        actions[codes == NO_ACTION] = -1
        return actions


class Verdict(NamedTuple):
    """How an episode stands, where that was decided by Python or by a limit."""

    end_status: int = 0
    terminated: bool = False
    truncated: bool = False

    @staticmethod
    def of(native: Any) -> Verdict:
        return Verdict(native.end_status, native.terminated, native.truncated)


class History(NamedTuple):
    """An episode's inputs, and what playing them must come to. This is what a replay holds."""

    engine: str
    inputs: EpisodeInputs
    verdict: Verdict
    digest: str | None  # of the final frame, unless there was a fault
    fault: str | None
