"""A replay that can be wound both ways."""

from __future__ import annotations

import copy
from collections.abc import Iterable

from nlewrap.errors import EngineError
from nlewrap.replay import Replay, _Player
from nlewrap.snapshot import Snapshot

_MIN_SPACING, _MAX_CHECKPOINTS = 200, 250


class Timeline:
    """Keeps snapshots as it passes them, so that a seek plays only from the nearest one."""

    def __init__(self, replay: Replay, observation_keys: Iterable[str]) -> None:
        self.length = len(replay.keys)
        self._player = _Player(replay._recording, observation_keys)
        self.core = self._player.core
        self._spacing = max(_MIN_SPACING, -(-self.length // _MAX_CHECKPOINTS))
        self._checkpoints: list[tuple[_Player, Snapshot]] = []
        self._player.play_to(0)
        self._keep_checkpoint()

    @property
    def position(self) -> int:
        return self._player.position

    def _keep_checkpoint(self) -> None:
        self._checkpoints.append((copy.copy(self._player), self.core.snapshot()))

    def seek(self, position: int) -> None:
        """Goes to the nearest step that there is. Raises ValueError if the replay does not play as it did."""
        position = min(max(position, 0), self.length)
        player, snapshot = self._checkpoints[min(position // self._spacing, len(self._checkpoints) - 1)]
        if not player.position <= self.position <= position:
            self.core.restore(snapshot)
            self._player = copy.copy(player)
        try:
            while self.position < position:
                next_checkpoint = len(self._checkpoints) * self._spacing
                self._player.play_to(min(position, next_checkpoint))
                if self.position == next_checkpoint:
                    self._keep_checkpoint()
        except EngineError as error:
            if self.position < self.length:
                raise ValueError(f"the replay diverged at step {self.position}: {error}") from None
        if self.position == self.length and not self.core.result.faulted:
            self._player.finish()
