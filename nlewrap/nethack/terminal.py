"""A grid of characters and colours as text for an ANSI terminal."""

from nlewrap._gamedata.terminal import *  # noqa: F403
from nlewrap._gamedata.terminal import __all__ as __all__
