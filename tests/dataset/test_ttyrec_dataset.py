"""Batches from a database of ttyrecs, against NLE's."""

import pickle
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import needs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from recordings import arrays, assert_same, game, write

import nlewrap.dataset
from nlewrap.dataset import DatasetWarning, TtyrecDataset, db

# The number of frames in each part of each game.
GAMES = {1: [4], 2: [3, 0, 2], 3: [8], 4: [0], 5: [1], 6: [0, 6], 7: [12]}


def make_database(folder, version):
    """Each file begins by clearing the screen, so that NLE's frames owe nothing to the file before."""
    filename = str(folder / "games.db")
    db.create(filename)
    with db.db(filename=filename, rw=True) as conn:
        db.create_dataset("set", folder, version, conn)
        db.add_games("set", *GAMES, conn=conn)
        for gameid, lengths in GAMES.items():
            conn.execute("INSERT INTO games (gameid, points) VALUES (?, ?)", (gameid, 100 * gameid))
            for part, length in enumerate(lengths):
                screens = [b"\x1b[2J\x1b[H\x1b[3%dm%d %d %d" % (gameid, gameid, part, step) for step in range(length)]
                write(folder / f"{gameid}.{part}", game(screens, version))
                conn.execute("INSERT INTO ttyrecs VALUES (?, ?, 0, 0, ?)", (f"{gameid}.{part}", part, gameid))
        conn.commit()
    return filename


@pytest.fixture(scope="module")
def databases(tmp_path_factory):
    return {version: make_database(tmp_path_factory.mktemp("set"), version) for version in (1, 2, 3)}


def batches(dataset, seed=0):
    np.random.seed(seed)
    taken = []
    for batch in islice(dataset, 40):
        taken.append({key: array.copy() for key, array in batch.items()})
        batch["done"].fill(0)  # where a part begins, NLE leaves whatever the batch before had there
    return taken


def assert_same_batches(ours, theirs):
    assert len(ours) == len(theirs) > 0
    for pair in zip(ours, theirs, strict=True):
        assert_same(*pair)


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(
    version=st.integers(1, 3),
    batch_size=st.integers(1, 3),
    seq_length=st.integers(1, 9),
    seed=st.integers(0, 99),
    loop_forever=st.booleans(),
    threads=st.booleans(),
)
def test_batches_are_nles(databases, version, seed, threads, **arguments):
    needs.nle()
    import nle.dataset

    arguments |= {"rows": 2, "cols": 9, "dbfilename": databases[version]}
    with ThreadPoolExecutor(2) as pool:
        ours = batches(TtyrecDataset("set", threadpool=pool if threads else None, **arguments), seed)
    assert_same_batches(ours, batches(nle.dataset.TtyrecDataset("set", **arguments), seed))


def test_the_other_methods_are_nles(databases):
    needs.nle()
    import nle.dataset

    query = {"subselect_sql": "SELECT gameid FROM games WHERE points > ?", "subselect_sql_args": (150,)}
    ours, theirs = (
        kind("set", dbfilename=databases[3], **query) for kind in (TtyrecDataset, nle.dataset.TtyrecDataset)
    )
    assert ours._gameids == theirs._gameids == [2, 3, 4, 5, 6, 7]
    assert ours.get_meta_columns() == theirs.get_meta_columns()
    for gameid in (1, 2, np.int32(7)):
        assert (ours.get_paths(gameid), ours.get_meta(gameid)) == (theirs.get_paths(gameid), theirs.get_meta(gameid))
    assert_same_batches(ours.get_ttyrecs([2, 7], 4), theirs.get_ttyrecs([2, 7], 4))
    assert_same_batches(pickle.loads(pickle.dumps(ours)).get_ttyrec(3), theirs.get_ttyrec(3))


@pytest.mark.parametrize(
    ("condition", "values"),
    [
        ("points <= ?", [np.int64(300)]),
        ("points <= ?", (np.float32(300),)),
        ("points <= ?", (np.array(300),)),
        ("points BETWEEN ? AND ?", np.array([0, 300])),
        ("points BETWEEN ?2 AND ?1", (300, 0)),
        ("points <= :most", {"most": np.int16(300)}),
    ],
)
def test_a_querys_parameters_may_be_numpys_or_named(databases, condition, values):
    query = f"SELECT gameid FROM games WHERE {condition}"
    dataset = TtyrecDataset("set", dbfilename=databases[3], subselect_sql=query, subselect_sql_args=values)
    assert [gameid for gameid in GAMES if dataset.get_paths(gameid) and dataset.get_meta(gameid)] == [1, 2, 3]


