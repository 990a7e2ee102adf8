"""Reading one ttyrec file, a bzip2 block at a time."""

from __future__ import annotations

import bz2
import os
import stat
import weakref
from concurrent.futures import Executor, Future
from typing import NamedTuple

from nlewrap._core.ttyrecs.reader import Frames, TtyrecReader
from nlewrap._core.ttyrecs.writer import PAINTING
from nlewrap._util.calls import warn_from_outside
from nlewrap._util.pickling import stored_as

_MAGIC = b"BZh"
_CHUNK = 1 << 14
_MAX_PIECE = 1 << 22  # a block has 900 kB, unless it has long runs of one byte
# NLE stops as soon as it sees the stream's end, and so loses the last record. It reads 5,000 bytes at a time, and sees
# the end too late to lose the record if the 10 bytes that mark it are split between two reads.
_NLE_CHUNK, _END_MARK = 5000, 10
_HEADER_SIZE = 13  # of a record, from version 2 on


@stored_as("nlewrap.dataset")
class DatasetWarning(UserWarning):
    """Part of a data set is damaged or missing, and has been left out."""


class Piece(NamedTuple):
    """Some of a file's bytes. The last piece has none."""

    data: bytes
    is_last: bool = False
    nle_keeps_last_record: bool = False
    problem: str | None = None


def _begins_game(records: bytes) -> bool:
    """Whether the first output is NetHack's banner, or the screen of a game that was under way."""
    output = records[_HEADER_SIZE : _HEADER_SIZE + 40]
    return b"NetHack, Copyright" in output or output.startswith(PAINTING)


class Decompressor:
    """The pieces of a file's first game.

    A game can have several bzip2 streams, as pbzip2 makes them. But NLE adds later episodes to a file as further
    streams, so one that begins a game is the end.

    bzip2 checks a block only after it has given out all of it. So a piece has whole blocks, and damage never reaches
    a frame.
    """

    def __init__(self, path: str) -> None:
        self._file = os.open(path, os.O_RDONLY | os.O_NONBLOCK)  # opening a pipe could wait for ever
        weakref.finalize(self, os.close, self._file)
        if not stat.S_ISREG(os.fstat(self._file).st_mode):
            raise OSError(f"{path} is not a regular file")
        self._stream, self._has_more = bz2.BZ2Decompressor(), False
        self._offset = 0  # in the file
        self._earlier_size = 0  # of the streams before this one, until it has given data

    def _decompress(self, chunk: bytes) -> bytes:
        data = self._stream.decompress(chunk, _MAX_PIECE)
        # A call returns once it has used its input, even in the middle of giving out a block.
        while data and len(data) < _MAX_PIECE and not self._stream.eof:
            if not (more := self._stream.decompress(b"", _MAX_PIECE - len(data))):
                break
            data += more
        self._has_more = len(data) == _MAX_PIECE
        return data

    def next_piece(self) -> Piece:
        while True:
            if self._stream.eof:
                self._earlier_size = self._offset = self._offset - len(self._stream.unused_data)
                self._stream, self._has_more = bz2.BZ2Decompressor(), False
                if (following := os.pread(self._file, len(_MAGIC), self._offset)) != _MAGIC:
                    return self._last_piece("it goes on with data that is not bzip2's" if following else None)
            chunk = b""
            if not self._has_more:
                if not (chunk := os.pread(self._file, _CHUNK, self._offset)):
                    return self._last_piece("it is cut short" if self._offset else "it is empty")
                self._offset += len(chunk)
            try:
                data = self._decompress(chunk)
            except OSError:
                has_header = os.pread(self._file, len(_MAGIC), 0) == _MAGIC
                return self._last_piece("its data is corrupt" if has_header else "it is not bzip2 data")
            if self._earlier_size and _begins_game(data):
                return self._last_piece("it goes on with another game")
            if data:
                self._earlier_size = 0
                return Piece(data)

    def _last_piece(self, problem: str | None) -> Piece:
        saw_end = self._earlier_size and not 0 < self._earlier_size % _NLE_CHUNK < _END_MARK
        return Piece(b"", True, not saw_end, problem)


class TtyrecFile:
    """An open ttyrec, which feeds a reader. A pool decompresses its next piece while the one before is drawn.

    `every_record` keeps the last record, which NLE nearly always loses. `kind` reads another kind of file.
    """

    def __init__(
        self,
        path: str,
        pool: Executor | None = None,
        every_record: bool = False,
        kind: type[Decompressor] = Decompressor,
    ) -> None:
        self.path, self._pool, self._every_record = path, pool, every_record
        self._decompressor: Decompressor | None = kind(path)
        self._ahead: Future[Piece] | None = None
        self._problem: str | None = None
        self._has_begun = self._has_ended = False
        self._work_ahead()

    def _work_ahead(self) -> None:
        if self._pool is not None and self._decompressor is not None:
            self._ahead = self._pool.submit(self._decompressor.next_piece)

    def read(self, reader: TtyrecReader, frames: Frames, first: int) -> int:
        """Writes frames from `first` on, and returns the index after them. If there is room left, the file ended."""
        if not self._has_begun:
            reader.restart()
            self._has_begun = True
        while not self._has_ended and (first := reader.read(frames, first)) < frames.count:
            if self._decompressor is None or reader.damage:
                self._end(reader)
            else:
                self._feed(reader, self._decompressor)
        return first

    def _feed(self, reader: TtyrecReader, decompressor: Decompressor) -> None:
        # Work that has not begun is done here, so that a pool that is busy, even with our caller, can't hold us up.
        piece = decompressor.next_piece() if self._ahead is None or self._ahead.cancel() else self._ahead.result()
        reader.feed(piece.data, piece.is_last and (piece.nle_keeps_last_record or self._every_record))
        if piece.is_last:
            self._decompressor, self._problem = None, piece.problem
        self._work_ahead()

    def _end(self, reader: TtyrecReader) -> None:
        self._has_ended, self._decompressor = True, None
        problem = reader.damage or self._problem or (reader.is_inside_record and "its last record is cut short")
        if problem:
            warn_from_outside(f"{self.path} has only been read in part: {problem}", DatasetWarning)
