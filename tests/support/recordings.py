"""Making ttyrecs, and reading them with either library's `Converter`."""

import bz2
import importlib.metadata
import itertools
import struct
import sys
import tempfile
from pathlib import Path

import needs
import numpy as np

OUTPUT, KEY, SCORE = range(3)
PARTS = ("tty_chars", "tty_colors", "tty_cursor", "timestamps", "keypresses", "scores")


def samples_folder():
    """NLE's wheel has real recordings, by people on alt.org and by NLE."""
    needs.nle()
    return Path(str(importlib.metadata.distribution("nle").locate_file("nle/tests")))


def record(body, channel=None, seconds=1, size=None):
    header = struct.pack("<iii", seconds, 7, len(body) if size is None else size)
    return header + (b"" if channel is None else bytes([channel])) + body


def game(screens, version=3):
    """The records of a game that prints each of `screens` and then gets a key, with a last one that NLE loses."""
    if version == 1:
        return b"".join(record(screen, seconds=step) for step, screen in enumerate([*screens, b"end"]))
    records = b""
    for step, screen in enumerate(screens):
        score = record(struct.pack("<i", 10 * step), SCORE) if version == 3 else b""
        records += record(screen, OUTPUT) + score + record(bytes([step % 256]), KEY, seconds=step)
    return records + record(b"end", OUTPUT)


def write(path, records, level=9):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(bz2.compress(records, level))
    return path


def arrays(length, rows=24, cols=80):
    shapes = [(rows, cols), (rows, cols), (2,), (), (), ()]
    dtypes = [np.uint8, np.int8, np.int16, np.int64, np.uint8, np.int32]
    return [np.zeros((length, *shape), dtype) for shape, dtype in zip(shapes, dtypes, strict=True)]


def read(converter, path, chunk=100):
    """All of a file's frames."""
    converter.load_ttyrec(str(path))
    chunks, left = [], 0
    while not left:
        parts = arrays(chunk, converter.rows, converter.cols)
        left = converter.convert(*parts)
        chunks.append([part[: chunk - left] for part in parts])
    return dict(zip(PARTS, map(np.concatenate, zip(*chunks, strict=True)), strict=True))


def read_with_nle(path, *arguments, chunk=100):
    """As in a new process. NLE keeps one setting of its terminals for the whole process, which this first puts back."""
    needs.nle()
    from nle._pyconverter import Converter

    with tempfile.TemporaryDirectory() as folder:
        read(Converter(2, 2, 1), write(Path(folder, "reset"), game([b"\x1b(B"], version=1)), chunk=2)
    return read(Converter(*arguments), path, chunk)


def assert_same(ours, theirs):
    assert list(ours) == list(theirs)
    for key in ours:
        np.testing.assert_array_equal(ours[key], theirs[key], err_msg=key, strict=True)


def interrupted(call, count):
    """Calls it with a KeyboardInterrupt at the `count`th line that it runs in nlewrap. Returns whether it got there."""
    lines = itertools.count(1)

    def trace(frame, event, _):
        if event == "line" and frame.f_globals["__name__"].startswith("nlewrap") and next(lines) == count:
            raise KeyboardInterrupt
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        call()
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(before)
    return False
