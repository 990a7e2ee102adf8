"""`Level.compile`: files as people save them, bad levels, batches and the cache."""

import itertools
import pickle
import shutil
import string
import subprocess
import textwrap
from importlib import metadata
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from level_internals import code_of_each, compiler, count_compiler_runs, limit_cache
from sample_levels import corridor, length_in, make

from nlewrap import Level

CLEAN = corridor(5)


def test_minihacks_files_compile_to_what_the_compiler_alone_makes_of_them(tmp_path):
    folder = Path(metadata.distribution("minihack").locate_file("minihack/dat"))
    paths = [path for path in sorted(folder.glob("*.des")) if "_tmp" not in path.name]  # that one is a template
    program = metadata.distribution("nle").locate_file("nle/nethackdir/lev_comp")
    assert len(paths) > 30
    for path, code in zip(paths, code_of_each([path.read_text() for path in paths]), strict=True):
        subprocess.run([program, path], cwd=tmp_path, check=True)
        assert code == (tmp_path / "mylevel.lev").read_bytes(), path.name
        (tmp_path / "mylevel.lev").unlink()


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.rstrip().encode(),
        (CLEAN + "# the end").encode(),
        f'\n\n  # an old name was MAZE: "café"\n{CLEAN}'.encode("latin-1"),
        f"# {'é' * 2000}\n{CLEAN}".encode(),
        CLEAN.replace("MAP\n", "MAP \t\n").encode(),
        corridor(5, "a name.with dots/and far too many letters").encode(),
        corridor(5, "").encode(),
        CLEAN.replace("\n", "\r\r\n").encode(),
        textwrap.indent(CLEAN, "    ").encode(),
        textwrap.indent(CLEAN, "\t").encode(),
        CLEAN.replace("down", 'down  # the "goal').encode(),
        CLEAN.replace("MAP\n.", "MAP\n# the hall\n\t.").encode(),
        (corridor(3) + corridor(5, "mylevel") + corridor(4)).encode(),
    ],
    ids=range(16),
)
def test_a_file_as_people_save_it_is_the_clean_level(saved, tmp_path):
    (tmp_path / "my level.des").write_bytes(saved)
    by_path, by_name = Level.compile([tmp_path / "my level.des", str(tmp_path / "my level.des")])
    assert by_path == by_name == pickle.loads(pickle.dumps(by_path))
    assert code_of_each([by_path.source]) == code_of_each([CLEAN])


def test_a_name_is_never_a_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = "/proc/self/cwd"  # short enough for the compiler
    assert length_in(make(corridor(7, name)).reset()[0]["chars"]) == 7
    for second in (f'LEVEL: "{name}"', f'LEVEL\n# between\n:\n"{name}\n"'):
        with pytest.raises(ValueError, match="line 10: a second level"):
            Level.compile(CLEAN + second)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + 'MONSTER: "newtt", random', r'line 10, pos \d+: Unknown monster.*\n +MONSTER: "newtt"'),
        ("# first\r\n" + CLEAN + "STAIRS: (1,0), down", 'line 11, .*syntax error at "STAIRS"'),
        (CLEAN.replace("ENDMAP", ""), "line 4: this MAP has no ENDMAP"),
        (corridor(77), "Map too large"),
        (corridor(5000), "line 4: this MAP is over the limit"),
        (CLEAN + f'MESSAGE: "{"a" * 256}"', "line 10: .* over the limit of 255 bytes"),
        (CLEAN + "#" * 300_000, "over the limit of 256 KiB"),
        (CLEAN.encode("utf-16").decode("latin-1"), "line 1: .*save the file as UTF-8"),
        ("", "no heading"),
        ("MAP\n...\nENDMAP\n", "no heading"),
        (CLEAN.replace('"ordinary"', "\u201cordinary\u201d"), "line 7: '\u201c' is not plain ASCII"),
        (CLEAN + "FOUNTAIN:\xa0random", r"line 10: '\\xa0' is not plain ASCII"),
        (CLEAN.replace("\nENDMAP", "\t\nENDMAP"), r"line 5: '\\t' is no kind of terrain"),
    ],
    ids=range(13),
)
def test_a_bad_level_is_refused_with_the_cause(text, message):
    with pytest.raises(ValueError, match=f"^bad level at position 1, taken for text: .*{message}"):
        Level.compile([corridor(3), text, corridor(4)])


