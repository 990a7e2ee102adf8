"""NLE's class for reading ttyrec files one by one."""

from __future__ import annotations

import operator
import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlewrap._core.ttyrecs.reader import MAX_SIDE, Frames, TtyrecReader, frame_layout
from nlewrap._util.calls import Claim, exclusive
from nlewrap._util.checks import integer
from nlewrap._util.files import StrPath
from nlewrap._util.pickling import stored_as
from nlewrap.dataset._ttyrec_file import TtyrecFile
from nlewrap.errors import CallOrderError

_one_call_at_a_time = exclusive(operator.attrgetter("_claim"), object)
_ARRAY_NAMES = ("chars", "colors", "cursors", "timestamps", "inputs", "scores")


@stored_as("nlewrap.dataset")
class Converter:
    """Draws a ttyrec on a terminal, and copies out a frame for each key, or in version 1 for each record.

    Args:
        rows: The height of a frame.
        cols: Its width.
        ttyrec_version: 1, 2 or 3, as the file's name says.
        term_rows: The terminal's height, at most 1,000. A frame is its top left. 0 means `rows`.
        term_cols: The same for the width.

    Attributes:
        filename: As `load_ttyrec` was last given it. So are `gameid` and `part`.
    """

    def __init__(self, rows: int, cols: int, ttyrec_version: int, term_rows: int = 0, term_cols: int = 0) -> None:
        sizes = integer("rows", rows, 1, MAX_SIDE), integer("cols", cols, 1, MAX_SIDE)
        self.rows, self.cols = sizes
        self.term_rows = integer("term_rows", term_rows or rows, max(self.rows, 2), MAX_SIDE)
        self.term_cols = integer("term_cols", term_cols or cols, max(self.cols, 2), MAX_SIDE)
        self.ttyrec_version = integer("ttyrec_version", ttyrec_version, 1, 3)
        self.filename, self.gameid, self.part = "", 0, 0
        self._layout = dict(zip(_ARRAY_NAMES, frame_layout(*sizes).values(), strict=True))
        self._reader = TtyrecReader(self.ttyrec_version, *sizes, self.term_rows, self.term_cols)
        self._file: TtyrecFile | None = None
        self._claim = Claim()

    @_one_call_at_a_time
    def load_ttyrec(self, filename: StrPath, gameid: int = 0, part: int = 0) -> None:
        """Begins a file, on a blank terminal. `gameid` and `part` are only kept for the caller.

        Raises:
            OSError: If the file can't be opened. The one before stays loaded.
        """
        name = os.fsdecode(filename)
        vars(self).update(_file=TtyrecFile(name), filename=name, gameid=gameid, part=part)

    def is_loaded(self) -> bool:
        """Whether there is a file for `convert`."""
        return self._file is not None

    @_one_call_at_a_time
    def convert(
        self,
        chars: NDArray[np.uint8],
        colors: NDArray[np.int8],
        cursors: NDArray[np.int16],
        timestamps: NDArray[np.int64],
        inputs: NDArray[np.uint8],
        scores: NDArray[np.int32],
    ) -> int:
        """Writes the file's next frames to arrays of one length. Damage ends a file, with a `DatasetWarning`.

        Returns:
            How many frames are left unwritten, which is 0 until the file ends.

        Raises:
            ValueError: For an array of the wrong kind.
            CallOrderError: If no file is loaded. A call that is interrupted unloads its file.
        """
        arrays = (chars, colors, cursors, timestamps, inputs, scores)
        length = np.shape(chars)[:1]
        for array, (name, (dtype, shape)) in zip(arrays, self._layout.items(), strict=True):
            if problem := _problem_with(array, dtype, (*(length or (0,)), *shape)):
                raise ValueError(f"{name}: {problem}")
        frames, file, self._file = Frames(arrays), self._file, None
        if file is None:
            raise CallOrderError("no ttyrec is loaded: call load_ttyrec() first")
        written = file.read(self._reader, frames, 0)
        self._file = file
        return frames.count - written


def _problem_with(array: Any, dtype: type[np.generic], shape: tuple[int, ...]) -> str | None:
    """What is wrong with an array, in NLE's words, which programs and NLE's own tests look for."""
    if not isinstance(array, np.ndarray):
        return f"Numpy array required, not {type(array).__name__}"
    if array.dtype != dtype:
        return f"Buffer dtype mismatch (expected {np.dtype(dtype)}, got {array.dtype})"
    if array.ndim != len(shape):
        return f"Array has wrong number of dimensions (expected {len(shape)}, got {array.ndim})"
    if array.shape != shape:
        expected, got = (" ".join(map(str, sizes)) for sizes in (shape, array.shape))
        return f"Array has wrong shape (expected [ {expected} ], got [ {got} ])"
    flags = array.flags
    if not (flags.c_contiguous and flags.aligned and flags.writeable):
        return "Array isn't C contiguous, aligned and writeable"
    return None
