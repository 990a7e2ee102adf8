"""Adding a folder of ttyrecs to a database.

The rows are those that NLE's `nle.dataset.populate_db` gives, so the rules for which file belongs to which game are
NLE's, and so is what its public helpers do.
"""

from __future__ import annotations

import bisect
import collections
import contextlib
import datetime
import itertools
import os
import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from tqdm import tqdm

from nlewrap._util.calls import warn_from_outside
from nlewrap._util.files import StrPath, read_text
from nlewrap.dataset import _xlogfile, db
from nlewrap.dataset._ttyrec_file import DatasetWarning

__all__ = [
    "ALT_TIMEFMT",
    "FIVE_MINS",
    "XLOGFILE_COLUMNS",
    "add_altorg_directory",
    "add_nledata_directory",
    "altorg_filename_to_timestamp",
    "assign_ttyrecs_to_games",
    "game_data_generator",
    "ttyrec_data_generator",
    "xlogfile_gen_filter",
]

XLOGFILE_COLUMNS = list(_xlogfile.COLUMNS.items())
FIVE_MINS = 300  # how many seconds before its game a recording may begin
ALT_TIMEFMT = re.compile(r"(.*\.\d{2})_(\d{2})_(\d{2}.*)")  # a time with "_" for ":". NLE's module has this name

_Item = TypeVar("_Item")
_Game = dict[str, Any]
_TtyrecRow = tuple[str, int, int, float, int]

_ADD_GAME = f"INSERT INTO games VALUES (:gameid, {', '.join(f':{name}' for name in _xlogfile.COLUMNS)})"
_NLE_TTYREC = re.compile(r".+\.ttyrec(\d*)\.bz2")
_ALTORG_SUFFIX = ".ttyrec.bz2"
_MAX_BLACKLIST_SIZE = 64 << 20
_FEW_TURNS = 10


class _Additions:
    """What is being added to a database, in one transaction."""

    def __init__(self, conn: db.Connection, name: str, root: str) -> None:
        self._conn, self._name, self.root = conn, name, root
        self.gameids = itertools.count(1 + max(db.get_most_recent_games(1, conn), default=0))

    def add_game(self, game: _Game) -> None:
        self._conn.execute(_ADD_GAME, game)
        self._conn.execute("INSERT INTO datasets VALUES (?, ?)", (game["gameid"], self._name))

    def remove_game(self, gameid: int) -> None:
        self._conn.execute("DELETE FROM games WHERE gameid = ?", (gameid,))
        self._conn.execute("DELETE FROM datasets WHERE gameid = ? AND dataset_name = ?", (gameid, self._name))

    def add_ttyrecs(self, gameid: int, paths: Iterable[str]) -> None:
        for row in _ttyrec_rows(self.root, gameid, paths):
            self._conn.execute("INSERT OR REPLACE INTO ttyrecs VALUES (?, ?, ?, ?, ?)", row)

    def set_version(self, version: int) -> None:
        self._conn.execute("UPDATE roots SET ttyrec_version = ? WHERE dataset_name = ?", (version, self._name))


def _ttyrec_rows(root: StrPath, gameid: int, paths: Iterable[str]) -> Iterator[_TtyrecRow]:
    for part, path in enumerate(paths):
        status = os.stat(os.path.join(root, path))
        yield path, part, status.st_size, status.st_mtime, gameid


@contextlib.contextmanager
def _adding(path: StrPath, name: str, filename: StrPath, layout: str) -> Iterator[_Additions]:
    """Adds a data set in one transaction."""
    with db.db(filename=filename, rw=True) as conn:
        conn.execute("PRAGMA cache_spill = OFF")  # so that the file stays as it is for readers, until the commit
        root = os.path.abspath(path)
        db.create_dataset(name, root, conn=conn, commit=False)
        yield _Additions(conn, name, root)
        if not db.count_games(name, conn):
            warn_from_outside(f"{root} has no games, which would be laid out as {layout}", DatasetWarning)
        conn.commit()


def _with_progress(items: Iterable[_Item], action: str, unit: str) -> Iterable[_Item]:
    return tqdm(items, desc=action, unit=f" {unit}", mininterval=0.5)


def _names_in(*folder: str) -> list[str]:
    return sorted(name for name in os.listdir(os.path.join(*folder)) if not name.startswith("."))


def _folders_in(root: str) -> list[str]:
    return [name for name in _names_in(root) if os.path.isdir(os.path.join(root, name))]


# ---- What NLE's envs record


