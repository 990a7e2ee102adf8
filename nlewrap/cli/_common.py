"""What `play` and `replay` share: checks of arguments, and a line about a game."""

from __future__ import annotations

import argparse
from pathlib import Path

from nlewrap._core.core import Core

MIN_FPS, MAX_FPS = 0.1, 100_000


def fps(value: str) -> float:
    if not MIN_FPS <= float(value) <= MAX_FPS:
        raise argparse.ArgumentTypeError(f"must be from {MIN_FPS} to {MAX_FPS:,}, not {value}")
    return float(value)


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
    result = core.result
    if result.faulted:
        return printable(f"NetHack failed: {core.fault_cause}")
    return printable(core.killer or ("task done" if result.terminated else ""))


def summary(core: Core) -> str:
    result = core.result
    figures = f"Step {core.counters.steps:,}, turn {result.turns:,}, depth {result.depth}, score {result.score:,}"
    return f"{figures}: {ending(core)}" if ending(core) else figures
