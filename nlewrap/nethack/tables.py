"""The engine's tables of monsters, objects and symbols, as they are before a game shuffles anything."""

from nlewrap._gamedata.tables import *  # noqa: F403
from nlewrap._gamedata.tables import __all__ as __all__
