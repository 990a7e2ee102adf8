"""Recordings in NLE's formats: a ttyrec for a game, and a line in an xlogfile for how it ended."""

from __future__ import annotations

import contextlib
import functools
import itertools
import multiprocessing.util
import os
import struct
import tempfile
import time
import weakref
from pathlib import Path
from typing import Any, NamedTuple

from nlewrap._core.ttyrecs.bzip2 import StreamEnd
from nlewrap._native import check, ffi, lib
from nlewrap._util.calls import Claim, finish_if_interrupted, one_thread_per_claim
from nlewrap._util.checks import integer
from nlewrap._util.files import StrPath
from nlewrap._util.pickling import builders, reduced
from nlewrap.observations import Observation

_STEPS_BETWEEN_WRITES = 512
_BRIGHT, _INVERSE = 8, 16
PAINTING = b"\x1b[H\x1b[2J"  # begins the output of a game that was under way


class Files(NamedTuple):
    """Where one game goes. Each file is added to, and never overwritten."""

    ttyrec: Path | None
    xlogfile: Path | None
    quits: bool = False  # whether a game that is cut short is recorded as quitting
    number: int = 0  # in its series

    def create(self) -> None:
        """Fails before the game begins if a file can't be written."""
        if self.ttyrec and self.xlogfile and not {*self.ttyrec.name}.isdisjoint("\t\n\r"):
            raise ValueError(f"an xlogfile can't name the ttyrec {self.ttyrec.name!r}, which has a tab or a line break")
        for path in (self.ttyrec, self.xlogfile):
            if path is not None:
                _append(path, b"")


def _append(path: Path, data: bytes) -> None:
    # No file stays open, so many envs use no descriptors, and a fork has no buffer to write twice.
    with open(path, "ab") as file:
        file.write(data)


class Series:
    """Names the files of an env's episodes as NLE does, with a stem that no other env in the folder has."""

    def __init__(self, savedir: StrPath | None, every: int) -> None:
        self.every = integer("save_ttyrec_every", every, 1)
        self.folder = Path(savedir or "nle_data").absolute()
        self.folder.mkdir(parents=True, exist_ok=True)
        if not savedir:  # the name that NLE's `NLE.__init__` gives it, which users' scripts look for
            self.folder = Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S_"), dir=self.folder))
        self._process: int | None = None
        self._stem = ""
        self._next_number = 0

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced("ttyrec series", savedir=str(self.folder), every=self.every)

    def _claim_stem(self) -> None:
        """Takes a stem that is free, by creating its xlogfile."""
        self.folder.mkdir(parents=True, exist_ok=True)
        taken = {".".join(name.split(".")[:2]) for name in os.listdir(self.folder)}
        for attempt in itertools.count(1):
            stem = f"nle.{os.getpid()}" + (f"-{attempt}" if attempt > 1 else "")
            if stem not in taken:
                try:
                    (self.folder / f"{stem}.xlogfile").touch(exist_ok=False)
                except FileExistsError:
                    continue
                self._stem, self._next_number, self._process = stem, 0, os.getpid()
                return

    def next_files(self) -> Files:
        """The next episode's files. They stay the same until `advance_past` is called."""
        if self._process != os.getpid():
            self._claim_stem()
        number = self._next_number
        ttyrec = None if number % self.every else self.folder / f"{self._stem}.{number}.ttyrec3.bz2"
        return Files(ttyrec, self.folder / f"{self._stem}.xlogfile", quits=True, number=number)

    def advance_past(self, files: Files) -> None:
        self._next_number = files.number + 1


builders["ttyrec series"] = Series