def test_a_data_sets_name_stays_text(databases, tmp_path):
    path, name = shutil.copy(databases[3], tmp_path), "it's ? :x') OR ('1"
    with db.db(filename=path, rw=True) as conn:
        db.create_dataset(name, tmp_path, 3, conn)
        db.add_games(name, 2, conn=conn)
    assert TtyrecDataset(name, dbfilename=path)._gameids == [2]


def test_a_batch_that_was_written_to_spoils_no_later_one(databases):
    dataset = TtyrecDataset("set", 2, 5, dbfilename=databases[3], shuffle=False)
    for batch, expected in zip(dataset, batches(dataset), strict=True):
        assert_same(batch, expected)
        for array in batch.values():
            array.fill(1)


def test_it_can_be_iterated_on_its_own_pool(databases):
    with ThreadPoolExecutor(1) as pool:
        dataset = TtyrecDataset("set", 2, 5, dbfilename=databases[3], threadpool=pool)
        assert_same_batches(pool.submit(batches, dataset).result(30), batches(dataset))


def test_get_ttyrec_ends_even_if_iterating_does_not(databases):
    assert len(TtyrecDataset("set", dbfilename=databases[3], loop_forever=True).get_ttyrec(7, 5)) == 3


@pytest.mark.parametrize("threads", [False, True])
def test_a_damaged_file_is_named_and_a_missing_one_is_an_error(tmp_path, threads):
    filename = make_database(tmp_path, 3)
    (tmp_path / "3.0").write_bytes(b"junk")
    (tmp_path / "7.0").unlink()
    with ThreadPoolExecutor(1) as pool:
        stream = iter(TtyrecDataset("set", 1, 5, 2, 9, filename, pool if threads else None, [1, 3, 5, 7], False))
        with pytest.warns(DatasetWarning, match=r"3\.0 has only been read in part"):
            assert next(stream)["gameids"].tolist() == [[1, 1, 1, 1, 5]]
        with pytest.raises(FileNotFoundError, match=r"7\.0"):
            next(stream)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"dataset_name": "other"}, ValueError, "no data set named 'other'"),
        ({"dbfilename": "none.db"}, FileNotFoundError, "there is no database.*none.db"),
        ({"batch_size": 8}, AssertionError, "7 games for 8 rows"),
        ({"gameids": [1, 99]}, ValueError, "no game 99"),
        ({"gameids": [4], "loop_forever": True}, ValueError, "files with no frames"),
        ({"seq_length": 0}, ValueError, "seq_length"),
        ({"threadpool": 4}, TypeError, "threadpool"),
        ({"subselect_sql_args": (1,)}, ValueError, "needs subselect_sql"),
        ({"subselect_sql": "SELECT ?", "subselect_sql_args": "1"}, TypeError, "a sequence or a mapping, not '1'"),
        ({"subselect_sql": "SELECT ?", "subselect_sql_args": [np.arange(2)]}, TypeError, "must be one value"),
    ],
)
def test_bad_arguments_are_named(databases, arguments, error, message):
    with pytest.raises(error, match=message):
        next(iter(TtyrecDataset(**{"dataset_name": "set", "batch_size": 1, "dbfilename": databases[3]} | arguments)))


def test_a_databases_name_stays_text(databases, tmp_path):
    path = shutil.copy(databases[3], tmp_path / "50%25 of #1?mode=rw.db")
    assert TtyrecDataset("set", dbfilename=path).get_meta(2)["points"] == 200
    with db.db(filename=path) as conn, pytest.raises(sqlite3.OperationalError, match="readonly"):
        db.drop_games("set", 1, conn=conn)


@pytest.mark.parametrize("length", [1, 4, 9, 40])
def test_a_row_from_a_loader_of_ones_own_is_nles(databases, length):
    needs.nle()
    import nle.dataset

    def rows(library):
        converter, parts = library.Converter(2, 9, 3), ((game, n) for game in GAMES for n in range(len(GAMES[game])))

        def load(converter):
            for gameid, part in islice(parts, 1):
                converter.load_ttyrec(str(Path(databases[3]).with_name(f"{gameid}.{part}")), gameid, part)
                return True
            return False

        load(converter)
        for _ in range(40 // length + 1):
            row = [*arrays(length, 2, 9), np.zeros(length, np.uint8), np.ones(length, np.int32)]
            library.dataset.convert_frames(converter, *row, load)
            yield dict(enumerate(row))

    assert_same_batches(list(rows(nlewrap.dataset)), list(rows(nle.dataset)))