def add_nledata_directory(path: StrPath, name: str, filename: StrPath = db.DB) -> None:
    """Adds the games that envs recorded with `save_ttyrec_every`, as in NLD-AA. All are added, or none.

    Args:
        path: Has a folder for each run, with `*.xlogfile` and the `*.ttyrec3.bz2` that their lines name.
        name: For the new data set.
        filename: A database from `db.create`.

    Raises:
        ValueError: If the ttyrecs are of several versions, or of version 1.
        sqlite3.IntegrityError: If the name is taken.
    """
    with _adding(path, name, filename, "RUN/STEM.xlogfile and RUN/STEM.EPISODE.ttyrec3.bz2") as additions:
        first: tuple[str, str] | None = None
        for game, ttyrec, version in _with_progress(_recorded_games(additions.root), "Indexing", "games"):
            if first is None:
                if version not in ("2", "3"):
                    raise ValueError(f"{ttyrec} is not named as a ttyrec of version 2 or 3, which NLE's envs record")
                first = ttyrec, version
                additions.set_version(int(version))
            if version != first[1]:
                raise ValueError(f"a data set has one ttyrec version, and {first[0]} and {ttyrec} differ")
            game["gameid"] = next(additions.gameids)
            additions.add_game(game)
            additions.add_ttyrecs(game["gameid"], [ttyrec])


def _recorded_games(root: str) -> Iterator[tuple[_Game, str, str]]:
    """The logged games that have a ttyrec, each with that file's path and version."""
    unlogged, repeated = [], []
    for run in sorted(_folders_in(root), key=lambda run: f"{run}/"):
        names, used = set(os.listdir(os.path.join(root, run))), set()
        for xlogfile in sorted(name for name in names if name.endswith("xlogfile") and not name.startswith(".")):
            for game, name in _xlogfile.entries(os.path.join(root, run, xlogfile)):
                if name in used:  # its frames would be those of the file's first game
                    repeated.append(f"{run}/{name}")
                elif name in names:
                    used.add(name)
                    yield game, f"{run}/{name}", match[1] if (match := _NLE_TTYREC.fullmatch(name)) else ""
        unlogged += sorted(f"{run}/{name}" for name in names - used if _NLE_TTYREC.fullmatch(name))
    _warn_of(unlogged, f"ttyrec(s) in {root} have no line in an xlogfile, as a game that never ended has none")
    _warn_of(repeated, f"line(s) in {root} name a ttyrec that an earlier line has")


def _warn_of(left_out: list[str], reason: str) -> None:
    if left_out:
        warn_from_outside(f"{len(left_out):,} {reason}. They are left out, first {left_out[0]}", DatasetWarning)


# ---- What alt.org's server recorded


def add_altorg_directory(path: StrPath, name: str, filename: StrPath = db.DB) -> None:
    """Adds people's games from alt.org, as in NLD-NAO. All are added, or none.

    A file is a part of the game that its player was playing when it began. Games without files are left out, and so
    are those given up at once and the files that the blacklist names. Players are renamed "Player0", "Player1" and
    so on.

    Args:
        path: Has `PLAYER/YYYY-MM-DD.HH:MM:SS.ttyrec.bz2`, `xlogfile.*` and `blacklist.txt`.
        name: For the new data set.
        filename: A database from `db.create`.

    Raises:
        FileNotFoundError: If there is no `blacklist.txt`.
        sqlite3.IntegrityError: If the name is taken.
    """
    with _adding(path, name, filename, f"xlogfile.* and PLAYER/YYYY-MM-DD.HH:MM:SS{_ALTORG_SUFFIX}") as additions:
        additions.set_version(1)
        recordings = _recordings_by_player(additions.root)
        players: dict[str, _Player] = {}
        for game in _with_progress(_logged_games(additions.root), "Reading xlogfiles", "games"):
            folder = _xlogfile.as_file_name(game["name"]).lower()
            player = players.setdefault(folder, _Player(f"Player{len(players)}", [], set()))
            game.update(gameid=next(additions.gameids), name=player.pseudonym)
            if not _was_given_up(game):
                additions.add_game(game)
                player.kept.add(game["gameid"])
            player.games.append((game["gameid"], game["starttime"], game["endtime"]))
        for player_name in _with_progress(players, "Indexing", "players"):
            player, parts = players[player_name], collections.defaultdict(list)
            for ttyrec, gameid in assign_ttyrecs_to_games(recordings.get(player_name, ()), player.games):
                parts[gameid].append(ttyrec)
            for gameid, _, _ in sorted(player.games, key=lambda game: game[1]):
                additions.add_ttyrecs(-gameid, parts[-gameid])
                if gameid in player.kept and parts[gameid]:
                    additions.add_ttyrecs(gameid, parts[gameid])
                elif gameid in player.kept:
                    additions.remove_game(gameid)


