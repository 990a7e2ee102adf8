"""MiniHack's tasks, and its interfaces for making more. Importing `nlewrap` registers the ids."""

from nlewrap.minihack import envs
from nlewrap.minihack.base import MiniHack, MiniHackNavigation, MiniHackSkill
from nlewrap.minihack.level_generator import LevelGenerator
from nlewrap.minihack.reward_manager import (
    AbstractRewardManager,
    CoordEvent,
    Event,
    GroupedRewardManager,
    LocActionEvent,
    LocEvent,
    MessageEvent,
    RewardManager,
    SequentialRewardManager,
)

__all__ = [
    "AbstractRewardManager",
    "CoordEvent",
    "Event",
    "GroupedRewardManager",
    "LevelGenerator",
    "LocActionEvent",
    "LocEvent",
    "MessageEvent",
    "MiniHack",
    "MiniHackNavigation",
    "MiniHackSkill",
    "RewardManager",
    "SequentialRewardManager",
    "envs",
]
