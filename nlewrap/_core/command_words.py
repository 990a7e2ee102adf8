"""The words for a command's parts, which replays write and language agents read and write."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nlewrap._core import reading
from nlewrap._core.core import Core
from nlewrap._gamedata import constants as c
from nlewrap._gamedata.key_names import COMPASS
from nlewrap._gamedata.tables import objdescr
from nlewrap.commands import ARGUMENTS, CHOICES, Direction, QuestionKind, Verb, command
from nlewrap.knowledge import Spell

VERBS = [verb.name.lower().replace("_", " ") for verb in Verb]
VERBS[Verb.LOOK] = "look here"  # to an agent, "look" asks for the whole text
DIRECTIONS = [COMPASS.get(way.name, way.name.lower()) for way in Direction]


class Row(NamedTuple):
    """A row that a command can choose."""

    label: str  # a letter for what is carried, nothing for what is as short as a label, or else a number
    name: str

    def __str__(self) -> str:
        return f"{self.label} - {self.name}" if self.label else self.name


def _numbered(names: list[str]) -> list[Row]:
    return [Row(str(number), name) for number, name in enumerate(names, 1)]


def rows_of(core: Core, table: str) -> list[Row]:
    """The rows of a table that `CHOICES` names."""
    decode = reading.symbols_of(core).decode
    if table == "inventory":
        names = core.observe(("inv_strs",))["inv_strs"].view(f"S{c.NLE_INVENTORY_STR_LENGTH}").ravel().tolist()
        letters = reading.item_letters(core).rstrip(b"\0")
        return [Row(chr(letter), decode(name)) for letter, name in zip(letters, names, strict=False)]
    if table == "underfoot":
        return _numbered([decode(line) for line in reading.underfoot_parts(core)[1].splitlines()])
    if table == "spells":
        spells = core.observe(("spells",))["spells"].tolist()
        return _numbered([str(objdescr.from_idx(row[Spell.KIND]).oc_name) for row in spells if row[Spell.PRESENT]])
    if (question := core.question()) is None:
        return []
    if question.kind in (QuestionKind.MENU, QuestionKind.CHECKLIST):
        return _numbered(list(question.options))
    # Two stacks can have one name, so each letter is given once.
    carried = rows_of(core, "inventory") if question.kind is QuestionKind.ITEM else []
    return [
        next((carried.pop(at) for at, row in enumerate(carried) if row.name == name), Row("", name))
        for name in question.options
    ]


def no_command(core: Core) -> NDArray[np.int64]:
    """A command that the masks refuse, for a step that is to press nothing."""
    return command(Verb.CANCEL if core.question() is None else Verb.WAIT)


def command_in_words(core: Core, verb: int, choice: int, direction: int, cell: int) -> str:
    """Such as "zap f - a wand of digging, down", in the game as it is before the command."""
    _, reads_direction, reads_cell = ARGUMENTS[verb]
    rows = rows_of(core, table) if (table := CHOICES[verb]) else []
    arguments = [
        (str(rows[choice]) if choice < len(rows) else f"row {choice}") if table else "",
        DIRECTIONS[direction] if reads_direction else "",
        f"{cell % c.DUNGEON_SHAPE[1]},{cell // c.DUNGEON_SHAPE[1]}" if reads_cell else "",
    ]
    return f"{VERBS[verb]} {', '.join(filter(None, arguments))}".rstrip()
