"""Play at the keyboard, or watch a random agent, and save a replay.

The keys are NetHack's: ? lists them, and the arrows move too. Ctrl-C saves the game and leaves, and --resume
goes on with it. If standard input is not a terminal, its bytes are the keys.
"""

from __future__ import annotations

import argparse
import curses
import itertools
import os
import random
import signal
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from nlewrap._core.core import Core, Fault
from nlewrap._core.playback.player import Player
from nlewrap._core.reading import key_layout, symbols_of
from nlewrap._core.replays.replay_file import MAX_KEYS
from nlewrap._core.reset import Reset
from nlewrap._core.settings.actions import EVERY_KEY
from nlewrap._registration import task_of
from nlewrap._util.checks import integer
from nlewrap.cli import _common
from nlewrap.cli._display import ESCAPE, STDIN, Display, ending_signals, is_interactive, open_display, print_plainly
from nlewrap.env.base import NLE
from nlewrap.env.tasks import NetHackChallenge
from nlewrap.game import Game
from nlewrap.replay import Replay
from nlewrap.replay._replay import engine_error, engine_errors
from nlewrap.views._screen import TERMINAL_KEYS

_SECONDS_BETWEEN_SAVES = 10
_SECONDS_BETWEEN_FRAMES = 1 / 60
_META = 0x80
_ARROWS = dict(zip((curses.KEY_UP, curses.KEY_DOWN, curses.KEY_LEFT, curses.KEY_RIGHT), b"kjhl", strict=True))
_SPECIAL_KEYS = {curses.KEY_BACKSPACE: ord("\b"), curses.KEY_ENTER: ord("\r")}
_WHOLE_KEYBOARD = {"actions": range(256), "allow_all_modes": True, "allow_all_yn_questions": True}
_NEW_GAME_OPTIONS = ("character", "seed", "wizard", "rcfile")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", type=Path, metavar="FILE", help="the replay to write (default: nethack-DATE-TIME.replay)")
    add("--force", action="store_true", help="replace that file if it exists")
    add("--resume", type=Path, metavar="FILE", help="go on from the end of a replay")
    add("--task", type=_common.task, help=f"{_common.TASK_HELP} (default: none, or for an agent NetHackScore)")
    add("--character", help="such as val-dwa-law-fem (default: a random one, or the task's)")
    add("--seed", type=int, help="the game that reset(seed=SEED) gives (default: a random one)")
    add("--wizard", action="store_const", const=True, help="NetHack's debug mode")
    add("--rcfile", type=Path, metavar="FILE", help="a .nethackrc")
    add("--agent", choices=("human", "random"), default="human", help="who plays (default: human)")
    add = parser.add_argument_group("for the random agent").add_argument
    add("--steps", type=int, default=5000, help="the most to play (default: 5000)")
    add("--fps", type=_common.fps, default=20, help="steps a second, in a terminal (default: 20)")


def run(options: argparse.Namespace) -> None:
    if options.agent == "human" and os.isatty(STDIN) and not is_interactive():
        raise OSError("the output is not a terminal, so you would not see the game")
    integer("--steps", options.steps, 1, MAX_KEYS)
    core, actions = _resume(options) if options.resume else _start(options)
    path = options.output or _new_path()
    _common.refuse_to_overwrite(path, options.force)
    random_keys = _random_keys(actions, options.seed, options.steps) if options.agent == "random" else None

    with ending_signals(signal.default_int_handler):
        session = _Session(core, path)
        try:
            if not is_interactive():
                session.play(_piped_keys() if random_keys is None else random_keys)
            else:
                with open_display() as display:
                    if random_keys is None:
                        session.play(_typed_keys(display, core))
                    else:
                        session.play(_watched(random_keys, display, core, options.fps))
        except KeyboardInterrupt:
            pass
        finally:
            with ending_signals(signal.SIG_IGN):
                session.finish()
    if core.result.faulted:
        raise engine_error(core.fault())


# ---- The game


def _make_env(task: _common.Task, settings: dict[str, Any], for_a_person: bool) -> NLE:
    make, arguments = task_of(task.env_id.replace("Commands", "Challenge"))  # the same game, by keys
    arguments.update(task.arguments, observation_keys=TERMINAL_KEYS, max_episode_steps=None, copy=False)
    if make is not NetHackChallenge:  # which has the whole keyboard, and refuses other actions
        if for_a_person:
            arguments.update(_WHOLE_KEYBOARD)
        elif "rcfile" in settings:  # as plain numbers, they draw no warning that their meanings have changed
            arguments["actions"] = list(map(int, make(**arguments).actions))
    return make(**arguments | settings)


