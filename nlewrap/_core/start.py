"""What a reset or a restore asks for. Native code gets all of it in one call."""

from __future__ import annotations

from typing import Any, NamedTuple

from nlewrap._core.origins import Origins
from nlewrap._core.saved_game import SavedGame
from nlewrap.levels import Level, LevelMaker
from nlewrap.seeds import Seeds, _stream_seed


class Start(NamedTuple):
    """Every part has been checked."""

    stream_seed: int | None = None  # restarts the stream from which episodes draw their seeds
    seeds: Seeds | None = None
    saved: SavedGame | None = None  # to resume, in place of a new game
    wizkit: Any = None  # from `native_string`, for this new game and later ones
    level: Level | LevelMaker | None = None  # the same
    origins: Origins | None = None  # for this episode alone

    def to_native(self) -> dict[str, Any]:
        """The fields of an `nw_start`, which point to what this holds."""
        fields: dict[str, Any] = {}
        if self.stream_seed is not None:
            fields |= {"stream_seed": _stream_seed(self.stream_seed), "has_stream_seed": True}
        if self.seeds is not None:
            fields |= {"seeds": self.seeds._to_native(), "has_seeds": True}
        if self.saved is not None:
            fields["snapshot"] = self.saved.handle
        if self.origins is not None:
            fields["origins"] = self.origins.native
        if self.wizkit is not None:
            fields["wizkit"] = self.wizkit
        return fields
