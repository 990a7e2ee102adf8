"""Folders of ttyrecs give the rows that NLE gives them."""

import datetime
import functools
import inspect
import random
import sqlite3
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import child
import needs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from recordings import samples_folder, write

import nlewrap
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


def test_every_line_of_the_blacklist_is_obeyed(tmp_path):
    """NLE obeys only the last, so for it the other file is deleted."""
    root = make_altorg(tmp_path / "root", 0)
    first, *_, last = (row[0] for row in indexed(dataset, "add_altorg_directory", root, tmp_path)["ttyrecs"])
    (root / "blacklist.txt").write_bytes(f"\ufeff{first}\r\n{last}\r\n".encode())
    rows = indexed(dataset, "add_altorg_directory", root, tmp_path)
    assert not {first, last} & {row[0] for row in rows["ttyrecs"]}
    (root / first).unlink()
    (root / "blacklist.txt").write_text(last)
    assert assert_nles_rows("add_altorg_directory", root, tmp_path) == rows


def test_an_xlogfiles_separator_is_that_of_its_lines(tmp_path):
    root = make_altorg(tmp_path / "root", 0)
    rows = indexed(dataset, "add_altorg_directory", root, tmp_path)
    (root / "xlogfile.a").rename(root / "xlogfile.a.txt")
    (root / "xlogfile.b.txt").rename(root / "xlogfile.b")
    assert indexed(dataset, "add_altorg_directory", root, tmp_path) == rows


def test_a_players_name_need_not_be_ascii(tmp_path):
    touch(tmp_path / "root" / "Zoë" / "1970-01-01.00:00:05.ttyrec.bz2")
    touch(tmp_path / "root" / "blacklist.txt")
    (tmp_path / "root" / "xlogfile").write_text(line(name="Zoë", turns=99, starttime=0, endtime=9), "utf-8")
    assert len(indexed(dataset, "add_altorg_directory", tmp_path / "root", tmp_path)["games"]) == 1


def test_a_recorded_game_is_found_whatever_its_name(tmp_path):
    names = sorted(f"{stem}.ttyrec3.bz2" for stem in ("zoë.0", "zoé.0", "a=b: c", ".hidden", "[x]*", "games.0"))
    (run := tmp_path / "root" / "run").mkdir(parents=True)
    with nlewrap.Game(("tty_cursor",), "val-dwa-law-fem") as game:
        for name in names:
            game.reset(ttyrec=run / name, xlogfile=run / "games.xlogfile")
            assert any(game.step(key)[1] for key in b"\x1b\x1b\x1b#quit\ry" + b"q " * 9)
        with pytest.raises(ValueError, match="has a tab or a line break"):
            game.reset(ttyrec=run / "a\tpoints=9", xlogfile=run / "games.xlogfile")
    rows = indexed(dataset, "add_nledata_directory", run.parent, tmp_path)["ttyrecs"]
    assert [row[0] for row in rows] == [f"run/{name}" for name in names]


def test_a_file_with_no_line_or_with_two_is_named(tmp_path):
    run = make_runs(tmp_path / "root") / "run"
    touch(run / "lone.ttyrec3.bz2")
    (run / "z.xlogfile").write_text(line(points=5, ttyrecname="nle.9.0.ttyrec3.bz2"))
    with pytest.warns(DatasetWarning) as caught:
        assert len(indexed(dataset, "add_nledata_directory", run.parent, tmp_path)["games"]) == 12
    assert [str(one.message).split()[-1] for one in caught] == ["run/lone.ttyrec3.bz2", "run/nle.9.0.ttyrec3.bz2"]


def test_of_two_that_make_a_database_at_once_one_does(tmp_path, monkeypatch):
    together, connect = threading.Barrier(2), sqlite3.connect
    with monkeypatch.context() as patch, ThreadPoolExecutor(2) as pool:
        patch.setattr(sqlite3, "connect", lambda *given, **named: (together.wait(30), connect(*given, **named))[1])
        errors = [made.exception() for made in [pool.submit(db.create, tmp_path / "games.db") for _ in range(2)]]
    assert [isinstance(error, FileExistsError) for error in errors if error] == [True]
    assert contents(tmp_path / "games.db")["games"] == []


def test_a_change_that_was_killed_leaves_the_database_readable(tmp_path):
    filename = str(tmp_path / "games.db")
    db.create(filename)
    dataset.add_nledata_directory(make_runs(tmp_path / "root"), "set", filename)
    before = contents(filename)
    child.output_of(f"""
        import os, sqlite3
        conn = sqlite3.connect({filename!r})
        conn.execute("PRAGMA cache_size = 1")
        conn.executemany("INSERT INTO games (death) VALUES (?)", [["x" * 1000]] * 500)
        os._exit(0)
    """)
    assert (tmp_path / "games.db-journal").exists()
    assert contents(filename) == before


def test_a_database_can_be_read_while_it_is_added_to(tmp_path):
    """The warning comes after all the rows, and before the commit."""
    filename, run, counts = tmp_path / "games.db", make_runs(tmp_path / "root") / "run", []
    db.create(filename)
    dataset.add_nledata_directory(run.parent, "old", filename)
    for name in ("long.ttyrec3.bz2", "lone.ttyrec3.bz2"):
        touch(run / name)
    (run / "long.xlogfile").write_text(line(death="x" * 5_000_000, ttyrecname="long.ttyrec3.bz2"))

    def read(*_):
        with db.db(filename=filename, timeout=0) as conn:
            counts.append(db.count_games("old", conn))

    with warnings.catch_warnings():
        warnings.simplefilter("always", DatasetWarning)
        warnings.showwarning = read
        dataset.add_nledata_directory(run.parent, "new", filename)
    assert counts == [12]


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
    db.create_dataset("few", "root", np.int64(3))
    assert (db.get_ttyrec_version("few"), db.get_row(np.int64(2))[0], db.get_most_recent_games(np.int8(1))) == (
        3,
        2,
        [12],
    )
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
