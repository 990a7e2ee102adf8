"""Checks of the snapshots that new episodes are to start from, which single and vector envs share."""

from __future__ import annotations

from typing import Any

import numpy as np

from nlewrap._core.playback.player import with_terminal
from nlewrap._core.replays.replay_file import MAX_LINEAGE_SIZE
from nlewrap._core.saved_game import SavedGame
from nlewrap._core.settings.config import Config
from nlewrap._core.starts import MAX_STARTS, Starts, check_can_begin
from nlewrap._util.checks import length_of
from nlewrap.replay import Snapshot
from nlewrap.replay._replay import saved_game_of


def _checked_game(snapshot: Any, config: Config) -> SavedGame:
    game = saved_game_of(snapshot)
    check_can_begin(game, config)
    if game.lineage_size > MAX_LINEAGE_SIZE:
        raise ValueError(
            f"the snapshot can't start an episode: the inputs that led to it are over {MAX_LINEAGE_SIZE >> 20} MiB, "
            "so no replay could hold that episode"
        )
    return with_terminal(game, config.terminal)


def checked_start(snapshot: Any, config: Config) -> Starts | None:
    return None if snapshot is None else Starts([_checked_game(snapshot, config)])


def checked_starts(snapshots: Any, weights: Any, config: Config) -> Starts | None:
    if snapshots is None:
        if weights is not None:
            raise ValueError("weights need snapshots to go with")
        return None
    snapshots = [snapshots] if isinstance(snapshots, Snapshot) else snapshots
    count = length_of("snapshots", snapshots, MAX_STARTS)
    if not count:
        raise ValueError(f"give from 1 to {MAX_STARTS:,} starts, not 0; None goes back to new games")
    if weights is not None:
        length_of("weights", weights, MAX_STARTS)
    chances = np.ones(count) if weights is None else np.asarray(weights, np.float64)
    if chances.shape != (count,):
        raise ValueError(f"weights must have shape ({count},), not {chances.shape}")
    if not (np.all(chances >= 0) and 0 < chances.sum() < np.inf):
        raise ValueError("weights must be finite and not negative, and one must be above 0")
    games: list[SavedGame | None] = []
    for position, snapshot in enumerate(snapshots):
        try:
            games.append(None if snapshot is None else _checked_game(snapshot, config))
        except ValueError as error:
            raise ValueError(f"start {position}: {error}") from None
    return Starts(games, chances.tolist())
