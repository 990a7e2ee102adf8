"""The SQLite database of games and their ttyrecs, with the tables and the functions of `nle.dataset.db`.

A function that takes `conn` opens `DB`, in the working directory, if it gets none.
"""

from __future__ import annotations

import contextlib
import errno
import logging
import os
import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nlewrap._util.checks import integer
from nlewrap._util.files import StrPath
from nlewrap.dataset._sql import sql_values
from nlewrap.dataset._xlogfile import COLUMNS

DB = "ttyrecs.db"
logger = logging.getLogger("db")  # NLE's, which programs set a level on. Nothing is logged

_GAME_COLUMNS = ", ".join(f"{name} {'INTEGER' if kind is int else 'TEXT'}" for name, kind in COLUMNS.items())
_TABLES = (
    "meta (ctime REAL, mtime REAL)",
    "ttyrecs (path TEXT, part INTEGER, size INTEGER, mtime REAL, gameid INTEGER, PRIMARY KEY (gameid, part, path))",
    f"games (gameid INTEGER PRIMARY KEY, {_GAME_COLUMNS})",
    "datasets (gameid INTEGER, dataset_name TEXT, PRIMARY KEY (dataset_name, gameid))",
    "roots (dataset_name TEXT PRIMARY KEY, root TEXT, ttyrec_version INTEGER)",
)

Connection = sqlite3.Connection


class NoDatabaseError(FileNotFoundError, AssertionError):
    """The database is not there. NLE asserts that it is, so programs catch AssertionError."""


class DatabaseExistsError(FileExistsError, AssertionError):
    """The database is there already. NLE asserts that it is not."""


def _exists_already(filename: StrPath) -> DatabaseExistsError:
    return DatabaseExistsError(errno.EEXIST, "the database exists already", os.fspath(filename))


# ---- Opening


def exists(filename: StrPath = DB) -> bool:
    """Whether the database is there. An empty file is none: `create` may be at work on it, or have been killed."""
    return os.path.exists(filename) and os.path.getsize(filename) > 0


def connect(filename: StrPath = DB, new: bool = False, rw: bool | None = None, **kwargs: Any) -> Connection:
    """Opens the database, only for reading unless it is `new` or `rw`. `kwargs` go to `sqlite3.connect`.

    Raises:
        FileNotFoundError: If it is not there, and not `new`.
        FileExistsError: If it is `new`, and there.
    """
    if new and exists(filename):
        raise _exists_already(filename)
    if not new and not exists(filename):
        raise NoDatabaseError(errno.ENOENT, "there is no database; db.create() makes one", os.fspath(filename))
    uri, mode = Path(filename).absolute().as_uri(), "rwc" if new else "rw" if rw else "ro"
    if mode == "ro":  # a change that was killed must be rolled back, which a read-only connection can't do
        with (
            contextlib.suppress(sqlite3.Error),
            contextlib.closing(sqlite3.connect(f"{uri}?mode=rw", uri=True, timeout=0)) as writer,
        ):
            writer.execute("PRAGMA schema_version")
    connection: Connection = sqlite3.connect(f"{uri}?mode={mode}", uri=True, **kwargs)
    return connection


def db(
    conn: Connection | None = None, filename: StrPath = DB, new: bool = False, rw: bool | None = None, **kwargs: Any
) -> contextlib.AbstractContextManager[Connection]:
    """For `with`: `conn` as it is, or else a connection from `connect` that is closed afterwards."""
    return contextlib.nullcontext(conn) if conn else contextlib.closing(connect(filename, new, rw, **kwargs))


def create(filename: StrPath = DB) -> None:
    """Makes a database with no data sets. Raises FileExistsError if it is there, even if only just."""
    with db(filename=filename, new=True) as conn:
        conn.execute("BEGIN EXCLUSIVE")  # waits for another process that is making it
        if conn.execute("SELECT * FROM sqlite_master").fetchall():
            raise _exists_already(filename)
        for table in _TABLES:
            conn.execute(f"CREATE TABLE {table}")
        conn.execute("INSERT INTO meta VALUES (:now, :now)", {"now": time.time()})
        conn.commit()


def vacuum(conn: Connection | None = None) -> None:
    """Makes the file as small as it can be."""
    with db(conn, rw=True) as connection:
        connection.execute("VACUUM")


# ---- Reading


def _rows(conn: Connection | None, query: str, *parameters: Any) -> Iterator[Any]:
    with db(conn) as connection:
        yield from connection.execute(query, sql_values(parameters))


def _one_row(conn: Connection | None, lack: str, query: str, *parameters: Any) -> Any:
    for row in list(_rows(conn, query, *parameters)):
        return row
    raise ValueError(f"the database has no {lack}")


def _root_row(dataset_name: str, conn: Connection | None) -> Any:
    query = "SELECT root, ttyrec_version FROM roots WHERE dataset_name = ?"
    return _one_row(conn, f"data set named {dataset_name!r}", query, dataset_name)


def ls(conn: Connection | None = None) -> Iterator[tuple[int, str]]:
    """The row id and the path of every ttyrec."""
    return _rows(conn, "SELECT rowid, path FROM ttyrecs ORDER BY 1")


