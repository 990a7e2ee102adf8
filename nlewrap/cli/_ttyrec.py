"""A ttyrec that can be wound both ways, as a replay can."""

from __future__ import annotations

import gzip
import io
import lzma
import struct
import warnings
import weakref
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from nlewrap._core.replays.replay_file import MAGIC
from nlewrap._core.ttyrecs.reader import Frames, TtyrecReader, frame_layout
from nlewrap._gamedata.symbols import DEFAULT, Symbols
from nlewrap.dataset._ttyrec_file import DatasetWarning, Decompressor, Piece, TtyrecFile
from nlewrap.observations import Observation
from nlewrap.replay._narrator import Details, key_name
from nlewrap.views._screen import COLUMNS, ROWS

_FRAMES_AT_A_TIME = 2048
_OPENERS = {".gz": gzip.open, ".xz": lzma.open}
_CHANNEL_AT, _CHANNELS = 12, 3
_ONE_MORE_KEY = struct.pack("<IIIBB", 0, 0, 1, 1, 0)


def is_ttyrec(path: Path) -> bool:
    """Whether the file is named as a ttyrec is, and is no replay. The format has no mark of its own."""
    if not path.is_file() or not ("ttyrec" in path.name.lower() or path.suffix in (".bz2", *_OPENERS)):
        return False
    with path.open("rb") as file:
        return file.read(len(MAGIC)) != MAGIC


class _OtherDecompressor(Decompressor):
    """The pieces of a file that is plain, or as gzip or xz leaves it."""

    def __init__(self, path: str) -> None:
        self._opened: io.BufferedIOBase = _OPENERS.get(Path(path).suffix, open)(path, "rb")  # type: ignore[operator]
        weakref.finalize(self, self._opened.close)

    def next_piece(self) -> Piece:
        try:
            data = self._opened.read1()
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            return Piece(b"", True, problem=str(error))
        return Piece(data, not data)


class TtyrecTimeline:
    """Holds a few thousand frames. A seek to before those reads the file again from its start.

    Attributes:
        keys: The key that was pressed on each frame but the last. Version 1 has none.
    """

    def __init__(self, path: Path) -> None:
        self._path = str(path)
        self._kind = Decompressor if path.suffix == ".bz2" else _OtherDecompressor
        # Names don't tell the version: NLE once wrote 2 as ".ttyrec". It reads as 3 does, but has no scores.
        first = self._kind(self._path).next_piece()
        self._has_keys = any(byte < _CHANNELS for byte in first.data[_CHANNEL_AT : _CHANNEL_AT + 1])
        self._arrays = {
            name: np.zeros((_FRAMES_AT_A_TIME, *shape), dtype)
            for name, (dtype, shape) in frame_layout(ROWS, COLUMNS).items()
        }
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", DatasetWarning)
            keys = b"".join(self._arrays["keypresses"][: len(held)].tobytes() for held in self._batches())
        self._damage = "".join(f"\n{warning.message}" for warning in caught)
        if not keys:
            raise ValueError(f"can't load {path}: it has no frame of a ttyrec{self._damage}")
        self.length, self.keys = len(keys) - 1, keys[:-1] if self._has_keys else b""
        self._held, self._ahead = range(0), self._batches()
        self.seek(0)

    def _batches(self) -> Iterator[range]:
        """Fills the arrays again and again, and yields the positions that they then have."""
        reader = TtyrecReader(3 if self._has_keys else 1, ROWS, COLUMNS, ROWS, COLUMNS)
        file, frames = TtyrecFile(self._path, every_record=True, kind=self._kind), Frames([*self._arrays.values()])
        start = 0
        while (count := file.read(reader, frames, 0)) == frames.count:
            yield range(start, start := start + count)
        if self._has_keys and not reader.is_inside_record:  # a frame comes with a key, and the last screen has none
            reader.feed(_ONE_MORE_KEY, True)
            count = reader.read(frames, count)
        yield range(start, start + count)

    def seek(self, position: int) -> None:
        """Goes to the nearest step that there is."""
        self.position = min(max(position, 0), self.length)
        if self.position < self._held.start:
            self._ahead = self._batches()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DatasetWarning)  # the summary has it
            while self.position not in self._held:
                if (held := next(self._ahead, None)) is None:
                    raise ValueError(f"{self._path} has changed since it was opened")
                self._held = held

    def frame(self) -> tuple[Observation, Symbols]:
        """The frame here, in which the reader has put default symbols in place of line-drawing ones."""
        row = self.position - self._held.start
        return {name: array[row] for name, array in self._arrays.items()}, DEFAULT

    def details(self) -> Details:
        return Details([], key_name(self.keys[self.position]) if self.position < len(self.keys) else None, [])

    def ending(self) -> str:
        return "the rest is damaged" if self._damage else ""

    def summary(self) -> str:
        return f"Step {self.position:,} of {self.length:,}{self._damage}"
