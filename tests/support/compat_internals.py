"""The classes that `nlewrap run` gives, in a process that can import the real packages beside them."""

from nlewrap._registration import TASKS
from nlewrap.compat import _minihack, _nethack, _nle, _twins

NLE, Nethack, SequentialAsNle = _nle.NLE, _nethack.Nethack, _minihack.SequentialRewardManager


def class_as_nle(name):
    """Such as "NetHackScore" or "MiniHackRoom5x5"."""
    if name in TASKS:
        return _twins.twin_of(TASKS[name], "nle.env.tasks")
    return _minihack.MiniHack if name == "MiniHack" else _minihack.task_named(name)


def is_hooked(env):
    return env._nlewrap.is_hooked
