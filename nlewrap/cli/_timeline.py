"""A replay that can be wound both ways."""

from __future__ import annotations

import copy
from collections.abc import Iterable

from nlewrap._core.core import Fault
from nlewrap._core.playback.player import Player
from nlewrap._core.reading import symbols_of
from nlewrap._core.replays.inputs import Verdict
from nlewrap._core.saved_game import SavedGame
from nlewrap._gamedata.symbols import Symbols
from nlewrap.cli import _common
from nlewrap.observations import Observation
from nlewrap.replay import Replay
from nlewrap.replay._replay import engine_errors

_MIN_SPACING, _MAX_CHECKPOINTS = 200, 250


class Timeline:
    """Keeps snapshots as it passes them, so that a seek plays only from the nearest one."""

    def __init__(self, replay: Replay, observation_keys: Iterable[str]) -> None:
        self.keys, self.length = replay.keys, len(replay.keys)
        with engine_errors():
            self._player = Player(replay._history, observation_keys, copy=False)
        self.core = self._player.core
        self._spacing = max(_MIN_SPACING, -(-self.length // _MAX_CHECKPOINTS))
        self._checkpoints: list[tuple[Player, SavedGame]] = []
        self._player.play_to(0)
        self._keep_checkpoint()

    @property
    def position(self) -> int:
        return self._player.position

    def frame(self) -> tuple[Observation, Symbols]:
        return self.core.frame(), symbols_of(self.core)

    def ending(self) -> str:
        return _common.ending(self.core)

    def summary(self) -> str:
        return _common.summary(self.core)

    def _keep_checkpoint(self) -> None:
        self._checkpoints.append((copy.copy(self._player), self.core.save()))

    def seek(self, position: int) -> None:
        """Goes to the nearest step that there is. Raises ValueError if the replay does not play as it did."""
        position = min(max(position, 0), self.length)
        player, saved = self._checkpoints[min(position // self._spacing, len(self._checkpoints) - 1)]
        if not player.position <= self.position <= position:
            self.core.resume(saved, Verdict())
            self._player = copy.copy(player)
        try:
            while self.position < position:
                next_checkpoint = len(self._checkpoints) * self._spacing
                self._player.play_to(min(position, next_checkpoint))
                if self.position == next_checkpoint:
                    self._keep_checkpoint()
        except Fault as fault:
            if self.position < self.length:
                raise ValueError(f"the replay diverged at step {self.position}: NetHack failed: {fault}") from None
        if self.position == self.length and not self.core.result.faulted:
            self._player.finish()
