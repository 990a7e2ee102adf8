"""Checks of starts and their weights, which single and vector envs share."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlewrap._core.playback.player import with_terminal
from nlewrap._core.replays.replay_file import MAX_LINEAGE_SIZE
from nlewrap._core.saved_game import SavedGame
from nlewrap._core.settings.config import Config
from nlewrap._core.starts import MAX_STARTS, Start, Starts, check_can_begin
from nlewrap._util.checks import length_of
from nlewrap.levels import Level
from nlewrap.replay import Snapshot
from nlewrap.replay._replay import saved_game_of
from nlewrap.seeds import Seeds

GivenStart = Snapshot | Seeds | Level | None


def _checked_game(snapshot: Any, config: Config) -> SavedGame:
    game = saved_game_of(snapshot)
    check_can_begin(game, config)
    if game.lineage_size > MAX_LINEAGE_SIZE:
        raise ValueError(
            f"the snapshot can't start an episode: the inputs that led to it are over {MAX_LINEAGE_SIZE >> 20} MiB, "
            "so no replay could hold that episode"
        )
    return with_terminal(game, config.terminal)


def _checked(start: Any, config: Config) -> Start:
    if isinstance(start, Snapshot):
        return _checked_game(start, config)
    if not isinstance(start, Seeds | Level | None):
        raise TypeError(f"a start must be a Snapshot, a Seeds, a Level or None, not {type(start).__name__}")
    if isinstance(start, Level) and not config.has_levels:
        raise ValueError("this env plays NetHack's own dungeon: to start on a level, make it with level=")
    return start


def _checked_weights(weights: Any, count: int) -> NDArray[np.float64]:
    """A copy."""
    length_of("weights", weights, MAX_STARTS)
    try:
        given = np.asarray(weights)
        if given.dtype.kind not in "biufO":
            raise TypeError(f"they are {given.dtype}")
        chances = given.astype(np.float64)
    except (TypeError, ValueError, RuntimeError, OverflowError) as error:
        raise ValueError(f"weights must be numbers: {error}") from None
    if chances.shape != (count,):
        raise ValueError(f"weights must have shape ({count},), not {chances.shape}")
    with np.errstate(over="ignore", invalid="ignore"):
        if not (chances.min() >= 0 and 0 < chances.sum() < np.inf):
            raise ValueError("weights must be finite and not negative, and one must be above 0")
    return chances


def checked_start(start: Any, config: Config) -> Starts | None:
    return None if start is None else Starts([_checked(start, config)])


def checked_starts(given: Any, weights: Any, config: Config) -> Starts | None:
    if given is None:
        if weights is not None:
            raise ValueError("weights need snapshots, seeds or levels to go with")
        return None
    given = [given] if isinstance(given, Snapshot | Seeds | Level) else given
    count = length_of("snapshots", given, MAX_STARTS)
    if not count:
        raise ValueError(f"give from 1 to {MAX_STARTS:,} starts, not 0; None goes back to new games")
    chances = np.ones(count) if weights is None else _checked_weights(weights, count)
    starts = []
    for position, start in enumerate(given):
        try:
            starts.append(_checked(start, config))
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"start {position}: {error}") from None
    return Starts(starts, chances)


def with_weights(starts: Starts | None, weights: Any) -> Starts:
    if starts is None:
        raise ValueError("there are no starts to give weights to: call set_starts first")
    return Starts(starts.games, _checked_weights(weights, len(starts.games)), like=starts)
