"""What a reset or a restore asks for. Native code gets all of it in one call."""

from __future__ import annotations

from typing import Any, NamedTuple

from nlewrap._core.saved_game import SavedGame
from nlewrap._core.settings.seeding import stream_seed_for
from nlewrap._core.starts import Starts
from nlewrap.levels import Level, LevelMaker
from nlewrap.seeds import Seeds


class Reset(NamedTuple):
    """Every part has been checked."""

    stream_seed: int | None = None  # restarts the stream from which episodes draw their seeds
    seeds: Seeds | None = None
    saved: SavedGame | None = None  # to resume, in place of a new game
    wizkit: Any = None  # from `native_string`, for this new game and later ones
    level: Level | LevelMaker | None = None  # the same
    starts: Starts | None = None  # for this episode alone

    def to_native(self) -> dict[str, Any]:
        """The fields of an `nw_reset`, which point to what this holds."""
        fields: dict[str, Any] = {}
        if self.stream_seed is not None:
            fields |= {"stream_seed": stream_seed_for(self.stream_seed), "has_stream_seed": True}
        if self.seeds is not None:
            fields |= {"seeds": self.seeds._to_native(), "has_seeds": True}
        if self.saved is not None:
            fields["snapshot"] = self.saved.handle
        if self.starts is not None:
            fields["starts"] = self.starts.native
        if self.wizkit is not None:
            fields["wizkit"] = self.wizkit
        return fields
