"""An agent's notes, as a replay stores them: for each, its position and its size as uint32s, and then its UTF-8."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from typing import Any

MAX_SIZE = 16 * 1024 * 1024  # of an episode's, which leaves a replay room for its keys
_HEADER = struct.Struct("<II")


def checked(note: Any, size_so_far: int) -> bytes:
    """The text of a new note."""
    if not isinstance(note, str):
        raise TypeError(f"a note must be a str, not {type(note).__name__}")
    text = note[:MAX_SIZE].encode(errors="replace")
    if size_so_far + _HEADER.size + len(text) > MAX_SIZE:
        raise ValueError(f"with this note, the episode's would be over the limit of {MAX_SIZE >> 20} MiB")
    return text


def _entries(section: bytes) -> Iterator[tuple[int, int, int]]:
    """Each note's position, and where its entry starts and ends."""
    end = 0
    while end < len(section):
        position, size = _HEADER.unpack_from(section.ljust(end + _HEADER.size), end)
        yield position, end, (end := end + _HEADER.size + size)


def check(section: bytes, steps: int) -> None:
    latest = 0
    for position, _, end in _entries(section):
        if end > len(section) or not latest <= position <= steps:
            raise ValueError("its notes are cut short or out of order")
        latest = position


def before(section: bytes, position: int) -> bytes:
    """The notes of the steps that lead to `position`."""
    return section[: next((start for at, start, _ in _entries(section) if at >= position), None)]


def by_position(section: bytes) -> dict[int, list[str]]:
    notes: dict[int, list[str]] = {}
    for position, start, end in _entries(section):
        notes.setdefault(position, []).append(section[start + _HEADER.size : end].decode(errors="replace"))
    return notes
