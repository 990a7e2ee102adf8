"""Recordings in NLE's formats: a ttyrec for a game, and a line in an xlogfile for how it ended."""

from __future__ import annotations

import bz2
import itertools
import os
import struct
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

from nlewrap._native import check, ffi, lib
from nlewrap._util.checks import integer
from nlewrap._util.files import StrPath
from nlewrap._util.pickling import builders, reduced
from nlewrap.observations import Observation

_STEPS_BETWEEN_WRITES = 512
_BRIGHT, _INVERSE = 8, 16


class Files(NamedTuple):
    """Where one game goes. Each file is added to, and never overwritten."""

    ttyrec: Path | None
    xlogfile: Path | None
    quits: bool = False  # whether a game that is cut short is recorded as quitting
    number: int = 0  # in its series

    def create(self) -> None:
        """Fails before the game begins if a file can't be written."""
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
    """Moves what native code records of one game to its files."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._compressor = None if files.ttyrec is None else bz2.BZ2Compressor()
        self._process = os.getpid()
        self._steps = 0
        self._finished = False

    @property
    def quits(self) -> bool:
        return self._files.quits and self._steps > 0

    def paint(self, screen: Observation) -> None:
        """Begins with what is on the terminal, for a game that is under way."""
        output = bytearray(b"\x1b[H\x1b[2J")
        for row, cells in enumerate(zip(screen["tty_chars"].tolist(), screen["tty_colors"].tolist(), strict=True), 1):
            for column, (char, color) in enumerate(zip(*cells, strict=True), 1):
                if (char, color) != (ord(" "), 0):
                    style = b"0;%d%s%s" % (30 + color % 8, b";1" * bool(color & _BRIGHT), b";7" * (color >= _INVERSE))
                    output += b"\x1b[%d;%dH\x1b[%sm%c" % (row, column, style, char)
        output += b"\x1b[0m\x1b[%d;%dH" % tuple(place + 1 for place in screen["tty_cursor"].tolist())
        self._write(struct.pack("<IIIB", *divmod(time.time_ns() // 1000, 10**6), len(output), 0) + output)

    def count_step(self, handle: Any, count: int = 1) -> None:
        self._steps += count
        if self._steps % _STEPS_BETWEEN_WRITES < count:
            piece = new_piece()
            check(lib.nw_env_take_ttyrec(handle, piece))
            self._save(piece, last=False)

    def finish(self, piece: Any) -> None:
        """Writes the last piece. A second call does nothing."""
        if not self._finished:
            self._finished = True
            self._save(piece, last=True)

    def _save(self, piece: Any, last: bool) -> None:
        if self._process != os.getpid():  # the files stay with the process that forked
            return
        self._write(ffi.buffer(piece.records, piece.size)[:], last)
        ttyrec, xlogfile = self._files.ttyrec, self._files.xlogfile
        if piece.xlog_line and xlogfile is not None:
            # nle.dataset stops at a byte that is not ASCII, which a pet's or a fruit's name can have.
            line = ffi.string(piece.xlog_line).decode("latin-1").rstrip("\n")
            name = "" if ttyrec is None else f"\tttyrecname={ttyrec.name}"
            _append(xlogfile, f"{line}{name}\n".encode("ascii", "replace"))
        if piece.overflowed:
            raise MemoryError(f"there was no memory to record the rest of this game in {ttyrec}")

    def _write(self, records: bytes, last: bool = False) -> None:
        compressor, self._compressor = self._compressor, None  # after a failed write, the rest could not be read
        if compressor is not None and self._files.ttyrec is not None:
            if compressed := compressor.compress(records) + (compressor.flush() if last else b""):
                _append(self._files.ttyrec, compressed)
            self._compressor = None if last else compressor


def new_piece() -> Any:
    return ffi.gc(ffi.new("nw_ttyrec_piece *"), lib.nw_ttyrec_piece_free)


class Recorder:
    """Holds a game's recording apart from its `Core`, so that a finalizer can still end it."""

    def __init__(self, handle: Any) -> None:
        self._handle = handle
        self.recording: Recording | None = None

    def count_steps(self, count: int) -> None:
        """Counts steps that native code took in one call."""
        if self.recording is not None:
            self.recording.count_step(self._handle, count)

    def stop(self) -> None:
        recording, self.recording = self.recording, None
        if recording is not None:
            piece = new_piece()
            check(lib.nw_env_stop_ttyrec(self._handle, recording.quits, piece))
            recording.finish(piece)

    def close(self) -> None:
        try:
            self.stop()
        finally:
            self._handle = None
