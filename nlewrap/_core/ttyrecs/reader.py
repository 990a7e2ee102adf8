"""The native reader, which turns a ttyrec's decompressed bytes into frames."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlewrap._native import ffi, lib

MAX_SIDE: int = lib.NW_MAX_SCREEN_SIDE
_DAMAGE = {
    lib.NW_BAD_RECORD_SIZE: "a record has an impossible length",
    lib.NW_BAD_CHANNEL: "a record has an unknown channel, so the file may be of another ttyrec version",
}


def frame_layout(rows: int, cols: int) -> dict[str, tuple[type[np.generic], tuple[int, ...]]]:
    """The dtype and the shape of each part of a frame, in the order of `nw_ttyrec_frames`."""
    return {
        "tty_chars": (np.uint8, (rows, cols)),
        "tty_colors": (np.int8, (rows, cols)),
        "tty_cursor": (np.int16, (2,)),
        "timestamps": (np.int64, ()),
        "keypresses": (np.uint8, ()),
        "scores": (np.int32, ()),
    }


class Frames:
    """Where a reader writes: contiguous arrays of one length, as `frame_layout` has them."""

    def __init__(self, arrays: Sequence[NDArray[Any]]) -> None:
        self.count = len(arrays[0])
        self._buffers = [ffi.from_buffer(array) for array in arrays]
        self.native = ffi.new("nw_ttyrec_frames *", [self.count, *(ffi.cast("void *", one) for one in self._buffers)])


class TtyrecReader:
    """Draws records on a terminal, for one thread at a time. The caller has checked the sizes."""

    def __init__(self, version: int, rows: int, cols: int, terminal_rows: int, terminal_cols: int) -> None:
        made = lib.nw_ttyrec_reader_new([[version, terminal_rows, terminal_cols, rows, cols]])
        if not made:
            raise MemoryError("there is no memory for a terminal")
        self._handle = ffi.gc(made, lib.nw_ttyrec_reader_free)
        self._bytes: object = None

    def restart(self) -> None:
        lib.nw_ttyrec_reader_restart(self._handle)

    def feed(self, data: bytes, last_record_counts: bool = False) -> None:
        held = ffi.from_buffer(data)
        self._bytes = held, self._bytes  # both, so that an interrupt can't free the one in use
        lib.nw_ttyrec_reader_feed(self._handle, held, len(data), last_record_counts)
        self._bytes = held

    def read(self, frames: Frames, first: int) -> int:
        """Writes frames from `first` on, and returns the index after them. If there is room left, bytes ran out."""
        return lib.nw_ttyrec_reader_read(self._handle, frames.native, first)  # type: ignore[no-any-return]

    @property
    def damage(self) -> str | None:
        """Why reading can't go on, if it can't."""
        return _DAMAGE.get(lib.nw_ttyrec_reader_place(self._handle))

    @property
    def is_inside_record(self) -> bool:
        return bool(lib.nw_ttyrec_reader_place(self._handle) == lib.NW_INSIDE_RECORD)
