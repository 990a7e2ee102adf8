"""A folder with a replay for each episode, and an index of how they ended.

Each writer has a stem that no other has: it adds `STEM-NUMBER.replay` files and, for each, a line of JSON to
`STEM.index.jsonl`. So writers need no lock, even on a network file system. The files say which games there are, and the
index is only a cache: a line counts if its "check" is the hash of its other values and of its file's header, which has
the file's checksum.
"""

from __future__ import annotations

import contextlib
import dataclasses
import hashlib
import itertools
import json
import os
import secrets
import tempfile
import time
from collections.abc import Container, Mapping
from pathlib import Path
from typing import Any

from nlewrap._core.replays import replay_file
from nlewrap._core.replays.inputs import History
from nlewrap._util.files import StrPath, whole_or_not_at_all
from nlewrap._util.pickling import builders, reduced

REPLAY_SUFFIX, INDEX_SUFFIX = ".replay", ".index.jsonl"
_BUFFER = 8192  # giving one saves `open` a system call
_FITS_IN_A_BLOCK = 4000  # of a disk, with the header. Compressing less than this would take time and save no space


@dataclasses.dataclass
class _Episode:
    """The latest one that was given to `add`, and where it goes."""

    history: History
    outcome: Mapping[str, Any]
    path: str
    index_size: int | None = None  # before its line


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
        self._latest: _Episode | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced("replay folder", path=str(self.path))

    def _own_stem(self) -> str:
        """The start of this writer's paths. It has the time, so that a later run's games sort after the others."""
        if self._process != os.getpid():
            seconds, microseconds = divmod(time.time_ns() // 1000, 10**6)
            began = f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime(seconds))}-{microseconds:06}"
            self._stem, self._numbers = f"{self.path}/{began}-{secrets.token_hex(4)}", itertools.count()
            self._latest, self._process = None, os.getpid()
        return self._stem

    def add(self, history: History, outcome: Mapping[str, Any]) -> None:
        """Saves an episode, whole or not at all. `outcome` has values that JSON can hold.

        If a call is interrupted or fails, repeat it with the same two objects before adding any other: the episode is
        then saved exactly once. It does not wait for the disk, which would cost more than a short episode does.

        Raises:
            OSError: If the disk is full, or the like.
            ValueError: If the episode is over a replay's limits.
        """
        stem, episode = self._own_stem(), self._latest
        if episode is None or episode.history is not history or episode.outcome is not outcome:
            self._latest = episode = _Episode(history, outcome, f"{stem}-{next(self._numbers):09}{REPLAY_SUFFIX}")
        elif os.path.exists(episode.path):
            return
        data = replay_file.encode(history, _FITS_IN_A_BLOCK)
        line = index_line(os.path.basename(episode.path), data[: replay_file.HEADER.size], outcome)
        try:
            with whole_or_not_at_all(episode.path) as partial:
                with open(partial, "xb", _BUFFER) as file:
                    file.write(data)
                _add_line(stem + INDEX_SUFFIX, episode, line)  # first, so that no file is ever without its line
        except OSError as error:
            raise OSError(error.errno, f"can't record a replay in {self.path}: {error.strerror}") from None


builders["replay folder"] = ReplayFolder


def _add_line(index: str, episode: _Episode, line: bytes) -> None:
    """Adds all of the line or none, in place of what an earlier try wrote."""
    try:
        with open(index, "ab", _BUFFER) as file:  # no file stays open, so a fork has no buffer to write twice
            if episode.index_size is None:
                episode.index_size = file.tell()
            else:
                file.truncate(episode.index_size)
            file.write(line)
    except OSError:
        if episode.index_size is not None:
            os.truncate(index, episode.index_size)
        raise


def header_of(path: Path) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.read(replay_file.HEADER.size)


def index_line(name: str, header: bytes, outcome: Mapping[str, Any]) -> bytes:
    return _with_check(json.dumps({"file": name, **outcome}).encode()[:-1], header) + b"\n"


def _with_check(start: bytes, header: bytes) -> bytes:
    return b'%s, "check": "%s"}' % (start, hashlib.sha256(header + start).hexdigest()[:16].encode())


def _counts(line: bytes, outcome: dict[str, Any], path: Path, index: Path) -> bool:
    """Whether the line is whole and is about the file as it now is. It takes what says so out of `outcome`."""
    if outcome.pop("check", None) is not None:
        return line.rstrip() == _with_check(line.rpartition(b', "check"')[0], header_of(path))
    # Version 0.1.0 wrote only the size. That will do for a name from `record=`, which is never used again.
    return path.name.startswith(index.name.removesuffix(INDEX_SUFFIX)) and outcome.pop("size") == path.stat().st_size


def read_index(folder: Path, names: Container[str]) -> dict[str, dict[str, Any]]:
    """The outcomes of those of the named files that have a line that counts."""
    outcomes: dict[str, dict[str, Any]] = {}
    for index in filter(Path.is_file, folder.glob(f"*{INDEX_SUFFIX}")):
        with open(index, "rb") as lines:
            for line in lines:
                with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError, OSError):
                    outcome = json.loads(line)
                    if (name := outcome.pop("file")) in names and _counts(line, outcome, folder / name, index):
                        outcomes[name] = max(outcome, outcomes.get(name, {}), key=len)  # a later release's has more
    return outcomes
