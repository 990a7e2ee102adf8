"""The games behind `nlewrap mcp`. The public methods are its tools, and the model reads their docstrings."""

from __future__ import annotations

import fcntl
import itertools
import re
from pathlib import Path
from typing import Any

import numpy as np

from nlewrap._gamedata import constants as c
from nlewrap._registration import task_of
from nlewrap._util.checks import integer
from nlewrap.cli._common import Task
from nlewrap.commands import Stop
from nlewrap.errors import EngineError
from nlewrap.knowledge import Monster
from nlewrap.replay import Replay, Snapshot
from nlewrap.views.language import CommandLanguageWrapper

MOST_COMMANDS = 100
_FILE = re.compile(r"game-([1-9][0-9]{0,8})\.replay")


class ServedGames:
    """One game at a time, of a folder that other servers may share."""

    def __init__(self, folder: Path, task: Task, seed: int | None) -> None:
        self._folder, self._task = folder.expanduser().absolute(), task
        self._seed = None if seed is None else integer("--seed", seed, 0)
        self._make(None).close()  # a bad task is for the person to hear of
        self._folder.mkdir(parents=True, exist_ok=True)
        # The server that plays game N locks byte N of this file.
        self._locks = (self._folder / ".lock").open("ab")
        self._env: Any = None
        self._number, self._is_over, self._has_instructed = 0, False, False

    # ---- The folder

    def _path(self, number: int) -> Path:
        return self._folder / f"game-{number}.replay"

    def _numbers(self) -> list[int]:
        return sorted(int(match[1]) for path in self._folder.iterdir() if (match := _FILE.fullmatch(path.name)))

    def _lock(self, number: int) -> bool:
        try:
            fcntl.lockf(self._locks, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, number)
        except (BlockingIOError, PermissionError):
            return False
        return True

    def _unlock_all_but_the_game(self) -> None:
        if self._number:
            fcntl.lockf(self._locks, fcntl.LOCK_UN, self._number, 0)
        fcntl.lockf(self._locks, fcntl.LOCK_UN, 0, self._number + 1)

    def _new_number(self) -> int:
        numbers = itertools.count(max(self._numbers(), default=0) + 1)
        return next(number for number in numbers if self._lock(number) and not self._path(number).exists())

    def _check_exists(self, number: int) -> None:
        if number not in (numbers := self._numbers()):
            raise ValueError(f"there is no game {number}. The latest are: {numbers[-20:]}")

    def _store(self) -> None:
        try:
            replay: Any = self._env.unwrapped.snapshot()
        except EngineError as error:
            replay = error.replay
        replay.save(self._path(self._number))

    # ---- The game

    def _make(self, character: str | None) -> Any:
        make, arguments = task_of(self._task.env_id)
        arguments.update(self._task.arguments, actions="commands", observation_keys=("blstats",))
        return CommandLanguageWrapper(make(**arguments | ({"character": character} if character else {})))

    def _begin(self, number: int, character: str | None, snapshot: Snapshot | None = None) -> str:
        """Takes up a game whose number has been locked. If that fails, the one before goes on."""
        env = self._make(character)
        if snapshot is None:
            text, _ = env.reset(seed=None if self._seed is None else self._seed + number)
        else:
            text, _ = env.reset(options={"snapshot": snapshot})
        env.unwrapped.snapshot().save(self._path(number))
        if self._env is not None:
            self._env.close()
        self._env, self._number, self._is_over = env, number, False
        instructions, self._has_instructed = "" if self._has_instructed else f"{env.instructions}\n\n", True
        return f"{instructions}This is game {number}.\n{text}"

    def _go_on(self, number: int, replay: Replay, step: int | None = None) -> str:
        return self._begin(number, replay._history.inputs.setup.config.character, replay.snapshot(step))

    def _game(self) -> Any:
        if self._env is None:
            raise ValueError("there is no game yet: call new_game or resume_game")
        return self._env.unwrapped

    def _dangers(self) -> tuple[Any, ...]:
        """Figures that rise when a player would look up: health lost, hunger, conditions and hostile monsters."""
        stats, monsters = self._game().observe("blstats", "monsters").values()
        hostile = np.count_nonzero(monsters[:, Monster.PRESENT] > monsters[:, Monster.PEACEFUL])
        return -stats[c.NLE_BL_HP], max(stats[c.NLE_BL_HUNGER], 1), int(stats[c.NLE_BL_CONDITION]).bit_count(), hostile

    def _step(self, words: str) -> tuple[str, bool]:
        """The text, and whether the command was interrupted. A question that only stays open is no interruption."""
        game = self._game()
        question, dangers = game.question, self._dangers()
        text, _, terminated, truncated, info = self._env.step(words)
        self._is_over = terminated or truncated
        if self._is_over or info["refused"] or info["stopped"] not in (Stop.DONE, Stop.REFUSED, Stop.QUESTION):
            return text, True
        is_asked = game.question is not None and (question is None or question.text != game.question.text)
        return text, is_asked or bool(np.greater(self._dangers(), dangers).any())

    # ---- The tools

    def new_game(self, character: str = "") -> str:
        """Starts a game of NetHack. The character is such as "val-dwa-law-fem" or "wiz", or by default the task's."""
        try:
            return self._begin(self._new_number(), character)
        finally:
            self._unlock_all_but_the_game()

    def resume_game(self, game: int | None = None) -> str:
        """Goes on with the game of this number from where it was left, or by default with the latest."""
        self._check_exists(game := max(self._numbers(), default=1) if game is None else game)
        if not self._lock(game):
            raise ValueError(f"another server is playing game {game}")
        try:
            replay = Replay.load(self._path(game))
            if replay._history.verdict.terminated or replay._history.verdict.truncated:
                raise ValueError(f"game {game} is over: call new_game")
            return self._go_on(game, replay)
        finally:
            self._unlock_all_but_the_game()

    def act(self, commands: list[str] | str, note: str = "") -> str:
        """Gives commands in order, such as ["pick up dagger", "go down", "explore"].

        It stops at the first interruption: a refusal, a question, a move cut short, a wound, a new hostile monster, or
        worse hunger or condition. The note, such as your plan, is kept in the replay for a person to read.
        """
        game, commands = self._game(), [commands] if isinstance(commands, str) else commands
        if self._is_over:
            raise ValueError(f"game {self._number} is over: call new_game")
        integer("the number of commands", len(commands), 1, MOST_COMMANDS)
        if note:
            game.annotate(note)
        lines, state = [], ""
        try:
            for words in commands:
                text, is_interrupted = self._step(words)
                happened, _, state = text.rpartition("\n\n")
                lines.append(f"> {words[:80]}\n{happened}" if len(commands) > 1 else happened)
                if is_interrupted:
                    break
        finally:
            self._store()
        if left := commands[len(lines) :]:
            lines.append(f"Interrupted, so these were not given: {'; '.join(left):.200}")
        return "\n".join([*lines, "", state])

    def look(self, at: str = "") -> str:
        """Shows "map", "inventory", "help", or a cell such as "43,3". By default, all but the map. It takes no turn."""
        self._game()
        return str(self._env.look(at))

    def save(self) -> str:
        """Marks this moment, so that go_back can return to it."""
        step = len(self._game().snapshot().replay().keys)
        return f"To return here, call go_back with game {self._number} and step {step}."

    def go_back(self, game: int, step: int) -> str:
        """Returns to a moment that save marked, even after a death. Play goes on under a new game number."""
        self._check_exists(game)
        try:
            return self._go_on(self._new_number(), Replay.load(self._path(game)), step)
        finally:
            self._unlock_all_but_the_game()
