"""Checking that a replay ends as it was recorded, before any of its steps is used.

That takes a whole play of the game, so each pass is remembered, as a line in the folder's file `.verified`. The line is
a hash of the episode and of the native code that played it. Losing the file only costs time.
"""

from __future__ import annotations

import collections
import contextlib
import functools
import hashlib
import importlib.util
import threading
from collections.abc import Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from nlewrap._core.playback.step_writer import StepWriter
from nlewrap._core.replays import replay_file
from nlewrap._core.replays.inputs import History
from nlewrap.dataset._games import GameFile

Loaded = tuple[GameFile, History]


@functools.cache
def _build() -> bytes:
    spec = importlib.util.find_spec("nlewrap._cffi")
    assert spec is not None and spec.origin is not None
    return hashlib.sha256(Path(spec.origin).read_bytes()).digest()


def _mark_of(history: History) -> bytes:
    episode = replay_file.encode(history, compress_from=replay_file.MAX_SIZE)
    return hashlib.sha256(b"%s%d%s" % (_build(), history.inputs.setup.config.fast_paths, episode)).hexdigest().encode()


class Verifier:
    """Knows which of a folder's games have passed, and plays the others."""

    def __init__(self, folder: Path) -> None:
        self._file, self._passed = folder / ".verified", set[bytes]()

    def passed(self, games: Iterable[Loaded], threads: int) -> Generator[Loaded, None, None]:
        """Gives each game, under its rules, once it has passed. Threads play the next few, so close it if you leave."""
        with contextlib.suppress(OSError):
            self._passed.update(self._file.read_bytes().split())
        pool, stop = ThreadPoolExecutor(threads, "nlewrap-replays"), threading.Event()
        waiting: collections.deque[tuple[Loaded, bytes, Future[History] | None]] = collections.deque()
        playing: dict[bytes, Future[None]] = {}

        def first_waiting() -> Loaded:
            game, mark, repaid = waiting.popleft()
            if mark in playing:
                playing.pop(mark).result()
            return game if repaid is None else (game[0], repaid.result())

        try:
            for game in games:
                repaid = None if game[0].rules is None else pool.submit(game[0].under_rules, game[1], stop)
                waiting.append((game, mark := _mark_of(game[1]), repaid))
                if mark not in self._passed and mark not in playing:
                    playing[mark] = pool.submit(self._play, *game, mark, stop)
                if len(waiting) > 2 * threads:
                    yield first_waiting()
            while waiting:
                yield first_waiting()
        finally:
            stop.set()
            pool.shutdown(wait=False, cancel_futures=True)

    def _play(self, file: GameFile, history: History, mark: bytes, stop: threading.Event) -> None:
        try:
            StepWriter(history, (), stop).verify()
        except ValueError as error:
            raise file.error(error) from None
        self._passed.add(mark)
        with contextlib.suppress(OSError), open(self._file, "ab") as marks:  # the folder may be read-only
            marks.write(mark + b"\n")