def get_row(rowid: int | str = "1", conn: Connection | None = None) -> Any:
    """A ttyrec's row id, path, part, size, mtime and game id."""
    return _one_row(conn, f"ttyrec in row {rowid}", "SELECT rowid, * FROM ttyrecs WHERE rowid = ?", rowid)


def get_meta(conn: Connection | None = None) -> Any:
    """When the database was made, and when it was last changed."""
    return _one_row(conn, "times", "SELECT ctime, mtime FROM meta")


def get_root(dataset_name: str, conn: Connection | None = None) -> str:
    """The folder that the data set's paths start from."""
    return str(_root_row(dataset_name, conn)[0])


def get_ttyrec_version(dataset_name: str, conn: Connection | None = None) -> int:
    """The version of the data set's files."""
    return int(_root_row(dataset_name, conn)[1])


def get_most_recent_games(n: int = 1, conn: Connection | None = None) -> list[int]:
    """The `n` highest game ids, highest first."""
    return [row[0] for row in _rows(conn, "SELECT gameid FROM games ORDER BY 1 DESC LIMIT ?", n)]


def count_games(dataset_name: str, conn: Connection | None = None) -> int:
    """How many games the data set has."""
    return int(_one_row(conn, "games", "SELECT COUNT(*) FROM datasets WHERE dataset_name = ?", dataset_name)[0])


def get_games(dataset_name: str, conn: Connection | None = None) -> Iterator[tuple[str, int, int, int]]:
    """The player, the id, the start time and the end time of each of the data set's games."""
    query = "SELECT name, gameid, starttime, endtime FROM datasets JOIN games USING (gameid) WHERE dataset_name = ?"
    return _rows(conn, f"{query} ORDER BY gameid", dataset_name)


# ---- Changing. `commit=False` leaves the change in the transaction of `conn`.


@contextlib.contextmanager
def _changing(conn: Connection | None, commit: bool) -> Iterator[Connection]:
    if not conn and not commit:
        raise ValueError("commit=False needs conn, or the change would be lost")
    with db(conn, rw=True) as connection:
        yield connection
        connection.execute("UPDATE meta SET mtime = ?", (time.time(),))
        if commit:
            connection.commit()


def set_root(dataset_name: str, root: StrPath, conn: Connection | None = None) -> None:
    """Says where the data set's folder has moved to."""
    with _changing(conn, commit=True) as connection:
        _root_row(dataset_name, connection)
        connection.execute("UPDATE roots SET root = ? WHERE dataset_name = ?", (os.path.abspath(root), dataset_name))


def create_dataset(
    dataset_name: str, root: StrPath, ttyrec_version: int = 0, conn: Connection | None = None, commit: bool = True
) -> None:
    """Adds a data set with no games. Raises sqlite3.IntegrityError if the name is taken."""
    with _changing(conn, commit) as connection:
        try:
            row = dataset_name, os.fspath(root), integer("ttyrec_version", ttyrec_version, 0)
            connection.execute("INSERT INTO roots VALUES (?, ?, ?)", row)
        except sqlite3.IntegrityError:
            raise sqlite3.IntegrityError(f"the database already has a data set named {dataset_name!r}") from None


def delete_dataset(dataset_name: str, conn: Connection | None = None, commit: bool = True) -> None:
    """Removes the data set. Its games stay in the database, and its files on the disk."""
    with _changing(conn, commit) as connection:
        for table in ("datasets", "roots"):
            connection.execute(f"DELETE FROM {table} WHERE dataset_name = ?", (dataset_name,))


def _memberships(dataset_name: str, gameids: tuple[int, ...]) -> list[tuple[int, str]]:
    return [(int(gameid), dataset_name) for gameid in gameids]  # SQLite would store a NumPy integer as a blob


def add_games(dataset_name: str, *gameids: int, conn: Connection | None = None, commit: bool = True) -> None:
    """Puts games of the database into the data set."""
    with _changing(conn, commit) as connection:
        connection.executemany("INSERT INTO datasets VALUES (?, ?)", _memberships(dataset_name, gameids))


def drop_games(dataset_name: str, *gameids: int, conn: Connection | None = None, commit: bool = True) -> None:
    """Takes games out of the data set. They stay in the database."""
    with _changing(conn, commit) as connection:
        statement = "DELETE FROM datasets WHERE gameid = ? AND dataset_name = ?"
        connection.executemany(statement, _memberships(dataset_name, gameids))


def delete_games_with_select(
    select: str, not_in: bool = False, conn: Connection | None = None, commit: bool = True
) -> None:
    """Removes from the database the games whose ids the query gives, or with `not_in` all others."""
    with _changing(conn, commit) as connection:
        # The query is run first, since it may read the very tables that change.
        chosen = f"gameid {'NOT IN' if not_in else 'IN'} ({select}\n)"
        tables = ("ttyrecs", "datasets", "games")
        doomed = [connection.execute(f"SELECT gameid FROM {table} WHERE {chosen}").fetchall() for table in tables]
        for table, gameids in zip(tables, doomed, strict=True):
            connection.executemany(f"DELETE FROM {table} WHERE gameid = ?", gameids)
