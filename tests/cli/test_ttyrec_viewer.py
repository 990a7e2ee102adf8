"""`nlewrap replay` on ttyrecs, and the recording of a `Game` that the docs show."""

import bz2
import gzip
import lzma
import re
import struct
from pathlib import Path

import internals
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import nlewrap
from nlewrap import dataset
from nlewrap.cli import main

KEYS = b"\x1bsjji\x1bhhllkk"
COMPRESSORS = {"": bytes, ".bz2": bz2.compress, ".gz": gzip.compress, ".xz": lzma.compress}


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    """The file, and the screen before each key and after the last."""
    path = tmp_path_factory.mktemp("ttyrecs") / "game.ttyrec3.bz2"
    with nlewrap.Game(("tty_chars",), "val-hum-law-fem") as game:
        screens = [game.reset(nlewrap.Seeds(1, 2), ttyrec=path)["tty_chars"].copy()]
        screens += [game.step(key)[0]["tty_chars"].copy() for key in KEYS]
    return path, screens


def as_version(path, version):
    data, kept = bz2.decompress(path.read_bytes()), b""
    while data:
        size, channel = struct.unpack_from("<IB", data, 8)
        if channel < version:
            kept += data[: 12 + (version > 1)] + data[13 : 13 + size]
        data = data[13 + size :]
    return kept


def shown(capsys, *arguments):
    assert main(["replay", *map(str, arguments)]) == 0
    return capsys.readouterr().out.splitlines()


def lines_of(screen):
    return [row.tobytes().decode().rstrip() for row in screen]


@pytest.mark.parametrize("suffix", COMPRESSORS)
@pytest.mark.parametrize("version", [1, 2, 3])
def test_each_version_and_compression_shows_the_games_screens(recording, tmp_path, capsys, version, suffix):
    (original, screens), path = recording, tmp_path / f"game.ttyrec{suffix}"
    path.write_bytes(COMPRESSORS[suffix](as_version(original, version)))
    assert shown(capsys, path)[:24] == lines_of(screens[-1])
    if version > 1:
        assert shown(capsys, path, "--start", 5) == [*lines_of(screens[5]), f"Step 5 of {len(KEYS)}"]


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.integers(1, 14), st.lists(st.integers(-1, 14), min_size=1, max_size=8))
def test_seeking_gives_the_games_screens(recording, held, positions):
    path, screens = recording
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(internals.ttyrec_viewer, "_FRAMES_AT_A_TIME", held)
        timeline = internals.ttyrec_viewer.TtyrecTimeline(path)
    assert timeline.keys == KEYS
    for position in positions:
        timeline.seek(position)
        assert np.array_equal(timeline.frame()[0]["tty_chars"], screens[min(max(position, 0), len(KEYS))])


@pytest.mark.parametrize("suffix", ["", ".gz"])
def test_a_cut_file_shows_its_good_frames_and_says_so(recording, tmp_path, capsys, suffix):
    path = tmp_path / f"cut.ttyrec3{suffix}"
    path.write_bytes(COMPRESSORS[suffix](as_version(recording[0], 3))[:-3])
    lines = shown(capsys, path, "--start", 5)
    assert lines[:24] == lines_of(recording[1][5]) and f"{path} has only been read in part" in lines[-1]


@pytest.mark.parametrize("suffix", COMPRESSORS)
@pytest.mark.parametrize("data", [b"", b"This is no recording of a game."])
def test_another_kind_of_file_is_refused(tmp_path, capsys, suffix, data):
    path = tmp_path / f"game.ttyrec{suffix}"
    path.write_bytes(data)
    assert main(["replay", str(path)]) == 1
    assert f"can't load {path}" in capsys.readouterr().err


def test_a_gif(recording, tmp_path, capsys):
    shown(capsys, recording[0], "--gif", tmp_path / "game.gif", "--start", 4, "--stop", 5)
    with Image.open(tmp_path / "game.gif") as gif:
        assert gif.n_frames == 2 and np.asarray(gif.convert("L"))[22:-44].any()


def test_the_docs_recording_of_a_game_loads_as_a_data_set(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "watching.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"From a `Game`\s+```python\n(.*?)```", page, re.DOTALL)[1], {"nlewrap": nlewrap})
    [batch] = dataset.TtyrecDataset("mine", batch_size=1, seq_length=32, dbfilename="played.db")
    assert batch["keypresses"].tobytes().startswith(b"\x1bs#quit\ry")
