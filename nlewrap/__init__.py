"""Real NetHack for reinforcement learning. Importing this registers the Gymnasium ids."""

from nlewrap import _migrations as _migrations
from nlewrap import _registration
from nlewrap import commands as commands
from nlewrap import env as env
from nlewrap import knowledge as knowledge
from nlewrap import nethack as nethack
from nlewrap import pickles as pickles
from nlewrap import rules as rules
from nlewrap.errors import CallOrderError, EngineError, EngineWarning, ResetNeededError, SettingWarning
from nlewrap.game import Game
from nlewrap.levels import Level
from nlewrap.observations import OBSERVATION_KEYS, allocate
from nlewrap.prompt import Choice, Prompt, PromptKind
from nlewrap.replay import DetailedFrame, Frame, Replay, Snapshot
from nlewrap.rollouts.collector import Collector
from nlewrap.rollouts.evaluation import evaluate
from nlewrap.rollouts.results import Episode, Outcome, Rollout
from nlewrap.rollouts.summary import Summary, summarize
from nlewrap.rollouts.trajectories import flatten_trajectories, split_trajectories
from nlewrap.seeds import Seeds
from nlewrap.throughput import ThroughputMeter
from nlewrap.vector import NetHackVectorEnv

__all__ = [
    "OBSERVATION_KEYS",
    "CallOrderError",
    "Choice",
    "Collector",
    "DetailedFrame",
    "EngineError",
    "EngineWarning",
    "Episode",
    "Frame",
    "Game",
    "Level",
    "NetHackVectorEnv",
    "Outcome",
    "Prompt",
    "PromptKind",
    "Replay",
    "ResetNeededError",
    "Rollout",
    "Seeds",
    "SettingWarning",
    "Snapshot",
    "Summary",
    "ThroughputMeter",
    "allocate",
    "evaluate",
    "flatten_trajectories",
    "split_trajectories",
    "summarize",
]
__version__ = "0.2.0"

_registration.register()
