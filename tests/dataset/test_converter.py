"""One ttyrec's frames: against NLE's, and when the file is damaged."""

import bz2
import itertools
import os
import random
import tracemalloc
import warnings

import needs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from recordings import KEY, OUTPUT, arrays, assert_same, game, read, read_with_nle, record, samples_folder, write

from nlewrap import CallOrderError
from nlewrap.dataset import Converter, DatasetWarning

pytestmark = pytest.mark.filterwarnings("error::nlewrap.dataset.DatasetWarning")


def first_row(frames, index=-1):
    return frames["tty_chars"][index, 0].tobytes().rstrip()


@pytest.mark.parametrize("sizes", [(24, 80, 0, 0), (10, 30, 40, 132)])
def test_real_recordings_have_nles_frames(sizes):
    lengths = []
    for path in sorted(samples_folder().glob("*.ttyrec*.bz2")):
        arguments = (*sizes[:2], int(path.suffixes[-2].removeprefix(".ttyrec") or 1), *sizes[2:])
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*2018-09-27", DatasetWarning)
            frames = read(Converter(*arguments), path, chunk=37)
        assert_same(frames, read_with_nle(path, *arguments))
        lengths.append(len(frames["timestamps"]))
    assert lengths == [31, 407, 31, 335, 217, 2431, 164, 69]


def random_output(rng):
    """Mostly sequences that the terminal knows, with arguments near its edges."""

    def number():
        return rng.choice(
            [b"", b"%d" % rng.randrange(14), b"%d" % rng.randrange(4), b"%d" % (2**64 - rng.randrange(3))]
        )

    def styles():
        return b";".join(
            b"%d" % rng.choice([0, 1, 7, 22, 27, 5, *range(30, 42)]) for _ in range(rng.choice([1, 2, 10]))
        )

    return rng.choice(
        [
            lambda: bytes(rng.choices(b"ajqx~ {`yz@", k=rng.randrange(1, 20))),
            lambda: rng.randbytes(rng.randrange(1, 4)).replace(b"b", b"B"),
            lambda: bytes([rng.choice(b"\0\a\b\t\n\r\x0e\x0f\x1b")]),
            lambda: b"\x1b[%s;%s%c" % (number(), number(), rng.choice(b"HHf")),
            lambda: b"\x1b[%s%c" % (number(), rng.choice(b"ABCDEFGdIJKLMPSTXZcgnhilsu@z\0\n")),
            lambda: b"\x1b[%s%c" % (number(), rng.choice(b"JKLMPX@")),
            lambda: b"\x1b[%sm" % styles(),
            lambda: b"\x1b[m\x1b[%db" % rng.choice([0, 3, rng.randrange(500)]),
            lambda: b"\x1b" + rng.choice([b"7", b"8", b"H", b"c", b"(0", b"(B", b"(", b")0", b"*", b"+", b"[?2", b"M"]),
        ]
    )()


def compare_on_random_output(seed, folder):
    rng = random.Random(seed)
    version, rows, cols = rng.randint(1, 3), rng.randint(2, 8), rng.randint(2, 20)
    screens = [b"".join(random_output(rng) for _ in range(rng.randint(1, 3))) for _ in range(150)]
    path = write(folder / "game.bz2", game(screens, version))
    frames = read(Converter(rows, cols, version), path, chunk=rng.randint(1, 200))
    assert len(frames["timestamps"]) >= 150
    assert_same(frames, read_with_nle(path, rows, cols, version))


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(seed=st.integers(0, 2**32))
def test_any_output_is_drawn_as_nle_draws_it(tmp_path_factory, seed):
    compare_on_random_output(seed, tmp_path_factory.getbasetemp())


@pytest.mark.long
def test_much_output_is_drawn_as_nle_draws_it(tmp_path):
    for seed in range(2000):
        compare_on_random_output(seed, tmp_path)


def test_every_byte_in_both_character_sets(tmp_path):
    path = write(
        tmp_path / "game", game([b"%s\r%c" % (shift, byte) for shift in (b"\x0e", b"\x0f") for byte in range(28, 256)])
    )
    assert_same(read(Converter(2, 2, 3), path), read_with_nle(path, 2, 2, 3))


