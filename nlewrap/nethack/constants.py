"""The numbers that give observations their meaning, under the names they have in `nle.nethack`."""

from nlewrap._gamedata.constants import *  # noqa: F403
