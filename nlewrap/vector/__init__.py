"""Many games stepped by one native call."""

from nlewrap.vector._env import NetHackVectorEnv

__all__ = ["NetHackVectorEnv"]