def test_the_last_record_is_lost_exactly_when_nle_loses_it(tmp_path):
    noise, counts = random.Random(0).randbytes(5000).replace(b"\x1b", b"."), {}
    for length, seconds in itertools.product(range(4450, 4510), range(4)):
        records = record(noise[:length], seconds=seconds) + record(b"last")
        if 4999 <= (size := len(bz2.compress(records, 1))) <= 5011 and size not in counts:
            path = write(tmp_path / "game", records, level=1)
            frames = read(Converter(2, 2, 1), path)
            assert_same(frames, read_with_nle(path, 2, 2, 1))
            counts[size] = len(frames["timestamps"])
    assert [counts[size] for size in (5000, 5001, 5009, 5010)] == [1, 2, 2, 1]


def test_a_file_has_nothing_of_the_one_before(tmp_path):
    messy = write(
        tmp_path / "messy", game([b"text\x1b[1;7;31m\x1b(0\x1b[3g\x1b7", b"\x1b[12"])[:-16] + record(b"\x1b[1", 0)
    )
    plain = write(tmp_path / "plain", game([b"qx\ta", b"\x1b[0mq\x1b8x"]))
    converter = Converter(4, 20, 3)
    read(converter, messy)
    assert_same(read(converter, plain), read(Converter(4, 20, 3), plain))


def test_a_huge_repeat_ends(tmp_path):
    paths = [write(tmp_path / str(count), game([b"x\x1b[%db" % count])) for count in (10**18 + 3, 1003)]
    assert_same(read(Converter(4, 10, 3), paths[0]), read_with_nle(paths[1], 4, 10, 3))


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(cuts=st.lists(st.integers(0, 900), min_size=1, max_size=5), version=st.integers(1, 3))
def test_a_game_in_several_streams_is_read_whole(tmp_path_factory, cuts, version):
    records, folder = game([b"\r%d" % step for step in range(20)], version), tmp_path_factory.getbasetemp()
    parts = itertools.pairwise([0, *sorted(cuts), None])
    (folder / "streams").write_bytes(b"".join(bz2.compress(records[start:end]) for start, end in parts))
    frames = read(Converter(2, 8, version), folder / "streams")
    assert_same(frames, read(Converter(2, 8, version), write(folder / "one", records)))


def test_the_episodes_that_nle_adds_to_a_file_are_not_its_game(tmp_path):
    needs.nle()
    from nle.env.tasks import NetHackScore

    env = NetHackScore(save_ttyrec_every=5, savedir=str(tmp_path), max_episode_steps=3)
    for _ in range(2):
        env.reset()
        for _ in range(3):
            env.step(1)
    env.close()
    (path,) = tmp_path.glob("*.bz2")
    with pytest.warns(DatasetWarning, match="goes on with another game"):
        assert_same(read(Converter(24, 80, 3), path), read_with_nle(path, 24, 80, 3))


# ---- Damage


@pytest.fixture(scope="module")
def blocks(tmp_path_factory):
    """A file of three bzip2 blocks, its bytes and its frames."""
    rng = random.Random(1)
    screens = [b"\r%d " % step + bytes(rng.choices(b"abcd", k=200)) + b"\x1b[H" for step in range(1000)]
    path = write(tmp_path_factory.mktemp("blocks") / "game", game(screens), level=1)
    return path.read_bytes(), read(Converter(2, 8, 3), path)


def read_damaged(tmp_path, data, problem):
    path = tmp_path / "damaged.ttyrec3.bz2"
    path.write_bytes(data)
    with pytest.warns(DatasetWarning, match=f"damaged.ttyrec3.bz2 has only been read in part: .*{problem}") as caught:
        frames = read(Converter(2, 8, 3), path)
    assert len(caught) == 1
    return frames


def test_a_cut_or_corrupt_file_gives_good_blocks_and_no_bad_one(tmp_path, blocks):
    data, whole = blocks
    bits = "".join(f"{byte:08b}" for byte in data)
    second_block = bits.index(f"{0x314159265359:048b}", 100) // 8
    counts = []
    for place in (20, second_block - 50, second_block + 2, second_block + 5000, len(data) - 100, len(data) - 3):
        cut = read_damaged(tmp_path, data[:place], "cut short")
        counts.append(len(cut["timestamps"]))
        assert_same(cut, {key: array[: counts[-1]] for key, array in whole.items()})
        flipped = data[:place] + bytes([data[place] ^ 4]) + data[place + 1 :]
        corrupt = read_damaged(tmp_path, flipped, "(corrupt|cut short)")
        count = len(corrupt["timestamps"])
        assert count in counts  # blocks that end within 16 kB of the damage can go with it
        assert_same(corrupt, {key: array[:count] for key, array in whole.items()})
    assert 0 == counts[0] == counts[1] < counts[2] == counts[3] < counts[4] < counts[5] == 1000
    assert count >= counts[2]


