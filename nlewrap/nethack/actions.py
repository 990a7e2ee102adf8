"""NetHack's keys by name. Names, values and order match `nle.nethack`, so action indices carry over."""

from nlewrap._gamedata.actions import *  # noqa: F403
from nlewrap._gamedata.actions import __all__ as __all__
