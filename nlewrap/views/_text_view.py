"""The value that holds a game in words."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from nlewrap._util.pickling import stored_as
from nlewrap.knowledge import Terrain

_HEADINGS = ("Messages", "Status", "Inventory", "Map", "In view", "Directions", "Prompt")

# A player can type any byte into a name, and none may reach a terminal as a control code.
PRINTABLE = bytes(byte if 32 <= byte < 127 or byte in b"\n" else ord("?") for byte in range(256))

Facts = tuple[Any, ...]  # the fields of a `Line` from `cell` on, as plain values
Lines = tuple[list[str], list[Facts]]


@stored_as("nlewrap.views.text")
class Line(NamedTuple):
    """A line of a `TextView`, with the data that it tells of.

    Attributes:
        part: The field of the view that has it, such as "sights".
        cell: The `(x, y)` of a sight, of the end of a direction, or of the hero for what is underfoot.
        terrain: The ground in that cell.
        monster: Its row of `monsters`, to index by `Monster`.
        item: Its row of `inventory` or `objects`, or the first of `underfoot`, to index by `Item`.
    """

    part: str
    text: str
    cell: tuple[int, int] | None = None
    terrain: Terrain | None = None
    monster: tuple[int, ...] | None = None
    item: tuple[int, ...] | None = None


class _Parts(NamedTuple):
    messages: str
    status: str
    inventory: str
    map: str
    sights: str
    directions: str
    prompt: str


@stored_as("nlewrap.views.text")
class TextView(_Parts):
    """A game in words, part by part, in printable ASCII. `str` joins the parts that are not empty, under headings.

    It is a named tuple of strings: `messages`, `status`, `inventory`, `map`, `sights`, `directions` and `prompt`.
    """

    _facts: Mapping[str, Sequence[Facts]] = {}  # for each part, those of its first lines

    def __str__(self) -> str:
        return "\n\n".join([f"{heading}:\n{part}" for heading, part in zip(_HEADINGS, self, strict=True) if part])

    def _replace(self, **parts: str) -> TextView:
        view = TextView(*_Parts(*self)._replace(**parts))
        view._facts = {part: facts for part, facts in self._facts.items() if part not in parts}
        return view

    def lines(self) -> list[Line]:
        """Returns the lines of every part, in order."""
        return [
            Line(part, text, facts[0], Terrain(facts[1]), *facts[2:])
            if facts and facts[0]
            else Line(part, text, *facts)
            for part, whole in zip(self._fields, self, strict=True)
            for text, facts in itertools.zip_longest(whole.splitlines(), self._facts.get(part, ()), fillvalue=())
            if isinstance(text, str)
        ]

    def where(self, keep: Callable[[Line], object]) -> TextView:
        """Returns a view with only the lines for which `keep` is true."""
        kept = [line for line in self.lines() if keep(line)]
        parts = {part: [line for line in kept if line.part == part] for part in self._fields}
        view = TextView(*("\n".join(line.text for line in lines) for lines in parts.values()))
        view._facts = {part: [line[2:] for line in lines] for part, lines in parts.items()}
        return view
