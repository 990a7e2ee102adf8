"""The folder that `record=` writes to."""

import copy
import errno
import functools
import gc
import itertools
import os
import pickle
import resource
import signal

import child
import pytest
from recordings import interrupted
from replay_internals import ReplayFolder, history_of, read_index

import nlewrap


@pytest.fixture(scope="module")
def history():
    game = nlewrap.Game(("blstats",))
    game.reset(nlewrap.Seeds(1, 2))
    for key in b"hjkl":
        game.step(key)
    return history_of(game.snapshot().replay())


def scores(folder):
    index = read_index(folder)
    return [index[path.name]["score"] for path in sorted(folder.glob("*.replay"))]


def test_files_sort_in_the_order_of_adding_and_each_has_its_outcome(tmp_path, history):
    folder = ReplayFolder(tmp_path / "new" / "games")
    assert list(folder.path.iterdir()) == []
    for score in range(12):
        folder.add(history, {"score": score, "killer": 'a "gnome"\n\xe9'})
    assert scores(folder.path) == list(range(12))
    assert {outcome["killer"] for outcome in read_index(folder.path).values()} == {'a "gnome"\n\xe9'}
    assert {nlewrap.Replay.load(path).keys for path in folder.path.glob("*.replay")} == {b"hjkl"}
    assert len(list(folder.path.iterdir())) == 13


def test_copies_share_a_folder(tmp_path, history):
    folder = ReplayFolder(tmp_path)
    folder.add(history, {"score": 0})
    for score, other in enumerate([copy.deepcopy(folder), pickle.loads(pickle.dumps(folder)), folder], 1):
        other.add(history, {"score": score})
    assert sorted(scores(tmp_path)) == [0, 1, 2, 3]


def test_forks_share_a_folder(tmp_path):
    child.output_of(f"""
        import os, nlewrap
        from replay_internals import ReplayFolder, history_of
        game = nlewrap.Game(("blstats",))
        game.reset(nlewrap.Seeds(1, 2))
        history, folder = history_of(game.snapshot().replay()), ReplayFolder({str(tmp_path)!r})
        folder.add(history, dict(score=0))
        is_parent = bool(os.fork())
        for score in range(1 + is_parent, 101, 2):
            folder.add(history, dict(score=score))
        os.wait() if is_parent else os._exit(0)
    """)
    assert sorted(scores(tmp_path)) == list(range(101))


@pytest.mark.parametrize("full_file", ["replay", "index"])
def test_a_full_disk_is_an_error_and_leaves_nothing_half_written(tmp_path, history, full_file):
    folder = ReplayFolder(tmp_path)
    folder.add(history, {"score": 0, "killer": "x" * 5000})
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    room = 100 if full_file == "replay" else max(map(len, before.values())) + 10
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(OSError, match=f"can't record a replay in {tmp_path}: {os.strerror(errno.EFBIG)}"):
            folder.add(history, {"score": 1})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    folder.add(history, {"score": 2})
    assert scores(tmp_path) == [0, 2]


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
def test_adding_again_after_ctrl_c_at_any_line_saves_the_episode_once(tmp_path, history):
    gc.collect()
    folder, descriptors = ReplayFolder(tmp_path), len(os.listdir("/proc/self/fd"))
    for count in itertools.count(1):
        add = functools.partial(folder.add, history, {"score": count})
        was_interrupted = interrupted(add, count)
        add()
        if not was_interrupted:
            break
    assert scores(tmp_path) == list(range(1, count + 1)) and count > 30
    assert next(tmp_path.glob("*.jsonl")).read_text().count("\n") == count == len(list(tmp_path.iterdir())) - 1
    assert len(os.listdir("/proc/self/fd")) <= descriptors


def test_a_line_with_any_byte_changed_does_not_count(tmp_path, history):
    ReplayFolder(tmp_path).add(history, {"score": 12, "role": "val"})
    (index,) = tmp_path.glob("*.jsonl")
    line = index.read_bytes()
    for place in range(len(line) - 1):
        index.write_bytes(line[:place] + bytes([line[place] ^ 1]) + line[place + 1 :])
        assert read_index(tmp_path) == {}
    index.write_bytes(b"[1]\n" + b"[" * 100_000 + b"\n" + line.replace(b"\n", b"\r\n"))
    assert list(read_index(tmp_path).values()) == [{"score": 12, "role": "val"}]


def test_an_unusable_folder_is_refused(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(OSError, match="file: it is not a folder"):
        ReplayFolder(tmp_path / "file")
    with pytest.raises(OSError, match=r"can't record replays in .*below: Not a directory"):
        ReplayFolder(tmp_path / "file" / "below")
    with pytest.raises(TypeError, match="record must be the path of a folder, not True"):
        ReplayFolder(True)
    with pytest.raises(ValueError, match="empty"):
        ReplayFolder("")
