"""Saved games from which new episodes begin. Users know them as starts."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from nlewrap._core.saved_game import SavedGame
from nlewrap._core.settings.config import Config, native_config
from nlewrap._native import check, ffi, lib
from nlewrap._util.pickling import builders, reduced

MAX_STARTS = 1_000_000


class Starts:
    """Immutable. Each game has passed `check_can_begin` and has the env's terminal, and None is a new game."""

    def __init__(self, games: Sequence[SavedGame | None], weights: Sequence[float] = (1.0,)) -> None:
        self.games, self.weights = tuple(games), tuple(weights)
        totals = np.cumsum(self.weights)
        entries = [
            {"bound": bound} | ({} if game is None else {"snapshot": game.handle, "lineage": game.lineage})
            for game, bound in zip(games, totals / totals[-1], strict=True)
        ]
        native = lib.nw_starts_new(entries, len(entries))
        check(lib.NW_OK if native else lib.NW_NO_MEMORY)
        self.native = ffi.gc(native, lib.nw_starts_free)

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
