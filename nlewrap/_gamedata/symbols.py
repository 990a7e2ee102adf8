"""The map's symbols: NetHack's default ones, and what the bytes of a game that has others stand for."""

from __future__ import annotations

import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nlewrap._gamedata import constants as c
from nlewrap._gamedata.tables import class_sym, objclass, permonst, symdef
from nlewrap._native import check, ffi, lib

# Code page 437 has pictures where ASCII has control codes.
_IBM = " ☺☻♥♦♣♠•◘○◙♂♀♪♫☼►◄↕‼¶§▬↨↑↓→←∟↔▲▼" + bytes(range(32, 256)).decode("cp437").replace("\x7f", "⌂")
# NetHack asks for a VT100's line-drawing characters by setting the top bit. Six of them have no picture here.
_DEC = dict(enumerate("◆▒\0\0\0\0°±\0\0┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·", 0xE0))
_CHARACTER_SETS = {lib.NW_IBM_CHARACTERS: dict(enumerate(_IBM)), lib.NW_DEC_CHARACTERS: _DEC}
_BOULDER, _INVISIBLE, _WARNINGS = b"`", b"I", b"012345"
_FLOOR, _CORRIDOR, _FIRST_BEAM, _FIRST_SWALLOW, _FIRST_EXPLOSION = 19, 21, 65, 79, 87  # among the map's symbols
# A name can hold any byte, and a terminal obeys some of them.
_LATIN_1 = "".join(chr(byte) if chr(byte).isprintable() else "?" if byte else " " for byte in range(256))


class Symbols(NamedTuple):
    """How to print a game's bytes, as a character for each. One that is not among its symbols is Latin-1.

    Attributes:
        drawn: As the symbol set means it, such as "│". Where that isn't known, as in `plain`.
        plain: The default symbol of what it stands for, such as "|".
    """

    drawn: str = _LATIN_1
    plain: str = _LATIN_1

    def decode(self, text: bytes) -> str:
        """Reads a line of the game's, which may have a name in UTF-8, or quote a symbol."""
        return text.decode() if text.isascii() else text.decode("utf-8", "surrogateescape").translate(_escapes(self))

    def within(self, encoding: str) -> Symbols:
        """Draws the default symbol for any that this encoding lacks."""
        pairs = zip(self.drawn, self.plain, strict=True)
        return self._replace(drawn="".join(one if one.encode(encoding, "ignore") else other for one, other in pairs))

    def draw(self, cells: NDArray[Any]) -> NDArray[np.uint32]:
        """The code point for each byte."""
        return np.frombuffer(self.drawn.encode("utf-32-le"), np.uint32).take(cells)

    def in_ascii(self, text: str) -> str:
        """Puts default symbols in place of those that `decode` gave."""
        return text.translate({ord(one): other for one, other in zip(*self, strict=True) if not one.isascii()})


DEFAULT = Symbols()


@functools.lru_cache(maxsize=16)
def _escapes(symbols: Symbols) -> dict[int, str]:
    """For each byte that "surrogateescape" stands in for, its symbol, if the game uses it as one."""
    return {
        0xDC00 + byte: "\N{REPLACEMENT CHARACTER}" if drawn == plain == _LATIN_1[byte] else drawn
        for byte, (drawn, plain) in enumerate(zip(*symbols, strict=True))
    }


@functools.cache
def _default_symbols() -> tuple[bytes, bytes, bytes]:
    return (
        bytes(symdef.from_idx(index).sym for index in range(c.MAXPCHARS)),
        bytes(ord(class_sym.from_oc_class(chr(index)).sym) for index in range(c.MAXOCLASSES)),
        bytes(ord(class_sym.from_mlet(chr(index)).sym) for index in range(c.MAXMCLASSES)),
    )


@functools.cache
def default_chars() -> NDArray[np.uint8]:
    """For each glyph, what `chars` has by default."""
    terrain, classes, letters = _default_symbols()
    monsters = bytes(letters[ord(permonst(index).mlet)] for index in range(c.NUMMONS))
    objects = bytes(classes[ord(objclass(index).oc_class)] for index in range(c.NUM_OBJECTS))
    runs = {
        c.GLYPH_MON_OFF: monsters,
        c.GLYPH_INVIS_OFF: _INVISIBLE,
        c.GLYPH_DETECT_OFF: monsters,
        c.GLYPH_BODY_OFF: classes[c.FOOD_CLASS : c.FOOD_CLASS + 1],
        c.GLYPH_RIDDEN_OFF: monsters,
        c.GLYPH_OBJ_OFF: objects,
        c.GLYPH_CMAP_OFF: terrain,
        c.GLYPH_EXPLODE_OFF: terrain[_FIRST_EXPLOSION:],
        c.GLYPH_ZAP_OFF: terrain[_FIRST_BEAM : _FIRST_BEAM + 4],
        c.GLYPH_SWALLOW_OFF: terrain[_FIRST_SWALLOW:_FIRST_EXPLOSION],
        c.GLYPH_WARNING_OFF: _WARNINGS,
        c.GLYPH_STATUE_OFF: monsters,
    }
    lengths = np.diff([*runs, c.MAX_GLYPH])  # each run is repeated up to the next
    return np.concatenate(
        [np.resize(np.frombuffer(run, np.uint8), n) for run, n in zip(runs.values(), lengths, strict=True)]
    )


@functools.lru_cache(maxsize=16)
def symbols_for(shown: bytes, character_set: int) -> Symbols:
    """Works out a game's symbols. `shown` has the game's byte for each of NetHack's symbols."""
    drawn, plain = list(_LATIN_1), list(_LATIN_1)
    pictures = _CHARACTER_SETS.get(character_set, {})
    defaults = (
        b"".join(_default_symbols()) + _WARNINGS + _BOULDER + _INVISIBLE + b"d@"
    )  # the last are a pet and the hero
    uses = list(zip(shown, defaults, strict=True))
    for byte, default in (*reversed(uses), uses[_CORRIDOR], uses[_FLOOR]):  # a byte's commonest use has its way
        if byte and not ord(" ") <= byte <= ord("~"):
            plain[byte] = _LATIN_1[default]
            drawn[byte] = picture if (picture := pictures.get(byte, "\0")).isprintable() else plain[byte]
    return Symbols("".join(drawn), "".join(plain))


def read_symbols(handle: Any) -> Symbols:
    """The symbols that an env's game has now."""
    native = ffi.new("nw_symbols *")
    check(lib.nw_env_symbols(handle, native))
    return symbols_for(ffi.buffer(native.shown)[:], native.character_set)
