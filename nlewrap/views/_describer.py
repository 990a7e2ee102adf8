"""Putting a game into words."""

from __future__ import annotations

from typing import Any

from nlewrap._core import reading
from nlewrap._core.arrays import ArraySet
from nlewrap._core.core import Core
from nlewrap._gamedata import constants as c
from nlewrap._gamedata import status
from nlewrap._util.pickling import builders, reduced
from nlewrap.game._inspection import Inspection, one_thread_at_a_time
from nlewrap.knowledge import Hero
from nlewrap.observations import allocate
from nlewrap.prompt import Prompt, PromptKind
from nlewrap.views._surroundings import KEYS, Surroundings, rows_of
from nlewrap.views._text_view import Facts, Lines
from nlewrap.views._text_view import TextView as TextView
from nlewrap.views._words import clean, in_ascii, map_rows, place_lines

_X, _Y = int(Hero.X), int(Hero.Y)


def _status(stats: list[int], x: int, y: int) -> list[str]:
    states = [status.ALIGNMENTS.get(stats[c.NLE_BL_ALIGN], "").lower(), *status.troubles(stats)]
    return [
        f"HP {stats[c.NLE_BL_HP]}/{stats[c.NLE_BL_HPMAX]}, energy {stats[c.NLE_BL_ENE]}/{stats[c.NLE_BL_ENEMAX]}, "
        f"AC {stats[c.NLE_BL_AC]}, level {stats[c.NLE_BL_XP]} ({stats[c.NLE_BL_EXP]} XP), "
        f"{', '.join(filter(None, states))}",
        f"Str {status.strength(stats[c.NLE_BL_STR125])}, Dex {stats[c.NLE_BL_DEX]}, Con {stats[c.NLE_BL_CON]}, "
        f"Int {stats[c.NLE_BL_INT]}, Wis {stats[c.NLE_BL_WIS]}, Cha {stats[c.NLE_BL_CHA]}",
        f"Depth {stats[c.NLE_BL_DEPTH]}, turn {stats[c.NLE_BL_TIME]}, gold {stats[c.NLE_BL_GOLD]}, "
        f"score {stats[c.NLE_BL_SCORE]}, at x={x} y={y}",
    ]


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
        self._arrays = allocate((*KEYS, "blstats", "inv_strs", "inventory", "underfoot", *("chars",) * bool(with_map)))
        self._surroundings = Surroundings(self._arrays)
        self._target = ArraySet(self._arrays)
        self._inventory = b"", b"", ""
        self._items: tuple[bytes, list[Facts]] = b"", []

    def _inventory_text(self, core: Core) -> str:
        letters, names = reading.item_letters(core), self._arrays["inv_strs"].tobytes()
        if (letters, names) != self._inventory[:2]:
            rows = self._arrays["inv_strs"].view(f"S{c.NLE_INVENTORY_STR_LENGTH}").ravel().tolist()
            lines = [b"%c - %s" % item for item in zip(letters.rstrip(b"\0"), rows, strict=False)]
            self._inventory = letters, names, clean(b"\n".join(line.replace(b"\n", b"?") for line in lines))
        return self._inventory[2]

    def _map_text(self) -> str:
        if "chars" not in self._arrays:
            return ""
        return clean(b"\n".join(map_rows(self._arrays["chars"], self._arrays["glyphs"])).lstrip(b"\n"))

    def _status_lines(self, core: Core, stats: list[int], hero: list[int]) -> Lines:
        x, y = hero[_X], hero[_Y]
        lines = _status(stats, x, y) + place_lines(stats, hero, core)
        facts: list[Facts] = [()] * len(lines)
        if underfoot := clean(reading.underfoot(core)).replace("\n", "; "):
            top = tuple(self._arrays["underfoot"][0].tolist())
            lines.append(f"Underfoot: {underfoot}")
            facts.append(((x, y), self._arrays["terrain"].item(y, x), None, top if any(top) else None))
        return lines, facts

    def view_of(self, core: Core, pressable: frozenset[int]) -> TextView:
        prompt, messages = core.prompt(), core.messages()
        core.observe_into(self._target)
        if prompt and prompt.kind is not PromptKind.MORE and messages and messages[-1].startswith(prompt.text):
            messages.pop()  # the prompt has it
        stats, hero = self._arrays["blstats"].tolist(), self._arrays["hero"].tolist()
        state: Lines = [], []
        sights = directions = state
        if stats[c.NLE_BL_HPMAX]:  # play has begun
            state = self._status_lines(core, stats, hero)
            sights = self._surroundings.sights(hero[_X], hero[_Y])
            directions = self._surroundings.directions(hero[_X], hero[_Y])
        view = TextView(
            in_ascii("\n".join(messages), core),
            "\n".join(state[0]),
            self._inventory_text(core),
            self._map_text(),
            "\n".join(sights[0]),
            "\n".join(directions[0]),
            "" if prompt is None else in_ascii(_question(prompt, pressable), core),
        )
        view._facts = {
            "status": state[1],
            "inventory": self._carried(),
            "sights": sights[1],
            "directions": directions[1],
        }
        return view

    def _carried(self) -> list[Facts]:
        """The facts of the inventory's lines."""
        if (table := self._arrays["inventory"].tobytes()) != self._items[0]:
            self._items = table, [(None, None, None, row) for row in rows_of(self._arrays["inventory"])]
        return self._items[1]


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
