"""Reading an xlogfile, in which NetHack writes a line of `name=value` fields for each game that ends."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any, NamedTuple

from nlewrap._util.calls import warn_from_outside
from nlewrap.dataset._ttyrec_file import DatasetWarning

_NAMES = (
    "version points deathdnum deathlev maxlvl hp maxhp deaths deathdate birthdate uid role race gender align name "
    "death conduct turns achieve realtime starttime endtime gender0 align0 flags"
)
_TEXTS = "version role race gender align name death conduct achieve gender0 align0 flags"
# The fields that the database keeps, in the order of its columns.
COLUMNS: dict[str, type] = {name: str if name in _TEXTS.split() else int for name in _NAMES.split()}
_MISSING = "-1"
_MAX_INTEGER = 2**63 - 1  # SQLite's


class Entry(NamedTuple):
    """A line. `game` has a value for each of `COLUMNS`."""

    game: dict[str, Any]
    ttyrecname: str  # or empty


def as_file_name(text: str) -> str:
    """A field's text, with its bytes read as the system reads a file's name."""
    return os.fsdecode(text.encode("latin-1"))


def entry(line: bytes, separator: str) -> Entry:
    """Reads a line. Its texts are taken as Latin-1, as in NLE's databases."""
    pairs = (field.partition("=") for field in line.decode("latin-1").strip().split(separator))
    fields = {name: value for name, _, value in pairs}
    if fields.keys().isdisjoint(COLUMNS):
        raise ValueError("it has none of an xlogfile's fields")
    if "while" in fields:
        fields["death"] = f"{fields.get('death', _MISSING)} while {fields['while']}"
    game = {name: kind(fields.get(name, _MISSING)) for name, kind in COLUMNS.items()}
    if any(kind is int and abs(game[name]) > _MAX_INTEGER for name, kind in COLUMNS.items()):
        raise ValueError("a number is too large")
    return Entry(game, as_file_name(fields.get("ttyrecname", "")))


def entries(path: str) -> Iterator[Entry]:
    """A file's lines. Those that can't be read are left out, with one warning."""
    problems = []
    with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
        for number, line in enumerate(file, 1):
            if line.strip():
                try:
                    separator = "\t" if "\t" in line.strip() else ":"  # which NetHack used before 3.6
                    yield entry(line.encode(errors="surrogateescape"), separator)
                except ValueError as error:
                    problems.append(f"line {number}: {str(error)[:200]}")
    if problems:
        warn_from_outside(f"{len(problems):,} line(s) of {path} are left out, first {problems[0]}", DatasetWarning)
