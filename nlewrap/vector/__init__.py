"""Many games stepped by one native call."""

from nlewrap.vector._env import NetHackVectorEnv
from nlewrap.vector._infos import info_row

__all__ = ["NetHackVectorEnv", "info_row"]
