"""A player's rc file: reading it, and leaving out what NetHack would complain of and skip."""

from __future__ import annotations

import dataclasses
import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from nlewrap._core.settings.config import Config, complaint_about
from nlewrap._core.settings.options import Option, parse

MAX_SECTIONS = 100
MAX_SKIPPED = 500
_FOLDERS = re.compile(r"(HACK|LEVEL|SAVE|BONES|DATA|SCORE|LOCK|CONFIG|TROUBLE|SOUND)DIR|LEVELS|SAVE|SOUND|QT_\w+")
_AS_OPTIONS = {"NAME": "name", "ROLE": "role", "CHARACTER": "role"}


class Statement(NamedTuple):
    lines: range  # from 0, with its continuation lines
    text: str

    @property
    def place(self) -> str:
        first, last = self.lines[0] + 1, self.lines[-1] + 1
        return f"line {first}" if first == last else f"lines {first} to {last}"

    @property
    def keyword(self) -> str:
        return re.split("[=:]", self.text)[0].strip().upper()

    @property
    def has_options(self) -> bool:
        return len(self.keyword) >= 4 and "OPTIONS".startswith(self.keyword)

    @property
    def options(self) -> list[Option]:
        value = re.split("[=:]", self.text + "=", maxsplit=1)[1][:-1]
        if self.keyword in _AS_OPTIONS:
            return parse([f"{_AS_OPTIONS[self.keyword]}:{value}"])
        return parse([value]) if self.has_options else []

    @property
    def idle_because(self) -> str | None:
        if self.keyword == "WIZKIT":
            return 'give its wishes as reset(options={"wizkit_items": [...]})'
        return "games here have no folders, sounds or windows" if _FOLDERS.fullmatch(self.keyword) else None


def statements(rc: str) -> Iterator[Statement]:
    lines, first = [*rc.split("\n"), ""], 0
    for last, line in enumerate(lines):
        if not line.endswith("\\"):
            parts = (part.removesuffix("\\").strip() for part in lines[first : last + 1])
            yield Statement(range(first, last + 1), " ".join(part for part in parts if part and part[0] != "#"))
            first = last + 1


def _as_each_section_is_read(rc: str) -> list[str]:
    """CHOOSE picks a section at random, so a bad line in one would otherwise fail some later reset."""
    choices = re.finditer(r"^[ \t]*CHOOSE[ \t]*[=:](.*[^\\\n])$", rc, re.IGNORECASE | re.MULTILINE)
    sections = [(choice.span(1), name) for choice in choices for name in choice[1].rstrip().split(",")]
    if len(sections) > MAX_SECTIONS:
        raise ValueError(f"rcfile is over the limit of {MAX_SECTIONS} sections to CHOOSE from")
    return [rc, *(rc[:start] + name + rc[end:] for (start, end), name in sections)]


def _mended(config: Config, statement: Statement, complaint: str) -> tuple[str, list[str]]:
    """What stays of it, and a note on each thing that goes. As in NetHack, a bad option spares those beside it."""
    options = [option.text for option in statement.options] if statement.has_options else []
    found = {text: complaint_about(config, f"OPTIONS={text}")[1] for text in options}
    if not any(found.values()):
        return "", [f"{statement.place}: {statement.text[:200]!r} is skipped: {complaint}"]
    good = ",".join(text for text in options if not found[text])
    notes = [f"{statement.place}: {text[:200]!r} is skipped: {why}" for text, why in found.items() if text and why]
    return good and f"OPTIONS={good}", notes


@functools.lru_cache(maxsize=32)
def without_bad_lines(config: Config) -> tuple[Config, tuple[str, ...]]:
    """Also returns a note on each. The rest keep their numbers."""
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
