"""The Gymnasium environments, under the names that they have in `nle.env`."""

from nlewrap._gamedata.constants import DUNGEON_SHAPE
from nlewrap.env import base, commands, tasks
from nlewrap.env.base import NLE

__all__ = ["DUNGEON_SHAPE", "NLE", "base", "commands", "tasks"]