GOOD = game([b"a", b"b"])


@pytest.mark.parametrize(
    ("data", "count", "problem"),
    [
        (b"", 0, "empty"),
        (GOOD, 0, "not bzip2"),
        (bz2.compress(GOOD) + b"junk", 2, "goes on with data that is not bzip2's"),
        (bz2.compress(GOOD) + bz2.compress(GOOD)[:-20], 2, "cut short"),
        (bz2.compress(GOOD + bytes(13) + GOOD), 2, "impossible length"),
        (bz2.compress(GOOD + record(b"x", OUTPUT, size=-1) + GOOD), 2, "impossible length"),
        (bz2.compress(GOOD + record(b"x", 2) + GOOD), 2, "impossible length"),
        (bz2.compress(GOOD + record(b"x", 9) + GOOD), 2, "unknown channel"),
        (bz2.compress(GOOD + record(b"x", KEY, size=2**31 - 1) + GOOD), 2, "last record is cut short"),
        (bz2.compress(GOOD + b"12345"), 2, "last record is cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_kind_of_damage_is_named(tmp_path, data, count, problem):
    assert len(read_damaged(tmp_path, data, problem)["timestamps"]) == count


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(
    edits=st.lists(st.tuples(st.integers(0, 400), st.binary(max_size=6), st.integers(0, 6)), max_size=4),
    version=st.integers(1, 3),
)
def test_edited_records_read_alike_in_chunks_of_any_size(tmp_path_factory, edits, version):
    records = game([b"\x1b[%d;2Hstep" % step for step in range(8)], version)
    for place, new, old in edits:
        records = records[:place] + new + records[place + old :]
    path = write(tmp_path_factory.getbasetemp() / "edited", records)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DatasetWarning)
        ones, all_at_once = (read(Converter(3, 5, version), path, chunk) for chunk in (1, 64))
    assert_same(ones, all_at_once)
    assert ((ones["tty_cursor"] >= 0) & (ones["tty_cursor"] <= (2, 5))).all()


def test_memory_does_not_grow_with_a_records_length(tmp_path):
    path = write(tmp_path / "long", record(b"\r" * 30_000_000 + b"far", OUTPUT) + game([b"!"]))
    tracemalloc.start()
    try:
        frames = read(Converter(2, 8, 3), path)
        assert tracemalloc.get_traced_memory()[1] < 20_000_000
    finally:
        tracemalloc.stop()
    assert first_row(frames) == b"far!"


# ---- Bad calls


def test_bad_calls_are_refused_and_lose_nothing(tmp_path):
    converter = Converter(2, 8, 3)
    with pytest.raises(CallOrderError, match="load_ttyrec"):
        converter.convert(*arrays(1, 2, 8))
    converter.load_ttyrec(write(tmp_path / "game", GOOD), gameid=5, part=2)
    os.mkfifo(tmp_path / "pipe")
    for name, problem in [("none", "No such file"), ("pipe", "not a regular file"), (".", "not a regular file")]:
        with pytest.raises(OSError, match=problem):
            converter.load_ttyrec(tmp_path / name)
    parts = arrays(3, 2, 8)
    for bad in (np.zeros(6, np.int32)[::2], np.broadcast_to(np.int32(0), 3), np.zeros(2, np.int32), None):
        with pytest.raises(ValueError, match=r"^scores: "):
            converter.convert(*parts[:-1], bad)
    assert (converter.convert(*parts), converter.convert(*arrays(3, 2, 8))) == (1, 3)
    assert (converter.gameid, converter.part, parts[0][1, 0, :2].tobytes()) == (5, 2, b"ab")


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        ((24, 80, 4), "ttyrec_version"),
        ((1, 80, 1), "term_rows"),
        ((24, 80, 1, 24, 79), "term_cols"),
        ((24, 10**9, 1), "cols"),
    ],
)
def test_bad_sizes_are_refused(arguments, name):
    with pytest.raises(ValueError, match=f"^{name} must be"):
        Converter(*arguments)
