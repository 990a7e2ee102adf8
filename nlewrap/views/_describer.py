"""Putting a game into words."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from nlewrap._core import reading
from nlewrap._core.arrays import ArraySet
from nlewrap._core.core import Core
from nlewrap._gamedata import constants as c
from nlewrap._gamedata import status
from nlewrap._gamedata.symbols import default_chars
from nlewrap._util.pickling import builders, reduced, stored_as
from nlewrap.game._inspection import Inspection, one_thread_at_a_time
from nlewrap.observations import allocate
from nlewrap.prompt import Prompt, PromptKind

_HEADINGS = ("Messages", "Status", "Inventory", "Map", "In view", "Directions", "Prompt")
_BRANCHES = (
    *("the Dungeons of Doom", "Gehennom", "the Gnomish Mines", "the Quest"),
    *("Sokoban", "Fort Ludios", "Vlad's Tower", "the Elemental Planes"),
)

# A player can type any byte into a name, and none may reach a terminal as a control code.
_PRINTABLE = bytes(byte if 32 <= byte < 127 or byte in b"\n" else ord("?") for byte in range(256))


@stored_as("nlewrap.views.text")
class TextView(NamedTuple):
    """A game in words, part by part, in printable ASCII. `str` joins the parts that are not empty, under headings."""

    messages: str
    status: str
    inventory: str
    map: str
    sights: str
    directions: str
    prompt: str

    def __str__(self) -> str:
        return "\n\n".join([f"{heading}:\n{part}" for heading, part in zip(_HEADINGS, self, strict=True) if part])


def _clean(text: bytes) -> str:
    return text.translate(_PRINTABLE).decode().rstrip("\n")


def _in_ascii(text: str, core: Core) -> str:
    return _clean((text if text.isascii() else reading.symbols_of(core).in_ascii(text)).encode())


def _place(stats: list[int], core: Core) -> str:
    """The status's last lines: the dungeon's branch, and what is underfoot."""
    dungeon, underfoot = stats[c.NLE_BL_DNUM], _clean(reading.underfoot(core)).replace("\n", "; ")
    is_branch = 0 < dungeon < len(_BRANCHES) and not core.setup.config.has_levels
    return (f"\nIn {_BRANCHES[dungeon]}" if is_branch else "") + (underfoot and f"\nUnderfoot: {underfoot}")


def _status(stats: list[int], x: int, y: int) -> str:
    if not stats[c.NLE_BL_HPMAX]:  # play has not begun
        return ""
    words = status.ALIGNMENTS.get(stats[c.NLE_BL_ALIGN], ""), status.HUNGER[stats[c.NLE_BL_HUNGER]]
    states = [word.lower() for word in (*words, status.BURDENS[stats[c.NLE_BL_CAP]])]
    if conditions := stats[c.NLE_BL_CONDITION]:
        states += [meaning for bit, (_, meaning) in status.CONDITIONS.items() if conditions & bit]
    if stats[c.NLE_BL_HD]:
        states.append("polymorphed")
    return (
        f"HP {stats[c.NLE_BL_HP]}/{stats[c.NLE_BL_HPMAX]}, energy {stats[c.NLE_BL_ENE]}/{stats[c.NLE_BL_ENEMAX]}, "
        f"AC {stats[c.NLE_BL_AC]}, level {stats[c.NLE_BL_XP]} ({stats[c.NLE_BL_EXP]} XP), "
        f"{', '.join(filter(None, states))}\n"
        f"Str {status.strength(stats[c.NLE_BL_STR125])}, Dex {stats[c.NLE_BL_DEX]}, Con {stats[c.NLE_BL_CON]}, "
        f"Int {stats[c.NLE_BL_INT]}, Wis {stats[c.NLE_BL_WIS]}, Cha {stats[c.NLE_BL_CHA]}\n"
        f"Depth {stats[c.NLE_BL_DEPTH]}, turn {stats[c.NLE_BL_TIME]}, gold {stats[c.NLE_BL_GOLD]}, "
        f"score {stats[c.NLE_BL_SCORE]}, at x={x} y={y}"
    )


def _question(prompt: Prompt, pressable: frozenset[int]) -> str:
    """The open prompt in words. It names only the answers that the agent's actions can give."""
    kind, lines = prompt.kind, [prompt.pages[prompt.page]]
    answers = [one for one in prompt.choices if one.key in pressable]
    if kind is PromptKind.ITEM:
        lines += [f"{one.key:c} - {one.text}" for one in answers]
    elif kind is PromptKind.TEXT_ENTRY:
        lines.append(f"Type a line. So far: {prompt.typed}" if prompt.typed else "Type a line.")
    elif prompt.cursor is not None:
        lines = ["Move the cursor to {}. It is at x={} y={}.".format(prompt.text, *prompt.cursor)]
    elif kind is PromptKind.MORE:
        lines.append("--More--")
    elif kind is PromptKind.MENU and prompt.max_choices != 0:
        lines.append("Choose one letter." if prompt.max_choices else "Choose any letters, one at a time.")
    if len(prompt.pages) > 1:
        lines.append(f"Page {prompt.page + 1} of {len(prompt.pages)}.")
    names = [] if kind in (PromptKind.ITEM, PromptKind.MENU) else [one.text for one in answers]
    if names := names + [one.text for one in prompt.controls if one.key in pressable]:
        lines.append(f"Answers: {', '.join(names)}")
    return "\n".join(lines)


