"""A game in words, for language agents."""

from __future__ import annotations

from typing import Any, NamedTuple

from nlewrap._inspection import Inspection
from nlewrap._native import check, ffi, lib
from nlewrap.nethack import constants as c
from nlewrap.observations import _pointers, allocate
from nlewrap.prompt import Prompt, PromptKind

__all__ = ["TextView", "text_view"]

_HUNGER = ("satiated", "", "hungry", "weak", "fainting", "fainted", "starved")
_BURDEN = ("", "burdened", "stressed", "strained", "overtaxed", "overloaded")
_ALIGNMENTS = {1: "lawful", 0: "neutral", -1: "chaotic"}
_CONDITIONS = {
    c.BL_MASK_STONE: "turning to stone",
    c.BL_MASK_SLIME: "turning to slime",
    c.BL_MASK_STRNGL: "being strangled",
    c.BL_MASK_FOODPOIS: "food poisoned",
    c.BL_MASK_TERMILL: "deathly ill",
    c.BL_MASK_BLIND: "blind",
    c.BL_MASK_DEAF: "deaf",
    c.BL_MASK_STUN: "stunned",
    c.BL_MASK_CONF: "confused",
    c.BL_MASK_HALLU: "hallucinating",
    c.BL_MASK_LEV: "levitating",
    c.BL_MASK_FLY: "flying",
    c.BL_MASK_RIDE: "riding",
}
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


def _strength(value: int) -> str:
    """NetHack counts 18/01 to 18/100 between 18 and 19."""
    return str(value) if value <= 18 else f"18/{value - 18:02}" if value <= 118 else str(value - 100)


def _status(stats: list[int]) -> str:
    if not stats[c.NLE_BL_HPMAX]:  # play has not begun
        return ""
    states = [_ALIGNMENTS.get(stats[c.NLE_BL_ALIGN]), _HUNGER[stats[c.NLE_BL_HUNGER]], _BURDEN[stats[c.NLE_BL_CAP]]]
    if conditions := stats[c.NLE_BL_CONDITION]:
        states += [name for bit, name in _CONDITIONS.items() if conditions & bit]
    if stats[c.NLE_BL_HD]:
        states.append("polymorphed")
    return (
        f"HP {stats[c.NLE_BL_HP]}/{stats[c.NLE_BL_HPMAX]}, energy {stats[c.NLE_BL_ENE]}/{stats[c.NLE_BL_ENEMAX]}, "
        f"AC {stats[c.NLE_BL_AC]}, level {stats[c.NLE_BL_XP]} ({stats[c.NLE_BL_EXP]} XP), "
        f"{', '.join(filter(None, states))}\n"
        f"Str {_strength(stats[c.NLE_BL_STR125])}, Dex {stats[c.NLE_BL_DEX]}, Con {stats[c.NLE_BL_CON]}, "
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
        self._pressable = frozenset(self.game._action_keys.values())
        self._arrays = allocate(("blstats", "inv_letters", "inv_strs", *["chars"] * bool(with_map)))
        self._pointers = _pointers(self._arrays)
        self._text, self._size = ffi.new("char[]", lib.NW_SURROUNDINGS_SIZE), ffi.new("size_t *")
        self._inventory = b"", b"", ""

    def __reduce__(self) -> tuple[Any, ...]:
        return _Writer, (self.game, "chars" in self._arrays)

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

    def write(self) -> TextView:
        game = self.game
        handle, prompt, messages = game._core.handle, game.prompt, game.messages
        check(lib.nw_env_observe(handle, self._pointers))
        check(lib.nw_env_surroundings(handle, self._text, self._size))
        sights, _, directions = ffi.unpack(self._text, self._size[0]).partition(b"\0")
        if prompt and prompt.kind is not PromptKind.MORE and messages and messages[-1].startswith(prompt.text):
            messages.pop()  # the prompt has it
        return TextView(
            _clean("\n".join(messages).encode()),
            _status(self._arrays["blstats"].tolist()),
            self._inventory_text(),
            self._map_text(),
            _clean(sights),
            _clean(directions),
            "" if prompt is None else _question(prompt, self._pressable),
        )
