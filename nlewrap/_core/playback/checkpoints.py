"""Checkpoints: saved moments of the episodes that were played again lately.

With them, loading many snapshots of one game plays it once, and a viewer can seek both ways.
"""

from __future__ import annotations

from collections import deque
from typing import Any

from nlewrap._core.replays.inputs import EpisodeInputs
from nlewrap._core.saved_game import SavedGame

MOST_KEPT = 96  # about 30 MB
_KEYS_APART = 64  # at least, since keeping one costs what several keys do
_BYTES_A_STEP = {"keypresses": 1, "has_stored_reward": 1, "stored_rewards": 8, "leading_sizes": 2, "codes": 4}
_kept: deque[tuple[Any, EpisodeInputs, SavedGame]] = deque(maxlen=MOST_KEPT)


def _beginning(inputs: EpisodeInputs) -> Any:
    setup = inputs.setup
    given = inputs.task, inputs.wizkit, inputs.level, inputs.frozen_steps, inputs.start
    return inputs.seeds, setup.config, setup.rules, given, [bool(getattr(inputs, name)) for name in _BYTES_A_STEP]


def _agree(first: EpisodeInputs, second: EpisodeInputs, position: int) -> bool:
    changes = [[change for change in inputs.changes if change[0] <= position] for inputs in (first, second)]
    ahead = sum(memoryview(first.leading_sizes).cast("H")[:position])
    return (
        changes[0] == changes[1]
        and second.leading_keys.startswith(first.leading_keys[:ahead])
        and all(
            getattr(second, name).startswith(getattr(first, name)[: position * size])
            for name, size in _BYTES_A_STEP.items()
        )
    )


def positions_to_keep(inputs: EpisodeInputs, start: int, end: int) -> list[int]:
    """Where to leave checkpoints after `start` and up to `end`. All of an episode's take two thirds of the room."""
    length = len(inputs.keypresses)
    apart = max(_KEYS_APART, length * 3 // 2 // MOST_KEPT)
    positions = range(start - start % apart + apart, min(end + 1, length), apart)
    return [*positions, length] if start < end == length else [*positions]


def keep(inputs: EpisodeInputs, saved: SavedGame) -> None:
    """Adds a checkpoint. `saved` is some way through `inputs`, and has had every change up to there."""
    _kept.append((_beginning(inputs), inputs, saved))


def nearest(inputs: EpisodeInputs, position: int) -> SavedGame | None:
    """The latest moment of this episode that is not past `position`."""
    beginning = _beginning(inputs)
    found = [entry for entry in _kept.copy() if entry[0] == beginning]
    for entry in sorted(found, key=lambda entry: -entry[2].steps):
        _, played, saved = entry
        if saved.steps <= position and _agree(played, inputs, saved.steps):
            return saved
    return None