class Describer:
    """Makes text views. It keeps its buffers, and the inventory's text while the inventory stays the same."""

    def __init__(self, with_map: bool) -> None:
        self._arrays = allocate(("blstats", "inv_strs", *("chars", "glyphs") * bool(with_map)))
        self._target = ArraySet(self._arrays)
        self._inventory = b"", b"", ""

    def _inventory_text(self, core: Core) -> str:
        letters, names = reading.item_letters(core), self._arrays["inv_strs"].tobytes()
        if (letters, names) != self._inventory[:2]:
            rows = self._arrays["inv_strs"].view(f"S{c.NLE_INVENTORY_STR_LENGTH}").ravel().tolist()
            lines = [b"%c - %s" % item for item in zip(letters.rstrip(b"\0"), rows, strict=False)]
            self._inventory = letters, names, _clean(b"\n".join(lines))
        return self._inventory[2]

    def _map_text(self) -> str:
        if "chars" not in self._arrays:
            return ""
        chars = self._arrays["chars"]
        chars = np.where((chars < ord(" ")) | (chars > ord("~")), default_chars()[self._arrays["glyphs"]], chars)
        rows = chars.view(f"S{c.DUNGEON_SHAPE[1]}").ravel().tolist()
        return _clean(b"\n".join([row.rstrip() for row in rows]).lstrip(b"\n"))

    def view_of(self, core: Core, pressable: frozenset[int]) -> TextView:
        prompt, messages = core.prompt(), core.messages()
        core.observe_into(self._target)
        sights, directions = core.surroundings()
        stats = self._arrays["blstats"].tolist()
        if prompt and prompt.kind is not PromptKind.MORE and messages and messages[-1].startswith(prompt.text):
            messages.pop()  # the prompt has it
        return TextView(
            _in_ascii("\n".join(messages), core),
            _status(stats, *reading.position(core)) + _place(stats, core),
            self._inventory_text(core),
            self._map_text(),
            _clean(sights),
            _clean(directions),
            "" if prompt is None else _in_ascii(_question(prompt, pressable), core),
        )


class GameDescriber(Describer):
    """A `Describer` that is tied to one `Game` or single env."""

    def __init__(self, game: Any, with_map: bool) -> None:
        super().__init__(with_map)
        self.game = getattr(game, "unwrapped", game)
        if not isinstance(self.game, Inspection):
            raise TypeError(
                f"a text view is of a Game or a single nlewrap env, not {type(self.game).__name__}; "
                "the native vector env has get_text_views() and VectorLanguageWrapper"
            )
        self._core = self.game._core

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced("text writer", game=self.game, with_map="chars" in self._arrays)

    @one_thread_at_a_time
    def write(self) -> TextView:
        return self.view_of(self._core, frozenset(self._core.actions.first_keys))

    @one_thread_at_a_time
    def situation(self) -> reading.Situation:
        return reading.situation(self._core)


builders["text writer"] = GameDescriber
