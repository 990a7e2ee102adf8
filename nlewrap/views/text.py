"""A game in words, for language agents."""

from __future__ import annotations

from typing import Any, NamedTuple

from nlewrap._core.arrays import ArraySet
from nlewrap._gamedata import constants as c
from nlewrap._gamedata import status
from nlewrap.game._inspection import Inspection, one_thread_at_a_time
from nlewrap.observations import allocate
from nlewrap.pickles import _builders, _reduced
from nlewrap.prompt import Prompt, PromptKind

__all__ = ["TextView", "text_view"]

_HEADINGS = ("Messages", "Status", "Inventory", "Map", "In view", "Directions", "Prompt")

# A player can type any byte into a name, and none may reach a terminal as a control code.
_PRINTABLE = bytes(byte if 32 <= byte < 127 or byte in b"\n" else ord("?") for byte in range(256))


class TextView(NamedTuple):
    """The parts, in printable ASCII. `str` joins those that are not empty, under headings."""

    messages: str
    status: str
    inventory: str
    map: str
    sights: str
    directions: str
    prompt: str

    def __str__(self) -> str:
        return "\n\n".join([f"{heading}:\n{part}" for heading, part in zip(_HEADINGS, self, strict=True) if part])


def text_view(game: Any, *, with_map: bool = False) -> TextView:
    """Describes a `Game` or a single env, whichever keys it has. `with_map` adds the map's characters."""
    return _Writer(game, with_map).write()


def _clean(text: bytes) -> str:
    return text.translate(_PRINTABLE).decode().rstrip("\n")


def _status(stats: list[int]) -> str:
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
        f"score {stats[c.NLE_BL_SCORE]}, at x={stats[c.NLE_BL_X]} y={stats[c.NLE_BL_Y]}"
    )


def _question(prompt: Prompt, pressable: frozenset[int]) -> str:
    """Names only the answers that the agent's actions can give."""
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
    return _clean("\n".join(lines).encode())


class _Writer:
    """Keeps its buffers, and the inventory's text while the inventory stays the same."""

    def __init__(self, game: Any, with_map: bool) -> None:
        self.game = getattr(game, "unwrapped", game)
        if not isinstance(self.game, Inspection):
            raise TypeError(f"a text view is of a Game or a single nlewrap env, not {type(self.game).__name__}")
        self._core = self.game._core
        self._arrays = allocate(("blstats", "inv_letters", "inv_strs", *["chars"] * bool(with_map)))
        self._target = ArraySet(self._arrays)
        self._inventory = b"", b"", ""

    def __reduce__(self) -> tuple[Any, ...]:
        return _reduced("text writer", game=self.game, with_map="chars" in self._arrays)

    def _inventory_text(self) -> str:
        letters, names = self._arrays["inv_letters"].tobytes(), self._arrays["inv_strs"].tobytes()
        if (letters, names) != self._inventory[:2]:
            rows = self._arrays["inv_strs"].view(f"S{c.NLE_INVENTORY_STR_LENGTH}").ravel().tolist()
            lines = [b"%c - %s" % item for item in zip(letters.rstrip(b"\0"), rows, strict=False)]
            self._inventory = letters, names, _clean(b"\n".join(lines))
        return self._inventory[2]

    def _map_text(self) -> str:
        if "chars" not in self._arrays:
            return ""
        rows = self._arrays["chars"].view(f"S{c.DUNGEON_SHAPE[1]}").ravel().tolist()
        return _clean(b"\n".join([row.rstrip() for row in rows]).lstrip(b"\n"))

    @one_thread_at_a_time
    def write(self) -> TextView:
        core = self._core
        prompt, messages = core.prompt(), core.messages()
        core.observe_into(self._target)
        sights, directions = core.surroundings()
        if prompt and prompt.kind is not PromptKind.MORE and messages and messages[-1].startswith(prompt.text):
            messages.pop()  # the prompt has it
        return TextView(
            _clean("\n".join(messages).encode()),
            _status(self._arrays["blstats"].tolist()),
            self._inventory_text(),
            self._map_text(),
            _clean(sights),
            _clean(directions),
            "" if prompt is None else _question(prompt, frozenset(self.game._action_keys.values())),
        )


_builders["text writer"] = _Writer
