"""NetHack as raw keys in and arrays out."""

from nlewrap.game._game import Game

__all__ = ["Game"]
