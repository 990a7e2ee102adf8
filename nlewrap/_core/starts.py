"""Starts: the saved games, seeds and levels from which episodes draw how they begin."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nlewrap._core.saved_game import SavedGame
from nlewrap._core.settings.config import Config, native_config
from nlewrap._native import check, ffi, lib
from nlewrap._util.pickling import builders, reduced
from nlewrap.levels import Level
from nlewrap.seeds import Seeds

MAX_STARTS = 1_000_000


Start = SavedGame | Seeds | Level | None


def _entry(start: Start) -> dict[str, Any]:
    """The fields of an `nw_start`."""
    if isinstance(start, Seeds):
        return {"seeds": start._to_native(), "has_seeds": True}
    if isinstance(start, Level):
        return {"level": start._native}
    return {} if start is None else {"snapshot": start.handle, "lineage": start.lineage}


class Starts:
    """Immutable. Each saved game has passed `check_can_begin` and has the env's terminal, and None is a new game.

    With `like`, it shares the native entries of a set that has the same games.
    """

    def __init__(self, games: Sequence[Start], weights: ArrayLike = (1.0,), like: Starts | None = None) -> None:
        self.games, self.weights = tuple(games), np.ascontiguousarray(weights, np.float64)
        assert self.weights.shape == (len(self.games),)
        chances = ffi.from_buffer("double[]", self.weights)
        if like is None:
            native = lib.nw_starts_new(list(map(_entry, games)), chances, len(games))
        else:
            native = lib.nw_starts_with_weights(like.native, chances)
        check(lib.NW_OK if native else lib.NW_NO_MEMORY)
        self.native: Any = ffi.gc(native, lib.nw_starts_free)

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced("starts", games=self.games, weights=self.weights)


def native_starts(starts: Starts | None) -> Any:
    return ffi.NULL if starts is None else starts.native


def check_can_begin(game: SavedGame, config: Config) -> None:
    theirs = game.setup.config
    if not lib.nw_snapshot_goes_on(game.handle):
        problem = "its game has ended"
    elif theirs.has_levels != config.has_levels:
        own, usual = "a level of its own, in MiniHack's dungeon", "NetHack's whole dungeon"
        problem = f"level differs: it has {own if theirs.has_levels else usual}, and this env does not"
    elif theirs.data_files != config.data_files:
        problem = "data_files differ, and its game has already read from them"
    elif theirs.descriptions != config.descriptions == "nle":
        problem = 'descriptions differ: "nle" needs all that was drawn before, and it was played with "pure"'
    elif not lib.nw_snapshot_has_keys_of(game.handle, native_config(config)):
        problem = "its options or rcfile give keys other meanings (number_pad or BIND) than this env's do"
    else:
        return
    raise ValueError(f"the snapshot can't start an episode here: {problem}")


builders["starts"] = Starts
