"""Episodes as their inputs, and games at one moment."""

from nlewrap.replay._replay import DetailedFrame, Frame, Replay, Snapshot

__all__ = ["DetailedFrame", "Frame", "Replay", "Snapshot"]