def _start(options: argparse.Namespace) -> tuple[Core, Sequence[int]]:
    """Returns the game, and the keys that an agent may press."""
    settings: dict[str, Any] = {name: getattr(options, name) for name in _NEW_GAME_OPTIONS}
    seed = settings.pop("seed")
    settings = {name: value for name, value in settings.items() if value is not None}
    if options.agent == "random" or options.task:
        env = _make_env(options.task or _common.task("NetHackScore"), settings, options.agent == "human")
        env.reset(seed=seed)
        layout = key_layout(env._core)
        return env._core, [(layout.keys_for(key) or [key])[0] for key in env._core.actions.first_keys]
    core = Game(TERMINAL_KEYS, **settings)._core
    with engine_errors():
        core.reset(Reset(None if seed is None else integer("seed", seed, 0)))
    return core, ()


def _resume(options: argparse.Namespace) -> tuple[Core, Sequence[int]]:
    if options.agent != "human":
        raise ValueError("--resume is for a person to play on, so it can't go with --agent")
    for name in (*_NEW_GAME_OPTIONS, "task"):
        if getattr(options, name) is not None:
            raise ValueError(f"--{name} is for a new game, so it can't go with --resume")
    replay = Replay.load(options.resume)
    if replay._history.inputs.task.takes_commands:
        raise ValueError(f"the steps in {options.resume} are commands, so keys can't be added to them")
    with engine_errors():
        player = Player(replay._history, TERMINAL_KEYS, copy=False)
        player.finish()
    if ending := _common.ending(player.core):
        raise ValueError(f"the game in {options.resume} is over: {ending}")
    return player.core, ()


def _new_path() -> Path:
    stem = time.strftime("nethack-%Y%m%d-%H%M%S")
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(path for name in names if not (path := Path(f"{name}.replay")).exists())


class _Session:
    """Plays keys, and keeps the replay file up to date."""

    def __init__(self, core: Core, path: Path) -> None:
        self._core, self._path = core, path
        self._has_begun = False

    def play(self, keys: Iterator[int]) -> None:
        core = self._core
        self._save(self._path)  # a file that can't be written is found before there is a game to lose
        self._has_begun, saved_at = True, time.monotonic()
        for key in keys:
            core.press(EVERY_KEY.read(key))
            if core.result.terminated or core.result.truncated:
                return
            if time.monotonic() - saved_at > _SECONDS_BETWEEN_SAVES:
                self._save(self._path)
                saved_at = time.monotonic()

    def _save(self, path: Path) -> None:
        try:
            replay = Replay._of(self._core.save().history())
        except Fault as fault:
            replay = engine_error(fault).replay
        replay.save(path)

    def finish(self) -> None:
        if not self._has_begun:
            return
        path, problem = self._path, None
        try:
            self._save(path)
        except OSError as error:
            descriptor, name = tempfile.mkstemp(".replay", "nethack-")
            os.close(descriptor)
            path, problem = Path(name), error
            self._save(path)
        if not is_interactive():
            print_plainly(self._core.frame(), symbols_of(self._core))
        print(_common.summary(self._core))
        print(f"Saved {path}" if problem is None else f"Saved {path} instead, after this error: {problem}")


# ---- Where keys come from


def _piped_keys() -> Iterator[int]:
    while keys := os.read(STDIN, 4096):
        yield from keys


def _typed_keys(display: Display, core: Core) -> Iterator[int]:
    while True:
        layout = key_layout(core)
        for_help = "".join(f" {curses.keyname(key).decode()} help  " for key in layout.keys_for(ord("?"))[:1])
        display.show(core.frame(), symbols_of(core), f"{for_help} Ctrl-C save and leave", may_cover=False)
        key = display.key()
        # Terminals send Alt with a letter as an escape and then the letter, both at once.
        if key == ESCAPE and (following := display.key(0)) is not None:
            if chr(following).isascii() and chr(following).isalnum():
                key = _META | following
            else:
                yield ESCAPE
                key = following
        if key in _ARROWS:
            yield from layout.keys_for(_ARROWS[key])[:1]
        elif key is not None and (key < 256 or key in _SPECIAL_KEYS):
            yield _SPECIAL_KEYS.get(key, key)


def _random_keys(actions: Sequence[int], seed: int | None, steps: int) -> Iterator[int]:
    generator = random.Random(seed)
    return (int(generator.choice(actions)) for _ in range(steps))


def _watched(keys: Iterator[int], display: Display, core: Core, fps: float) -> Iterator[int]:
    steps_per_frame = max(1, round(fps * _SECONDS_BETWEEN_FRAMES))
    for step, key in enumerate(keys):
        if step % steps_per_frame == 0:
            deadline = time.monotonic() + steps_per_frame / fps
            display.show(core.frame(), symbols_of(core), f" step {step:,}   q save and leave")
            if display.key(max(0, deadline - time.monotonic())) == ord("q"):
                return
        yield key