def test_a_map_may_have_just_the_characters_that_the_compiler_takes(tmp_path):
    texts = {char: CLEAN.replace("MAP\n.", f"MAP\n.{char}") for char in string.printable.strip()}
    for (char, text), code in zip(texts.items(), code_of_each(list(texts.values())), strict=True):
        if isinstance(code, str):
            (tmp_path / "a.des").write_text(text)
            assert f"{char!r} is no kind of terrain" in code
            assert subprocess.run([compiler._COMPILER, "a.des"], cwd=tmp_path, capture_output=True).returncode


def test_what_is_no_level(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"taken for a path.*missing\.des"):
        Level.compile("missing.des")
    (tmp_path / "empty.des").touch()
    with pytest.raises(ValueError, match=r"taken for the file .*empty\.des: its text has no heading"):
        Level.compile(tmp_path / "empty.des")
    for wrong in (CLEAN.encode(), 3, [None], {CLEAN: 1}):
        with pytest.raises(TypeError, match="a level must be"):
            Level.compile(wrong)
    assert Level.compile([]) == []


def test_the_compilers_warnings_are_passed_on():
    with pytest.warns(UserWarning, match='line 7 : WARNING : Unknown room type "kitchen"'):
        Level.compile(CLEAN.replace("ordinary", "kitchen"))


KINDS = [
    CLEAN,
    corridor(4) + "$place = (1,0)\nFOUNTAIN: $place\n",
    corridor(4) + "FOUNTAIN: $place\n",  # which only the other level defines
    'LEVEL: "rooms"\nROOM: "ordinary", lit, random, random, (3,3) {\nSTAIR: random, down\n}\n',
    'LEVEL: "rooms"\nBRANCH: (0,0,3,0), (1,0,1,0)\n',  # which is within only another level's map
    CLEAN + 'MESSAGE: "open',
    CLEAN + "IF [50%] {\n",
]
ALONE = [code_of_each([kind])[0] for kind in KINDS]


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, len(KINDS) - 1), min_size=2, max_size=6))
def test_a_level_compiles_in_a_batch_as_it_does_alone(kinds):
    assert [type(one) for one in ALONE] == [bytes, bytes, str, bytes, str, str, str]
    assert code_of_each([KINDS[kind] for kind in kinds]) == [ALONE[kind] for kind in kinds]


def test_a_batch_is_one_run_and_the_cache_keeps_the_latest(monkeypatch):
    runs = count_compiler_runs(monkeypatch)
    limit_cache(monkeypatch, 3)
    texts = [corridor(length) for length in (2, 3, 3, 4, 5)]
    levels = Level.compile(texts)
    assert [level.source for level in levels] == texts
    assert Level.compile(texts[1]) is levels[2]
    assert len(runs) == 1
    assert Level.compile(texts[0]) == levels[0]
    assert len(runs) == 2


def test_bad_levels_cost_no_more_than_good_ones(monkeypatch):
    runs = count_compiler_runs(monkeypatch)
    texts = (f"{CLEAN}GOLD: {amount}, random\nSTAIRS: random, down\n" for amount in itertools.count(1))
    with pytest.raises(ValueError, match="position 0"):
        Level.compile(texts)
    assert len(runs) <= 2
    runs.clear()
    assert all("syntax error" in one for one in code_of_each(list(itertools.islice(texts, 30))))
    assert sum(map(len, runs)) <= 4 * 30  # as a level maker's are compiled: each gets its own complaint


def test_the_compiler_runs_without_its_mode_and_within_a_time_limit(tmp_path, monkeypatch):
    expected = code_of_each([CLEAN])
    monkeypatch.setattr(compiler, "_COMPILER", Path(shutil.copyfile(compiler._COMPILER, tmp_path / "lev_comp")))
    assert code_of_each([CLEAN]) == expected
    (tmp_path / "lev_comp").write_text("#!/bin/sh\nexec sleep 10\n")
    monkeypatch.setattr(compiler, "SECONDS_ALLOWED", 0.05)
    with pytest.raises(TimeoutError, match="level compiler was stopped"):
        code_of_each([CLEAN])
