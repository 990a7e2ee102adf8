"""A game at one moment, to come back to."""

from nlewrap.replay import Snapshot

__all__ = ["Snapshot"]