def altorg_filename_to_timestamp(filename: str) -> float:
    """When a recording began, in seconds since 1970, or -1 if it is not named for a time."""
    try:
        began = datetime.datetime.fromisoformat(os.path.basename(filename)[: -len(_ALTORG_SUFFIX)].replace("_", ":"))
    except ValueError:
        return -1
    return began.replace(tzinfo=datetime.timezone.utc).timestamp()


def assign_ttyrecs_to_games(ttyrecs: Iterable[str], games: Iterable[Sequence[int]]) -> list[tuple[str, int]]:
    """Pairs one player's recordings, in order of time, with the ids of the games during which they began.

    Args:
        ttyrecs: Paths. One that began between two games gets the negated id of the later.
        games: The id, the start time and the end time of each.
    """
    games = sorted(games, key=lambda game: game[1])
    latest_ends, pairs = list(itertools.accumulate((game[2] for game in games), max)), []
    for began, ttyrec in sorted((altorg_filename_to_timestamp(ttyrec), ttyrec) for ttyrec in ttyrecs):
        if (number := bisect.bisect_left(latest_ends, began)) < len(games):
            gameid, start, _ = games[number]
            pairs.append((ttyrec, -gameid if began < start - FIVE_MINS else gameid))
    return [pair for pair in pairs if pair[1] != -1]  # to NLE, -1 is no game at all


class _Player(NamedTuple):
    pseudonym: str
    games: list[tuple[int, int, int]]  # the id, the start and the end
    kept: set[int]  # the ids of those that are in the database


def _was_given_up(game: _Game) -> bool:
    return bool(game["turns"] <= (_FEW_TURNS if game["death"] in ("quit", "escaped") else 0))


def _logged_games(root: str) -> Iterator[_Game]:
    for name in reversed(_names_in(root)):
        if name.partition(".")[0] == "xlogfile":
            yield from (entry.game for entry in _xlogfile.entries(os.path.join(root, name)))


def _recordings_by_player(root: str) -> dict[str, list[str]]:
    lines = read_text("the blacklist", Path(root, "blacklist.txt"), _MAX_BLACKLIST_SIZE).split("\n")
    blacklist = {line.strip() for line in lines}  # NLE keeps each line's break, and so obeys only the last line
    recordings: dict[str, list[str]] = {}
    misnamed: list[str] = []
    for player in _with_progress(_folders_in(root), "Listing", "players"):
        own = recordings.setdefault(player.lower(), [])
        for name in _names_in(root, player):
            if name.endswith(_ALTORG_SUFFIX) and (path := f"{player}/{name}") not in blacklist:
                (misnamed if altorg_filename_to_timestamp(name) == -1 else own).append(path)
    _warn_of(misnamed, f"file(s) in {root} are not named for a time")
    return recordings


# ---- NLE's pieces for indexing a layout of your own


def ttyrec_data_generator(ttyrecs: Iterable[StrPath], gameids: Iterable[int], root: StrPath) -> Iterator[_TtyrecRow]:
    """Rows for the table "ttyrecs". Files in a row with the same game id are that game's parts."""
    for gameid, pairs in itertools.groupby(zip(gameids, ttyrecs, strict=False), key=lambda pair: pair[0]):
        yield from _ttyrec_rows(root, gameid, [os.path.relpath(path, root) for _, path in pairs])


def game_data_generator(
    xlogfile: StrPath, filter: Callable[[list[bytes]], Iterable[bytes]] = iter, separator: str = "\t"
) -> Iterator[tuple[Any, ...]]:
    """The `XLOGFILE_COLUMNS` of each line that `filter(lines)` gives. Raises ValueError for one that can't be read."""
    for line in filter(Path(xlogfile).read_bytes().splitlines(keepends=True)):
        yield tuple(_xlogfile.entry(line, separator).game.values())


def xlogfile_gen_filter(
    gen: Iterable[bytes], ttyrecnames: Container[str], ttyrecs: list[str], ttydir: str
) -> Iterator[bytes]:
    """Gives the lines that name one of `ttyrecnames`, and adds each such file's path in `ttydir` to `ttyrecs`."""
    for line in gen:
        if (name := os.fsdecode(line.rpartition(b"ttyrecname=")[2].strip())) in ttyrecnames:
            ttyrecs.append(f"{ttydir}/{name}")
            yield line
