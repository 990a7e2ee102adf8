"""The question that a game is waiting on, as data."""

from __future__ import annotations

import enum
from dataclasses import dataclass, field
from typing import NamedTuple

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
