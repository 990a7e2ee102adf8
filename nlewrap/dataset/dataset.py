"""Batches of frames from the ttyrecs in a database.

They are those of NLE's `nle.dataset.dataset`, so the order of games in rows, the shuffle and the padding are NLE's.
"""

from __future__ import annotations

import contextlib
import functools
import itertools
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nlewrap._core.ttyrecs.reader import MAX_SIDE, Frames, TtyrecReader, frame_layout
from nlewrap._util.checks import integer
from nlewrap._util.files import StrPath
from nlewrap.dataset import db
from nlewrap.dataset._converter import Converter
from nlewrap.dataset._sql import sql_values
from nlewrap.dataset._ttyrec_file import TtyrecFile

__all__ = ["TtyrecDataset", "convert_frames"]

Batch = dict[str, NDArray[Any]]

# In NLE's order, which programs unpack. Version 2 adds the first of the last two, and version 3 both.
_KEYS = ("tty_chars", "tty_colors", "tty_cursor", "timestamps", "done", "gameids", "keypresses", "scores")
_KEYS_OF_VERSION_1 = 6


class TtyrecDataset:
    """Iterates over dicts of `[batch_size, seq_length, ...]` arrays, which are used again for each batch.

    Row `i` plays the games `i`, `i + batch_size` and so on, back to back, and is then zeros in every key. "done" is 1
    on the first frame of each game but a row's first. A damaged file gives its good frames and a `DatasetWarning`.

    Args:
        dataset_name: As it was added to the database.
        batch_size: The number of rows. There must be as many games.
        seq_length: The number of frames in a row.
        rows: The terminal's height, at most 1,000.
        cols: Its width.
        dbfilename: The database.
        threadpool: A `ThreadPoolExecutor`, to decompress on.
        gameids: The games to play, in this order. By default, all.
        shuffle: Shuffles them for each iteration, with NumPy's global generator.
        loop_forever: Begins a row's games again when they run out.
        subselect_sql: A query that gives the ids of the games to keep.
        subselect_sql_args: Its parameters: a sequence for `?`, or a mapping for `:name`.

    Raises:
        ValueError: If the database has no such data set.
    """

    def __init__(
        self,
        dataset_name: str,
        batch_size: int = 128,
        seq_length: int = 32,
        rows: int = 24,
        cols: int = 80,
        dbfilename: StrPath = db.DB,
        threadpool: Executor | None = None,
        gameids: Iterable[int] | None = None,
        shuffle: bool = True,
        loop_forever: bool = False,
        subselect_sql: str | None = None,
        subselect_sql_args: Sequence[Any] | Mapping[str, Any] | None = None,
    ) -> None:
        self.batch_size, self.seq_length = integer("batch_size", batch_size, 1), integer("seq_length", seq_length, 1)
        self.rows, self.cols = integer("rows", rows, 2, MAX_SIDE), integer("cols", cols, 2, MAX_SIDE)
        self.dbfilename, self.subselect_sql = dbfilename, subselect_sql
        self.shuffle, self.loop_forever = shuffle, loop_forever
        if threadpool is not None and not hasattr(threadpool, "submit"):
            raise TypeError(f"threadpool must be a ThreadPoolExecutor, not {type(threadpool).__name__}")
        self._sql_args = sql_values(() if subselect_sql_args is None else subselect_sql_args)
        if self._sql_args and not subselect_sql:
            raise ValueError("subselect_sql_args needs subselect_sql")
        self._threadpool = threadpool

        # Programs written for NLE read and replace the private names below.
        self._games: dict[int, list[tuple[int, str]]] = {}
        with db.db(filename=dbfilename) as conn:
            self._rootpath = db.get_root(dataset_name, conn)
            self._ttyrec_version = db.get_ttyrec_version(dataset_name, conn)
            (name,) = conn.execute("SELECT quote(?)", (dataset_name,)).fetchone()  # so all parameters are the user's
            self._chosen = f"gameid IN (SELECT gameid FROM datasets WHERE dataset_name = {name})"
            self._chosen += f" AND gameid IN ({subselect_sql}\n)" if subselect_sql else ""
            query = f"SELECT gameid, part, path FROM ttyrecs WHERE {self._chosen} ORDER BY gameid, part, path"
            for gameid, part, path in conn.execute(query, self._sql_args):
                self._games.setdefault(gameid, []).append((part, path))
        self._gameids = list(self._games if gameids is None else gameids)

    # ---- What the database says

    def get_paths(self, gameid: int) -> list[str]:
        """The game's files in order, relative to the data set's root."""
        return [path for _, path in self._games.get(gameid, ())]

    @functools.cached_property
    def _table(self) -> _Table:
        with db.db(filename=self.dbfilename) as conn:
            conn.row_factory = sqlite3.Row
            games = conn.execute(f"SELECT * FROM games WHERE {self._chosen}", self._sql_args)
            return _Table([column[0] for column in games.description], {game["gameid"]: game for game in games})

    def populate_metadata(self) -> None:
        """Reads the games' rows now, and not when they are first needed."""
        vars(self).pop("_table", None)
        self.get_meta_columns()

    def get_meta(self, gameid: int) -> sqlite3.Row | None:
        """The game's row in the table "games", or None if it is not in this data set."""
        return self._table.rows.get(gameid)

    def get_meta_columns(self) -> list[str]:
        """The names in the rows that `get_meta` returns."""
        return self._table.columns

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_table"}  # rows don't pickle

    # ---- Frames

    def __iter__(self) -> Iterator[Batch]:
        gameids = list(self._gameids)
        if self.shuffle:
            np.random.shuffle(gameids)
        return self._batches(gameids, self.batch_size, self.seq_length, self.loop_forever)

    def get_ttyrecs(self, gameids: Iterable[int], chunk_size: int | None = None) -> list[Batch]:
        """Whole games, one to a row, as batches in new arrays. `chunk_size` is by default `seq_length`."""
        gameids, length = list(gameids), integer("chunk_size", chunk_size or self.seq_length, 1)
        batches = self._batches(gameids, len(gameids), length, loop_forever=False) if gameids else iter(())
        return [{key: array.copy() for key, array in batch.items()} for batch in batches]

    def get_ttyrec(self, gameid: int, chunk_size: int | None = None) -> list[Batch]:
        """The same for one game."""
        return self.get_ttyrecs([gameid], chunk_size)

    def _parts(self, gameid: int) -> list[_Part]:
        if not (paths := self.get_paths(gameid)):
            raise ValueError(f"there is no game {gameid} among this data set's ttyrecs")
        return [_Part(gameid, number == 0, os.path.join(self._rootpath, path)) for number, path in enumerate(paths)]

    def _batches(self, gameids: list[int], count: int, length: int, loop_forever: bool) -> Iterator[Batch]:
        if len(gameids) < count:  # the type of error that NLE raises
            raise AssertionError(f"Not enough ttyrecs to fill a batch: {len(gameids)} games for {count} rows")
        version = integer("the data set's ttyrec version", self._ttyrec_version, 1, 3)
        layout = frame_layout(self.rows, self.cols)
        layout_of_batch = layout | {"done": (np.uint8, ()), "gameids": (np.int32, ())}
        arrays = {key: np.zeros((count, length, *shape), dtype) for key, (dtype, shape) in layout_of_batch.items()}
        rows = [
            _Row(
                [part for gameid in gameids[number::count] for part in self._parts(gameid)],
                loop_forever,
                self._threadpool,
                TtyrecReader(version, self.rows, self.cols, self.rows, self.cols),
                {key: array[number] for key, array in arrays.items()},
                Frames([arrays[key][number] for key in layout]),
            )
            for number in range(count)
        ]
        goes_on = True
        while goes_on:
            arrays["done"].fill(0)
            arrays["gameids"].T[:] = [row.gameid for row in rows]
            goes_on = any([row.fill() for row in rows])  # noqa: C419
            yield {key: arrays[key] for key in _KEYS[: _KEYS_OF_VERSION_1 + version - 1]}


