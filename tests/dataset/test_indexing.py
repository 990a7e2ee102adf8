"""Folders of ttyrecs give the rows that NLE gives them."""

import datetime
import functools
import inspect
import random
import sqlite3
import warnings

import needs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from recordings import samples_folder, write

from nlewrap import dataset
from nlewrap.dataset import DatasetWarning, db

TABLES = ("games", "datasets", "roots", "ttyrecs")


def contents(filename):
    with db.db(filename=filename) as conn:
        columns = {table: conn.execute(f"PRAGMA table_info({table})").fetchall() for table in (*TABLES, "meta")}
        return {table: sorted(conn.execute(f"SELECT * FROM {table}")) for table in TABLES} | {"columns": columns}


def indexed(library, function, root, folder, **arguments):
    filename = str(folder / f"{len(list(folder.iterdir()))}.db")
    library.db.create(filename)
    getattr(library, function)(str(root), "set", filename, **arguments)
    return contents(filename)


def assert_nles_rows(function, root, folder):
    needs.nle()
    import nle.dataset

    ours = indexed(dataset, function, root, folder)
    assert ours == indexed(nle.dataset, function, root, folder)
    return ours


def line(separator="\t", **fields):
    return separator.join(f"{name}={value}" for name, value in fields.items()) + "\n"


def touch(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()


def make_runs(root, runs=("run", "run-2"), version=3):
    for run in runs:
        for stem in ("nle.10", "nle.9"):
            lines = ""
            for episode in range(4):
                name = f"{stem}.{episode}.ttyrec{version}.bz2"
                if episode != 1:
                    touch(root / run / name)
                fields = {"points": episode, "death": "killed by a=b: c", "while": "helpless", "ttyrecname": name}
                lines += line(version="3.6.7", **fields)
            (root / run / f"{stem}.xlogfile").write_text(lines)
    return root


def test_an_envs_recordings(tmp_path, capsys):
    rows = assert_nles_rows("add_nledata_directory", make_runs(tmp_path / "root"), tmp_path)
    assert len(rows["games"]) == 12
    assert "Indexing: 12 games" in capsys.readouterr().err


def test_nles_sample_of_altorg(tmp_path):
    assert len(assert_nles_rows("add_altorg_directory", samples_folder() / "altorg", tmp_path)["games"]) == 7


def make_altorg(root, seed):
    rng, start = random.Random(seed), 1_500_000_000
    root.mkdir()
    (root / "blacklist.txt").touch()
    for name, separator in [("xlogfile.a", "\t"), ("xlogfile.b.txt", ":")]:
        games = [
            line(
                separator,
                name=rng.choice(["Ant", "ant", "bat", "cat"]),
                turns=rng.choice([0, 10, 11, 500]),
                death=rng.choice(["quit", "escaped", "choked on a p\xe2t\xe9"]),
                starttime=(began := start + 100 * rng.randrange(40)),
                endtime=began + 100 * rng.randrange(8),
            )
            for _ in range(10)
        ]
        (root / name).write_text("".join(games), "latin-1")
    for step in range(45):
        began = datetime.datetime.fromtimestamp(start + 100 * step, datetime.timezone.utc)
        layout = rng.choice(["%Y-%m-%d.%H:%M:%S", "%Y-%m-%d.%H_%M_%S"])
        touch(root / rng.choice(["ANT", "ant", "bat", "dog"]) / f"{began.strftime(layout)}.ttyrec.bz2")
    return root


@settings(max_examples=12, derandomize=True, deadline=None, database=None)
@given(seed=st.integers(0, 2**32))
def test_files_go_to_the_games_that_nle_gives_them_to(tmp_path_factory, seed):
    folder = tmp_path_factory.mktemp("altorg")
    assert assert_nles_rows("add_altorg_directory", make_altorg(folder / "root", seed), folder)["ttyrecs"]


def test_the_blacklist_is_obeyed_as_nle_does_or_whole(tmp_path):
    root = make_altorg(tmp_path / "root", 0)
    first, *_, last = (row[0] for row in indexed(dataset, "add_altorg_directory", root, tmp_path)["ttyrecs"])
    (root / "blacklist.txt").write_text(f"{first}\n{last}")
    with pytest.warns(DatasetWarning, match=f"1 file.* such as {first}.*whole_blacklist=True"):
        rows = assert_nles_rows("add_altorg_directory", root, tmp_path)
    assert {first, last} & {row[0] for row in rows["ttyrecs"]} == {first}
    (root / "blacklist.txt").write_bytes(f"\ufeff{first}\r\n{last}\r\n".encode())
    rows = indexed(dataset, "add_altorg_directory", root, tmp_path, whole_blacklist=True)
    assert not {first, last} & {row[0] for row in rows["ttyrecs"]}


def test_an_xlogfile_that_an_editor_saved_and_a_folder_with_an_odd_name(tmp_path):
    root = make_runs(tmp_path / "[a]*")
    clean = indexed(dataset, "add_nledata_directory", root, tmp_path)
    for path in root.glob("*/*.xlogfile"):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().strip().replace(b"\n", b"\r\n\r\n"))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert indexed(dataset, "add_nledata_directory", root, tmp_path) == clean
    assert len(clean["games"]) == 12


