"""A player's rc file: reading it, and leaving out what NetHack would complain of and skip."""

from __future__ import annotations

import dataclasses
import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from nlewrap._core.settings.config import Config, complaint_about
from nlewrap._core.settings.options import Option, full_names, parse
from nlewrap._gamedata import characters

MAX_SECTIONS = 100
MAX_SKIPPED = 500
_FOLDERS = full_names(
    "HACKDIR:4 LEVELDIR:4 LEVELS:4 SAVEDIR:4 BONESDIR:5 DATADIR:4 SCOREDIR:4 LOCKDIR:4 CONFIGDIR:4 TROUBLEDIR:4"
)
_KEYWORDS = full_names("OPTIONS:4 CHARACTER:4 DOGNAME CATNAME BOULDER")
_AS_OPTIONS = ("NAME", "ROLE", "CHARACTER", "DOGNAME", "CATNAME", "BOULDER")


class Statement(NamedTuple):
    """One statement of an rc file, such as `OPTIONS=time`."""

    lines: range  # from 0, with its continuation lines
    text: str

    @property
    def place(self) -> str:
        first, last = self.lines[0] + 1, self.lines[-1] + 1
        return f"line {first}" if first == last else f"lines {first} to {last}"

    @property
    def keyword(self) -> str:
        """What stands before the equals sign, in full if it stands for options."""
        written = re.split("[=:]", self.text)[0].strip().upper()
        return _KEYWORDS.get(written, written)

    @property
    def has_options(self) -> bool:
        return self.keyword == "OPTIONS"

    @property
    def options(self) -> list[Option]:
        value = re.split("[=:]", self.text + "=", maxsplit=1)[1][:-1]
        if self.keyword in _AS_OPTIONS:
            return parse([f"{self.keyword.lower()}:{value}"])
        return parse([value]) if self.has_options else []

    @property
    def idle_because(self) -> str | None:
        if self.keyword == "WIZKIT":
            return 'give its wishes as reset(options={"wizkit_items": [...]})'
        if self.keyword in ("ROLE", "CHARACTER") and not characters.identify(self.options[0].value, "role"):
            return "NetHack has no such role"
        is_outside = self.keyword in _FOLDERS or self.keyword.startswith(("SOUND", "QT_"))
        return "games here have no folders, sounds or windows" if is_outside else None


def statements(rc: str) -> Iterator[Statement]:
    lines, first = [*rc.split("\n"), ""], 0
    for last, line in enumerate(lines):
        if not line.endswith("\\"):
            parts = (part.removesuffix("\\").strip() for part in lines[first : last + 1])
            yield Statement(range(first, last + 1), " ".join(part for part in parts if part and part[0] != "#"))
            first = last + 1


def _as_each_section_is_read(rc: str) -> list[str]:
    """The file, and a copy for each section that CHOOSE may pick, since a bad line there would fail a later reset."""
    choices = re.finditer(r"^[ \t]*CHOOSE[ \t]*[=:](.*[^\\\n])$", rc, re.IGNORECASE | re.MULTILINE)
    sections = [(choice.span(1), name) for choice in choices for name in choice[1].rstrip().split(",")]
    if len(sections) > MAX_SECTIONS:
        raise ValueError(f"rcfile is over the limit of {MAX_SECTIONS} sections to CHOOSE from")
    return [rc, *(rc[:start] + name + rc[end:] for (start, end), name in sections)]


def _mended(config: Config, statement: Statement, complaint: str) -> tuple[str, list[str]]:
    """What stays of a bad statement, and a note on each thing that goes. A bad option spares those beside it."""
    options = [option.text for option in statement.options] if statement.has_options else []
    found = {text: complaint_about(config, f"OPTIONS={text}")[1] for text in options}
    if not any(found.values()):
        return "", [f"{statement.place}: {statement.text[:200]!r} is skipped: {complaint}"]
    good = ",".join(text for text in options if not found[text])
    notes = [f"{statement.place}: {text[:200]!r} is skipped: {why}" for text, why in found.items() if text and why]
    return good and f"OPTIONS={good}", notes


@functools.lru_cache(maxsize=32)
def without_bad_lines(config: Config) -> tuple[Config, tuple[str, ...]]:
    """The Config without the lines that NetHack can't read, and a note on each. The rest keep their numbers."""
    rc = config.rcfile
    notes: list[str] = []
    for _ in range(MAX_SKIPPED + 1):
        complaints = (complaint_about(config, text) for text in _as_each_section_is_read(rc))
        line, complaint = next(((line, complaint) for line, complaint in complaints if line), (0, ""))
        if not line:
            return dataclasses.replace(config, rcfile=rc), tuple(notes)
        lines = rc.split("\n")
        bad = next(one for one in statements(rc) if min(line, len(lines)) - 1 in one.lines)
        kept, skipped = _mended(config, bad, complaint)
        lines[bad.lines.start : bad.lines.stop] = [kept] + [""] * (len(bad.lines) - 1)
        rc = "\n".join(lines)
        notes += skipped
    raise ValueError(f"rcfile has over {MAX_SKIPPED} lines that NetHack can't read. The first is {notes[0]}")
