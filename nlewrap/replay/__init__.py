"""Episodes as their inputs, and games at one moment."""

from nlewrap.replay._replay import Frame, Replay, Snapshot

__all__ = ["Frame", "Replay", "Snapshot"]