@pytest.mark.parametrize("bad", ["points=many", f"points={10**30}", "\0\0\0"])
def test_a_bad_line_is_named_and_the_others_are_kept(tmp_path, bad):
    path = make_runs(tmp_path / "root") / "run" / "nle.9.xlogfile"
    path.write_text(f"{bad}\n{path.read_text()}")
    with pytest.warns(DatasetWarning, match=r"1 line.*nle\.9\.xlogfile are left out, first line 1"):
        assert len(indexed(dataset, "add_nledata_directory", tmp_path / "root", tmp_path)["games"]) == 12


def test_a_folder_without_games_is_a_warning(tmp_path):
    with pytest.warns(DatasetWarning, match="has no games, which would be laid out as RUN/"):
        indexed(dataset, "add_nledata_directory", make_runs(tmp_path / "root") / "run", tmp_path)


def test_a_failure_adds_nothing(tmp_path):
    filename, root = tmp_path / "games.db", make_runs(tmp_path / "root")
    db.create(filename)
    dataset.add_nledata_directory(root, "set", filename)
    before = contents(filename)
    with pytest.raises(FileExistsError):
        db.create(filename)
    with pytest.raises(sqlite3.IntegrityError, match="already has a data set named 'set'"):
        dataset.add_nledata_directory(root, "set", filename)
    with pytest.raises(ValueError, match=r"one ttyrec version, and run-2/.* and zz/.*ttyrec2\.bz2 differ"):
        dataset.add_nledata_directory(make_runs(root, ["zz"], version=2), "mixed", filename)
    with pytest.raises(FileNotFoundError, match=r"blacklist\.txt"):
        dataset.add_altorg_directory(root, "people", filename)
    assert contents(filename) == before


def test_adding_altorg_leaves_other_data_sets_alone(tmp_path):
    """NLE would drop their short games."""
    filename = tmp_path / "games.db"
    db.create(filename)
    dataset.add_nledata_directory(make_runs(tmp_path / "runs"), "runs", filename)
    dataset.add_altorg_directory(make_altorg(tmp_path / "altorg", 0), "people", filename)
    with db.db(filename=filename) as conn:
        assert db.count_games("runs", conn) == 12


def test_the_functions_that_change_a_database(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    db.create()
    dataset.add_nledata_directory(make_runs(tmp_path / "root"), "set")
    db.create_dataset("few", "root", 3)
    db.add_games("few", *np.arange(1, 5))
    db.drop_games("few", 2)
    db.set_root("few", "moved")
    db.delete_games_with_select("SELECT gameid FROM datasets WHERE dataset_name = 'few' AND gameid > 3")
    assert ([game[1] for game in db.get_games("few")], db.get_root("few")) == ([1, 3], str(tmp_path / "moved"))
    db.delete_games_with_select("SELECT gameid FROM games WHERE points = 0", not_in=True)
    assert (db.get_most_recent_games(9), [rowid for rowid, _ in db.ls()]) == ([10, 7, 1], [1, 7, 10])
    db.delete_dataset("few")
    assert (db.count_games("few"), db.count_games("set"), db.get_row(7)[-1]) == (0, 3, 7)
    with pytest.raises(ValueError, match="no data set named 'few'"):
        db.set_root("few", "anywhere")
    with pytest.raises(ValueError, match="commit=False needs conn"):
        db.add_games("set", 2, commit=False)


@pytest.mark.parametrize("name", ["dataset", "db", "populate_db"])
def test_each_module_has_nles_names(name):
    needs.nle()
    import nle.dataset

    ours, theirs = (vars(getattr(library, name)) for library in (dataset, nle.dataset))
    own = {key for key, value in theirs.items() if key[0] != "_" and not inspect.ismodule(value)}
    assert own - ours.keys() <= {"partial", "defaultdict"}


def test_the_pieces_for_a_layout_of_ones_own_are_nles(tmp_path):
    needs.nle()
    import nle.dataset

    lines = [f"points={number}\tdeath=a=b\twhile=helpless\tttyrecname={number}.bz2\n" for number in range(5)]
    (tmp_path / "xlogfile").write_text("".join(lines))
    names = [write(tmp_path / f"{number}.bz2", b"x" * number).name for number in (0, 2, 3)]

    def rows(module):
        paths = []
        keep = functools.partial(module.xlogfile_gen_filter, ttyrecnames=names, ttyrecs=paths, ttydir=str(tmp_path))
        games = [list(module.game_data_generator(tmp_path / "xlogfile", *more)) for more in ([], [keep])]
        return games, list(module.ttyrec_data_generator(paths, [7, 7, 8], tmp_path))

    games, ttyrecs = rows(dataset.populate_db)
    assert (games, ttyrecs) == rows(nle.dataset.populate_db)
    assert [len(some) for some in (*games, ttyrecs)] == [5, 3, 3]
