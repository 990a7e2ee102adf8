"""What the commands share: checks of arguments, and a line about a game."""

from __future__ import annotations

import argparse
import difflib
from pathlib import Path
from typing import Any, NamedTuple

from nlewrap._core.core import Core
from nlewrap._registration import IDS
from nlewrap.replay import _narrator

MIN_FPS, MAX_FPS = 0.1, 100_000


def fps(value: str) -> float:
    if not MIN_FPS <= float(value) <= MAX_FPS:
        raise argparse.ArgumentTypeError(f"must be from {MIN_FPS} to {MAX_FPS:,}, not {value}")
    return float(value)


class Task(NamedTuple):
    env_id: str  # without "nlewrap/"
    arguments: dict[str, Any]


TASK_HELP = "an id, such as NetHackScore or MiniHack-River-v0, or a .des file"


def _short_name(env_id: str) -> str:
    return env_id.lower().removeprefix("nlewrap/").removesuffix("-v0").removesuffix("-v1")


def task(name: str) -> Task:
    if name.lower().endswith(".des"):
        return Task("MiniHack-Navigation-Custom-v0", {"des_file": name})
    # Without its prefix, "Eat" is NetHack's task and not MiniHack's.
    prefixes = ("minihack-", "nethack", "")
    known = {_short_name(env_id).removeprefix(prefix): env_id for prefix in prefixes for env_id in IDS}
    if (env_id := known.get(_short_name(name))) is None:
        close = dict.fromkeys(known[one] for one in difflib.get_close_matches(_short_name(name), known))
        raise argparse.ArgumentTypeError(
            f"unknown task {name!r}: " + (f"did you mean {' or '.join(close)}?" if close else f"give {TASK_HELP}")
        )
    if "-Custom-" in env_id:
        raise argparse.ArgumentTypeError(f"{env_id} has no level: give the path of a .des file in its place")
    return Task(env_id, {})


def refuse_to_overwrite(path: Path, force: bool) -> None:
    if path.exists() and not path.is_file():
        raise OSError(f"{path} is not a regular file")
    if path.exists() and not force:
        raise FileExistsError(f"{path} exists: name another file, or pass --force to replace it")


def printable(line: str) -> str:
    """A killer's name is whatever the player called it."""
    return "".join(char if char.isprintable() else "?" for char in line)


def ending(core: Core) -> str:
    """How the episode ended, or "" if it has not."""
    return printable(_narrator.ending(core))


def summary(core: Core) -> str:
    result = core.result
    figures = f"Step {core.counters.steps:,}, turn {result.turns:,}, depth {result.depth}, score {result.score:,}"
    return f"{figures}: {ending(core)}" if ending(core) else figures
