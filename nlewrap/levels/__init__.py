"""Levels of your own, written in NetHack's description language, as `.des` files are."""

from nlewrap.levels._level import Level, LevelMaker

__all__ = ["Level", "LevelMaker"]
