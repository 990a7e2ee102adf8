"""A replay that can be wound both ways."""

from __future__ import annotations

from collections.abc import Iterable

from nlewrap._core.core import Fault
from nlewrap._core.playback.player import Player
from nlewrap._core.reading import symbols_of
from nlewrap._gamedata.symbols import Symbols
from nlewrap.cli import _common
from nlewrap.observations import Observation
from nlewrap.replay import Replay
from nlewrap.replay._narrator import Narrator
from nlewrap.replay._replay import engine_errors


class Timeline:
    """A replay's game, for the viewer to move through."""

    def __init__(self, replay: Replay, observation_keys: Iterable[str]) -> None:
        self.length = len(replay.keys)
        with engine_errors():
            self._player = Player(replay._history, observation_keys, copy=False)
        self.core, self.details = self._player.core, Narrator(self._player).details
        self._player.play_to(0)

    @property
    def position(self) -> int:
        return self._player.position

    def frame(self) -> tuple[Observation, Symbols]:
        return self.core.frame(), symbols_of(self.core)

    def ending(self) -> str:
        return _common.ending(self.core)

    def summary(self) -> str:
        return _common.summary(self.core)

    def seek(self, position: int) -> None:
        """Goes to the nearest step that there is. Raises ValueError if the replay does not play as it did."""
        try:
            self._player.skip_to(min(max(position, 0), self.length))
        except Fault as fault:
            if self.position < self.length:
                raise ValueError(f"the replay diverged at step {self.position}: NetHack failed: {fault}") from None
        if self.position == self.length and not self.core.result.faulted:
            self._player.finish()
