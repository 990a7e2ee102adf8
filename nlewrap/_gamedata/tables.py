"""The engine's tables of monsters, objects and symbols, as they are before a game shuffles anything."""

from __future__ import annotations

import functools
import operator
from dataclasses import dataclass
from typing import Any, SupportsIndex, TypeVar

from nlewrap._gamedata.constants import MAXMCLASSES, MAXOCLASSES, MAXPCHARS, NUM_OBJECTS, NUMMONS
from nlewrap._native import ffi, lib, text
from nlewrap._util.pickling import stored_as

__all__ = ["OBJ_DESCR", "OBJ_NAME", "class_sym", "objclass", "objdescr", "permonst", "symdef"]

_Row = TypeVar("_Row")


def _plain(value: Any) -> Any:
    if isinstance(value, ffi.CData):
        return text(value) if value else None
    return value.decode() if isinstance(value, bytes) else value


@functools.cache
def _read(native_row: Any, index: int) -> dict[str, Any]:
    row = native_row(index)
    return {name: _plain(getattr(row, name)) for name in dir(row)}


def _fill(row: _Row, native_row: Any, index: SupportsIndex, count: int) -> _Row:
    number = operator.index(index)
    if not 0 <= number < count:
        raise IndexError(f"the index of a {type(row).__name__} must be from 0 to {count - 1}, not {number}")
    vars(row).update(_read(native_row, number))
    return row


@stored_as("nlewrap.nethack")
@dataclass(frozen=True, init=False)
class permonst:
    """A kind of monster, by the index that `glyph_to_mon` gives."""

    mname: str
    mlet: str  # its class, for `class_sym.from_mlet`
    mlevel: int
    mmove: int
    ac: int
    mr: int
    geno: int
    cwt: int
    cnutrit: int
    msound: int
    msize: int
    mresists: int
    mconveys: int
    mflags1: int
    mflags2: int
    mflags3: int
    difficulty: int
    mcolor: int

    def __init__(self, index: SupportsIndex) -> None:
        _fill(self, lib.nw_monster_kind, index, NUMMONS)


@stored_as("nlewrap.nethack")
@dataclass(frozen=True, init=False)
class objclass:
    """A kind of object, by the index that `glyph_to_obj` gives."""

    oc_name_idx: int
    oc_descr_idx: int
    oc_oprop: int
    oc_class: str  # for `class_sym.from_oc_class`; its `ord` is a constant such as WEAPON_CLASS
    oc_delay: int
    oc_color: int
    oc_prob: int
    oc_weight: int
    oc_cost: int

    def __init__(self, index: SupportsIndex) -> None:
        _fill(self, lib.nw_object_kind, index, NUM_OBJECTS)


@stored_as("nlewrap.nethack")
@dataclass(frozen=True, init=False)
class objdescr:
    """An object's name and appearance."""

    oc_name: str | None
    oc_descr: str | None

    @classmethod
    @functools.cache  # NLE gives the same object each time
    def from_idx(cls, index: SupportsIndex) -> objdescr:
        return _fill(cls(), lib.nw_object_names, index, NUM_OBJECTS)

    def __repr__(self) -> str:
        return f"<nethack.objdescr oc_name={self.oc_name!r} oc_descr={self.oc_descr!r}>"


@stored_as("nlewrap.nethack")
@dataclass(frozen=True, init=False)
class class_sym:
    """A class of monsters or of objects."""

    sym: str
    name: str
    explain: str

    @classmethod
    def from_mlet(cls, mlet: str) -> class_sym:
        return _fill(cls(), lib.nw_monster_class, ord(mlet), MAXMCLASSES)

    @classmethod
    def from_oc_class(cls, oc_class: str) -> class_sym:
        return _fill(cls(), lib.nw_object_class, ord(oc_class), MAXOCLASSES)

    def __repr__(self) -> str:
        return f"<nethack.class_sym sym='{self.sym}' explain='{self.explain}'>"


@stored_as("nlewrap.nethack")
@dataclass(frozen=True, init=False)
class symdef:
    """A symbol of the map, by the index that `glyph_to_cmap` gives."""

    sym: int
    explanation: str
    color: int

    @classmethod
    def from_idx(cls, index: SupportsIndex) -> symdef:
        return _fill(cls(), lib.nw_map_symbol, index, MAXPCHARS)

    def __repr__(self) -> str:
        return f"<nethack.symdef sym={chr(self.sym)!r} explanation={self.explanation!r}>"


def OBJ_NAME(kind: objclass) -> str | None:
    """An object's name, or None for a row that only holds a spare appearance."""
    return objdescr.from_idx(kind.oc_name_idx).oc_name


def OBJ_DESCR(kind: objclass) -> str | None:
    """An object's appearance, or None for one that is always known by its name."""
    return objdescr.from_idx(kind.oc_descr_idx).oc_descr
