"""A folder with a replay for each episode, and an index of how they ended.

Each writer has a stem that no other has: it adds `STEM-NUMBER.replay` files and, for each, a line of JSON to
`STEM.index.jsonl`. So writers need no lock, even on a network file system. The files say which games there are, and a
line counts only if its file is there.
"""

from __future__ import annotations

import itertools
import json
import os
import secrets
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nlewrap._core.replays import replay_file
from nlewrap._core.replays.inputs import History
from nlewrap._util.files import StrPath, whole_or_not_at_all
from nlewrap._util.pickling import builders, reduced

REPLAY_SUFFIX, INDEX_SUFFIX = ".replay", ".index.jsonl"
_FITS_IN_A_BLOCK = 4000  # of a disk, with the header. Compressing less than this would take time and save no space


class ReplayFolder:
    """Saves episodes in a folder. A copy, an unpickled one and a fork's child each write under a stem of their own.

    Raises:
        OSError: If the folder can't be made or written to.
    """

    def __init__(self, path: StrPath) -> None:
        if not isinstance(path, str | os.PathLike):
            raise TypeError(f"record must be the path of a folder, not {path!r}")
        if not os.fspath(path):
            raise ValueError("record must be the path of a folder, and it is empty")
        self.path = Path(path).expanduser().absolute()
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.path).close()
        except OSError as error:
            problem = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
            raise OSError(error.errno, f"can't record replays in {self.path}: {problem}") from None
        self._process: int | None = None
        self._stem = ""
        self._numbers = itertools.count()

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced("replay folder", path=str(self.path))

    def _own_stem(self) -> str:
        """The start of this writer's paths. It has the time, so that a later run's games sort after the others."""
        if self._process != os.getpid():
            seconds, microseconds = divmod(time.time_ns() // 1000, 10**6)
            began = f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime(seconds))}-{microseconds:06}"
            self._stem, self._numbers = f"{self.path}/{began}-{secrets.token_hex(4)}", itertools.count()
            self._process = os.getpid()
        return self._stem

    def add(self, history: History, outcome: Mapping[str, Any]) -> None:
        """Saves an episode, whole or not at all. `outcome` has values that JSON can hold.

        It does not wait for the disk, which would cost more than a short episode does.

        Raises:
            OSError: If the disk is full, or the like.
            ValueError: If the episode is over a replay's limits.
        """
        data, stem = replay_file.encode(history, _FITS_IN_A_BLOCK), self._own_stem()
        target = f"{stem}-{next(self._numbers):09}{REPLAY_SUFFIX}"
        line = index_line(os.path.basename(target), len(data), outcome)
        try:
            with whole_or_not_at_all(target) as partial:
                _append(partial, data)
                _append(stem + INDEX_SUFFIX, line)  # first, so that no file is ever without its line
        except OSError as error:
            raise OSError(error.errno, f"can't record a replay in {self.path}: {error.strerror}") from None


builders["replay folder"] = ReplayFolder


def index_line(name: str, size: int, outcome: Mapping[str, Any]) -> bytes:
    return json.dumps({"file": name, "size": size, **outcome}).encode() + b"\n"


def _append(path: str, data: bytes) -> None:
    """All of it or none. No file stays open, so there is nothing to close, and a fork has no buffer to write twice."""
    file = os.open(path, os.O_WRONLY | os.O_CREAT, 0o666)  # `open` would take twice the system calls
    try:
        end = os.lseek(file, 0, os.SEEK_END)
        try:
            while data:
                data = data[os.write(file, data) :]
        except BaseException:
            os.ftruncate(file, end)
            raise
    finally:
        os.close(file)


def read_index(folder: Path) -> dict[tuple[str, int], dict[str, Any]]:
    """The outcomes, by their files' names and sizes. A line that is cut or damaged is as one that is missing."""
    outcomes = {}
    for path in folder.glob(f"*{INDEX_SUFFIX}"):
        with open(path, "rb") as file:
            for line in file:
                try:
                    outcome = json.loads(line)
                    outcomes[outcome.pop("file"), outcome.pop("size")] = outcome
                except (ValueError, KeyError, TypeError, AttributeError):
                    continue
    return outcomes
