"""The Gymnasium environments, under the names that they have in `nle.env`."""

from nlewrap.env import base, tasks
from nlewrap.env.base import NLE
from nlewrap.nethack.constants import DUNGEON_SHAPE

__all__ = ["DUNGEON_SHAPE", "NLE", "base", "tasks"]
