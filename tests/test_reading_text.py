"""The one reader of users' text files."""

import os

import pytest

from tests.support.replay_internals import read_text


@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, mark, line_end):
    (tmp_path / "file").write_bytes(mark + line_end.join([b"caf\xc3\xa9", b"caf\xe9", b""]))
    assert read_text("the file", tmp_path / "file", 1024) == "café\ncaf\udce9\n"


def test_the_limit_counts_bytes(tmp_path):
    (tmp_path / "file").write_text("é" * 512, "utf-8")
    assert len(read_text("the file", tmp_path / "file", 1024)) == 512
    (tmp_path / "file").write_text("é" * 513, "utf-8")
    with pytest.raises(ValueError, match=r"the file .*file is over the limit of 1 KiB"):
        read_text("the file", tmp_path / "file", 1024)


def test_what_is_no_text_file_is_refused(tmp_path):
    (tmp_path / "wide").write_text("text", "utf-16")
    os.mkfifo(tmp_path / "pipe")
    for name, words in [("wide", "save the file as UTF-8"), ("pipe", "not a regular file"), ("", "not a regular file")]:
        with pytest.raises(ValueError, match=words):
            read_text("the file", tmp_path / name, 1024)
    with pytest.raises(TypeError, match="the file must be a path, not int"):
        read_text("the file", 0, 1024)
