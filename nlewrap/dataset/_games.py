"""The games of a folder of replays: loading them, playing many on threads, and the index of their outcomes."""

from __future__ import annotations

import collections
import json
import os
import secrets
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, TypeVar

from tqdm import tqdm

from nlewrap._core.infos.keys import Info
from nlewrap._core.playback.repaying import repaid
from nlewrap._core.playback.step_writer import StepWriter
from nlewrap._core.replays.inputs import History
from nlewrap._core.replays.replay_folder import INDEX_SUFFIX, REPLAY_SUFFIX, header_of, index_line, read_index
from nlewrap._util.files import StrPath, write_atomically
from nlewrap._util.host import usable_cpus
from nlewrap._util.pickling import stored_as
from nlewrap.replay import Replay
from nlewrap.rules import Rules

_Result = TypeVar("_Result")

_NOT_IN_OLD_LINES = dict.fromkeys(("highest_experience_level", "explored", "reached", "core_seed", "start_index"))


class GameFile(NamedTuple):
    """A replay in a folder."""

    gameid: int
    path: Path
    allow_data_files: bool
    rules: Rules | None = None  # in place of its own

    def load(self) -> History:
        return Replay.load(self.path, allow_data_files=self.allow_data_files)._history

    def under_rules(self, history: History, stop: threading.Event) -> History:
        """What `load` gave, as it goes under `rules`. That may take a play of it."""
        try:
            return history if self.rules is None else repaid(history, self.rules, stop)
        except ValueError as error:
            raise self.error(error) from None

    def error(self, cause: ValueError) -> ValueError:
        return ValueError(f"can't play {self.path}: {cause}")


def games_in(folder: Path, allow_data_files: bool, rules: Rules | None = None) -> list[GameFile]:
    names = sorted(name for name in os.listdir(folder) if name.endswith(REPLAY_SUFFIX))
    if not names:
        raise ValueError(f"{folder} has no *{REPLAY_SUFFIX} files")
    return [GameFile(gameid, folder / name, allow_data_files, rules) for gameid, name in enumerate(names, 1)]


def play_each(
    games: Sequence[GameFile],
    keys: tuple[str, ...],
    use: Callable[[GameFile, StepWriter], _Result],
    threads: int | None,
    action: str,
) -> Generator[_Result, None, None]:
    """Calls `use` for each game on threads, and gives the results in order. Close it if you leave it early."""
    stop, count = threading.Event(), threads or usable_cpus()

    def play(game: GameFile) -> _Result:
        history = game.under_rules(game.load(), stop)
        try:
            return use(game, StepWriter(history, keys, stop))
        except ValueError as error:
            raise game.error(error) from None

    with ThreadPoolExecutor(count) as pool, tqdm(desc=action, total=len(games), unit=" games", delay=1) as progress:
        waiting: collections.deque[Future[_Result]] = collections.deque()
        try:
            for number in range(len(games)):
                waiting += (pool.submit(play, game) for game in games[number + len(waiting) : number + count + 1])
                yield waiting.popleft().result()
                progress.update()
        finally:
            stop.set()


def _indexed(games: Sequence[GameFile]) -> dict[GameFile, Info]:
    index = read_index(games[0].path.parent, {game.path.name for game in games})
    return {game: index[game.path.name] for game in games if game.path.name in index}


def _played(games: Sequence[GameFile], threads: int | None) -> dict[GameFile, Info]:
    outcomes = list(play_each(games, (), lambda _, player: player.outcome(), threads, "Playing for outcomes"))
    return dict(zip(games, json.loads(json.dumps(outcomes)), strict=True))  # as they would come from the index


def outcomes_of(games: Sequence[GameFile], threads: int | None) -> dict[int, Info]:
    """The games' outcomes by id. A game that is not in the index is played, and so is one with new rules."""
    indexed = _indexed(games) if games[0].rules is None else {}
    outcomes = {game: one if "explored" in one else _NOT_IN_OLD_LINES | one for game, one in indexed.items()}
    outcomes |= _played([game for game in games if game not in outcomes], threads)
    return {game.gameid: outcomes[game] for game in games}


@stored_as("nlewrap.dataset")
def index_replays(folder: StrPath, *, allow_data_files: bool = False) -> int:
    """Plays the replays that were saved by hand, or recorded with fewer facts, and adds their outcomes to the index.

    Args:
        folder: Has `*.replay` files.
        allow_data_files: As for `Replay.load`.

    Returns:
        How many were added.
    """
    folder = Path(folder).expanduser()
    games = games_in(folder, allow_data_files)
    indexed = {game for game, outcome in _indexed(games).items() if "explored" in outcome}
    # The headers are read first, so that a file that is replaced meanwhile does not get the old one's outcome.
    headers = {game: header_of(game.path) for game in games if game not in indexed}
    outcomes = _played(list(headers), None)
    if lines := [index_line(game.path.name, headers[game], outcome) for game, outcome in outcomes.items()]:
        write_atomically(folder / f"{secrets.token_hex(8)}{INDEX_SUFFIX}", b"".join(lines))
    return len(lines)
