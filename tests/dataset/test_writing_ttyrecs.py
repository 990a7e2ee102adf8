"""A ttyrec that is being written is always one whole bzip2 stream, however its process ends."""

import bz2
import functools
import itertools
import random

import child
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from recordings import assert_same, interrupted, read, read_with_nle
from replay_internals import StreamEnd

import nlewrap
from nlewrap.dataset import Converter

pytestmark = pytest.mark.filterwarnings("error::nlewrap.dataset.DatasetWarning")


def only_stream(path):
    stream = bz2.BZ2Decompressor()
    data = stream.decompress(path.read_bytes())
    assert stream.eof and not stream.unused_data
    return data


def keys_in(path):
    return read(Converter(24, 80, 3), path, 1000)["keypresses"].tobytes()


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(pieces=st.lists(st.binary(max_size=40), min_size=1, max_size=12))
def test_each_write_leaves_one_stream(tmp_path_factory, pieces):
    (path := tmp_path_factory.getbasetemp() / "stream").write_bytes(b"")
    end = StreamEnd(0)
    for count, piece in enumerate(pieces, 1):
        end = end.extend(path, piece)
        assert only_stream(path) == b"".join(pieces[:count])


def test_a_write_of_several_blocks_that_bzip2_makes_longer(tmp_path):
    data = bytes(byte for byte in random.Random(0).randbytes(200_000) for _ in range(4))
    (tmp_path / "stream").touch()
    StreamEnd(0).extend(tmp_path / "stream", data)
    assert only_stream(tmp_path / "stream") == data


@pytest.mark.parametrize(("ending", "steps"), [("return", 1100), ("os.kill(os.getpid(), signal.SIGTERM)", 1024)])
def test_a_worker_that_ends_in_mid_game(tmp_path, ending, steps):
    child.output_of(f"""
        import multiprocessing, os, signal, gymnasium as gym, nlewrap
        env = gym.make("nlewrap/NetHackChallenge-v0", save_ttyrec_every=1, savedir={str(tmp_path)!r})

        def play():
            env.reset(seed=0)
            for _ in range(1100):
                env.step(env.unwrapped.actions.index(ord(":")))
            {ending}

        worker = multiprocessing.get_context("fork").Process(target=play)
        worker.start(), worker.join()
    """)
    (path,), (log,) = tmp_path.glob("*.bz2"), tmp_path.glob("*.xlogfile")
    assert steps - 1 <= keys_in(path).count(b":") <= steps
    assert log.read_text().count("death=quit") == (ending == "return")
    assert_same(read(Converter(24, 80, 3), path), read_with_nle(path, 24, 80, 3))


def test_ctrl_c_at_any_line_of_a_write_loses_no_record(tmp_path):
    game = nlewrap.Game(("tty_cursor",))
    for count in itertools.count(1):
        game.reset(nlewrap.Seeds(1, 2), ttyrec=tmp_path / f"{count}.bz2")
        for _ in range(511):
            game.step(27)
        was_interrupted = interrupted(functools.partial(game.step, 27), count)
        game.step(ord(":"))
        pressed = game.snapshot().replay().keys
        game.reset(nlewrap.Seeds(1, 2))
        assert keys_in(tmp_path / f"{count}.bz2").endswith(pressed)
        if not was_interrupted:
            break
    assert count > 30


def test_two_games_that_share_a_file_spoil_nothing_of_each_other(tmp_path):
    games = {key: nlewrap.Game(("tty_cursor",)) for key in b"\x1b:"}
    for game in games.values():
        game.reset(nlewrap.Seeds(1, 2), ttyrec=tmp_path / "both.bz2")
    for _, (key, game) in itertools.product(range(1100), games.items()):
        game.step(key)
    for game in games.values():
        game.close()
    records = bz2.decompress((tmp_path / "both.bz2").read_bytes())
    assert [records.count(b"\1\0\0\0\1%c" % key) for key in games] == [1100, 1100]