class Recording:
    """Moves what native code records of one game to its files, which are whole after each write.

    If a write fails or is interrupted, its records go with the next one.
    """

    def __init__(self, files: Files) -> None:
        self._files = files
        self._end: StreamEnd | None = None
        self._file_size: int | None = None  # as the latest write left it, if that was finished
        self._unwritten: list[Any] = []  # native pieces
        self._painting = b""
        self.process = os.getpid()  # the files stay with the process that forked
        self._steps = 0
        self._finished = False
        _stop_when_process_returns(self.process)

    @property
    def quits(self) -> bool:
        return self._files.quits and self._steps > 0

    def paint(self, screen: Observation) -> None:
        """Begins with what is on the terminal, for a game that is under way."""
        output = bytearray(PAINTING)
        for row, cells in enumerate(zip(screen["tty_chars"].tolist(), screen["tty_colors"].tolist(), strict=True), 1):
            for column, (char, color) in enumerate(zip(*cells, strict=True), 1):
                if (char, color) != (ord(" "), 0):
                    style = b"0;%d%s%s" % (30 + color % 8, b";1" * bool(color & _BRIGHT), b";7" * (color >= _INVERSE))
                    output += b"\x1b[%d;%dH\x1b[%sm%c" % (row, column, style, char)
        output += b"\x1b[0m\x1b[%d;%dH" % tuple(place + 1 for place in screen["tty_cursor"].tolist())
        self._painting = struct.pack("<IIIB", *divmod(time.time_ns() // 1000, 10**6), len(output), 0) + output

    def count_step(self, handle: Any, count: int = 1) -> None:
        self._steps += count
        if self._steps % _STEPS_BETWEEN_WRITES < count:
            self._unwritten.append(new_piece())
            check(lib.nw_env_take_ttyrec(handle, self._unwritten[-1]))
            self._write()

    def finish(self, piece: Any) -> None:
        """Writes the last piece, and the game's line in the xlogfile. Once that is done, a call does nothing."""
        if self._finished or self.process != os.getpid():
            return
        if piece not in self._unwritten:
            self._unwritten.append(piece)
        self._write(last=True)
        ttyrec, xlogfile = self._files.ttyrec, self._files.xlogfile
        self._finished = True
        if piece.xlog_line and xlogfile is not None:
            # nle.dataset stops at a byte that is not ASCII, which a pet's or a fruit's name can have.
            line = ffi.string(piece.xlog_line).decode("latin-1").rstrip("\n").encode("ascii", "replace")
            _append(xlogfile, line + (b"" if ttyrec is None else b"\tttyrecname=" + os.fsencode(ttyrec.name)) + b"\n")

    def _write(self, last: bool = False) -> None:
        """Writes what is waiting. The last write leaves it waiting, so that a repeat writes the same again."""
        path, pieces = self._files.ttyrec, self._unwritten
        if path is None or self.process != os.getpid():
            return pieces.clear()
        size = path.stat().st_size
        if self._end is None or self._file_size not in (None, size):  # never write over another game's stream
            self._end = StreamEnd(size)
        self._file_size = None
        records = b"".join(ffi.buffer(piece.records, piece.size) for piece in pieces)
        end = self._end.extend(path, self._painting + records)
        self._file_size = path.stat().st_size
        if not last:
            self._end, self._painting, self._unwritten = end, b"", []
        if any(piece.overflowed for piece in pieces):
            raise MemoryError(f"there was no memory to record the rest of this game in {path}")


def new_piece() -> Any:
    return ffi.gc(ffi.new("nw_ttyrec_piece *"), lib.nw_ttyrec_piece_free)


class Recorder:
    """Holds a game's recording apart from its `Core`, so that a finalizer can still end it."""

    def __init__(self, handle: Any, claim: Claim) -> None:
        self._handle, self.claim = handle, claim
        self.recording: Recording | None = None
        _recorders.add(self)

    def count_steps(self, count: int) -> None:
        """Counts steps that native code took in one call."""
        if self.recording is not None:
            self.recording.count_step(self._handle, count)

    @one_thread_per_claim
    def stop(self) -> None:
        recording, piece = self.recording, new_piece()

        def end() -> None:
            self.recording = None
            if recording is not None:
                check(lib.nw_env_stop_ttyrec(self._handle, recording.quits, piece))  # a repeat leaves the piece alone
                recording.finish(piece)

        finish_if_interrupted(end)

    def close(self) -> None:
        try:
            self.stop()
        finally:
            self._handle = None


_recorders: weakref.WeakSet[Recorder] = weakref.WeakSet()


@functools.cache
def _stop_when_process_returns(process: int) -> None:
    """Ends this process's recordings when it does. A worker of `multiprocessing` runs no other kind of finalizer."""

    def stop_all() -> None:
        with contextlib.ExitStack() as stops:  # so that one that fails holds up no other
            for recorder in list(_recorders):
                if recorder.recording is not None and recorder.recording.process == process:
                    stops.callback(recorder.stop)

    multiprocessing.util.Finalize(None, stop_all, exitpriority=0)
