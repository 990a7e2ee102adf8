"""The question that a game is waiting on, as data."""

from __future__ import annotations

import enum
import functools
import struct
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nlewrap._gamedata.symbols import DEFAULT, Symbols, read_symbols
from nlewrap._native import check, ffi, lib

__all__ = ["Choice", "Prompt", "PromptKind"]


class PromptKind(str, enum.Enum):
    """Each equals its value, so `prompt.kind == "menu"` works."""

    YES_NO = "yes_no"  # one of a few listed letters
    ITEM = "item"
    DIRECTION = "direction"
    POSITION = "position"  # a cursor to move over the map
    TEXT_ENTRY = "text_entry"
    KEY = "key"  # any other question that one key answers
    MENU = "menu"
    TEXT_WINDOW = "text_window"
    MORE = "more"

    def __str__(self) -> str:
        return self.value


class Choice(NamedTuple):
    """`key` goes to `Game.step`. In a menu it works only while `page` is on show."""

    key: int
    text: str
    page: int = 0
    selected: bool = False


@dataclass(frozen=True)
class Prompt:
    """An open question.

    Attributes:
        text: The question, the message before a --More--, or every line of a menu or a window.
        choices: The answers. A menu's come from all of its pages.
        controls: The other keys that do something here, such as "cancel", "confirm" and "next page".
        page: The page on show, from 0.
        pages: The text of each page.
        max_choices: 1, or for a menu 0 if it is only for reading and None if it takes any number.
        default: The key that Enter stands for at a yes/no question, if any.
        typed: At a text entry, what Enter would send.
        cursor: While a position is picked, the cursor's `(x, y)` on the map.
    """

    kind: PromptKind
    text: str
    choices: tuple[Choice, ...]
    controls: tuple[Choice, ...]
    page: int
    pages: tuple[str, ...] = field(repr=False)
    max_choices: int | None
    default: int | None
    typed: str
    cursor: tuple[int, int] | None


_KINDS = {getattr(lib, f"NW_PROMPT_{kind.name}"): kind for kind in PromptKind}
_RECORD_HEADER = struct.Struct("<BBHB")
_USUAL_SIZE = 2048
_LINE, _TYPED, _SELECTED_CHOICE, _CONTROL = lib.NW_LINE, lib.NW_TYPED, lib.NW_SELECTED_CHOICE, lib.NW_CONTROL


def _read_prompt(handle: Any, room: int = _USUAL_SIZE) -> Prompt | None:
    native, buffer = ffi.new("nw_prompt *"), ffi.new("char[]", room)
    check(lib.nw_env_prompt(handle, native, buffer, room))
    if not native.kind:
        return None
    size = native.size
    if size > room:
        return _read_prompt(handle, size)
    records, cursor = ffi.unpack(buffer, size), (native.x, native.y)
    facts = native.page, native.page_count, native.picks, native.preset
    return _parse_prompt(native.kind, records, *facts, cursor, _symbols_in(records, handle))


def _symbols_in(text: bytes, handle: Any) -> Symbols:
    """A line about a cell of the map begins with its symbol."""
    return DEFAULT if text.isascii() else read_symbols(handle)


# The same few prompts come again and again, and parsing one costs more than a step.
@functools.lru_cache(maxsize=128)
def _parse_prompt(
    native_kind: int,
    records: bytes,
    shown_page: int,
    page_count: int,
    picks: int,
    preset: int,
    cursor: tuple[int, int],
    symbols: Symbols,
) -> Prompt:
    lines: list[list[str]] = [[] for _ in range(page_count)]
    choices: list[Choice] = []
    controls: list[Choice] = []
    typed, end = "", 0
    while end < len(records):
        role, key, page, length = _RECORD_HEADER.unpack_from(records, end)
        end += _RECORD_HEADER.size + length
        text = symbols.decode(records[end - length : end])
        if role == _LINE:
            lines[page].append(text.replace("\n", " "))  # the top line wraps a long message
        elif role == _TYPED:
            typed = text
        else:
            (controls if role == _CONTROL else choices).append(Choice(key, text, page, role == _SELECTED_CHOICE))
    kind, pages = _KINDS[native_kind], tuple(map("\n".join, lines))
    return Prompt(
        kind=kind,
        text="\n".join(pages),
        choices=tuple(choices),
        controls=tuple(controls),
        page=shown_page,
        pages=pages,
        max_choices=(0, 1, None)[picks] if kind is PromptKind.MENU else 1,
        default=preset or None,
        typed=typed,
        cursor=cursor if kind is PromptKind.POSITION else None,
    )


def _read_messages(handle: Any) -> list[str]:
    buffer, size = ffi.new("char[]", lib.NW_MAX_MESSAGES_SIZE), ffi.new("size_t *")
    check(lib.nw_env_messages(handle, buffer, size))
    text = ffi.unpack(buffer, size[0])
    # A question ends with a space, for the cursor.
    return [message.rstrip() for message in _symbols_in(text, handle).decode(text).split("\0")[:-1]]


def _read_mask(handle: Any, keys: bytes) -> NDArray[np.bool_]:
    mask = np.empty(len(keys), np.bool_)
    check(lib.nw_env_action_mask(handle, keys, len(keys), ffi.from_buffer("bool[]", mask)))
    return mask