def convert_frames(
    converter: Converter,
    chars: NDArray[np.uint8],
    colors: NDArray[np.int8],
    curs: NDArray[np.int16],
    timestamps: NDArray[np.int64],
    actions: NDArray[np.uint8],
    scores: NDArray[np.int32],
    resets: NDArray[np.uint8],
    gameids: NDArray[np.int32],
    load_fn: Callable[[Converter], object],
) -> None:
    """Fills one row of a batch, for a loader of your own. `resets` is the batch's "done".

    Whenever the converter's file ends, `load_fn(converter)` loads the next. If it returns false, the rest is zeros.
    """
    frames, start = (chars, colors, curs, timestamps, actions, scores), 0
    resets.fill(0)
    while True:
        gameids[start:] = converter.gameid
        start = len(chars) - converter.convert(*(array[start:] for array in frames))  # type: ignore[arg-type]
        if start == len(chars) or not load_fn(converter):
            break
        resets[start] |= converter.part == 0
    for array in (*frames, resets, gameids):
        array[start:] = 0


class _Table(NamedTuple):
    """What the table "games" says of the chosen games."""

    columns: list[str]
    rows: dict[int, sqlite3.Row]


class _Part(NamedTuple):
    gameid: int
    begins_game: bool
    path: str


class _Row:
    """Plays files one after another into one row of each batch."""

    def __init__(
        self,
        parts: list[_Part],
        loop_forever: bool,
        pool: Executor | None,
        reader: TtyrecReader,
        arrays: Mapping[str, NDArray[Any]],
        frames: Frames,
    ) -> None:
        self._parts = itertools.cycle(parts) if loop_forever else iter(parts)
        self._part_count, self._pool, self._reader = len(parts), pool, reader
        self._arrays, self._frames = arrays, frames
        self._next: tuple[_Part, TtyrecFile | None] | None = None
        self._file: TtyrecFile | None = None
        self.gameid = 0
        self._look_ahead()
        self._open_next()

    def _look_ahead(self) -> None:
        """Finds the next file, on which a pool can then start. An error in opening it waits for its turn."""
        part, file = next(self._parts, None), None
        if part is not None and self._pool is not None:
            with contextlib.suppress(OSError):
                file = TtyrecFile(part.path, self._pool)
        self._next = None if part is None else (part, file)

    def _open_next(self) -> _Part | None:
        if self._next is None:
            self._file = None
            return None
        part, file = self._next
        self._file, self.gameid = file or TtyrecFile(part.path, self._pool), part.gameid
        self._look_ahead()
        return part

    def fill(self) -> bool:
        """Writes the next frames, once "gameids" and "done" are preset. Returns false if they end in padding."""
        written, arrays, files_without_frames = 0, self._arrays, 0
        while self._file is not None:
            before, written = written, self._file.read(self._reader, self._frames, written)
            if written == self._frames.count:
                return True
            files_without_frames = 0 if written > before else files_without_frames + 1
            if files_without_frames > self._part_count:
                raise ValueError(f"can't loop for ever over files with no frames, such as {self._file.path}")
            if (part := self._open_next()) is not None:
                arrays["gameids"][written:] = part.gameid
                arrays["done"][written] |= part.begins_game
        for array in arrays.values():
            array[written:] = 0
        return False
