"""What a glyph shows.

Each function takes one glyph, or an array of any shape. A `glyph_is_*` function returns a `bool` or a bool
array. A `glyph_to_*` function returns an `int` or an int32 array, with `NO_GLYPH` for other kinds of glyph.
"""

from collections.abc import Sequence
from typing import Any, Protocol, TypeVar, cast, overload

import numpy as np
from numpy.typing import NDArray

from nlewrap._gamedata import constants as c

__all__ = [
    "glyph_is_body",
    "glyph_is_cmap",
    "glyph_is_detected_monster",
    "glyph_is_invisible",
    "glyph_is_monster",
    "glyph_is_normal_monster",
    "glyph_is_normal_object",
    "glyph_is_object",
    "glyph_is_pet",
    "glyph_is_ridden_monster",
    "glyph_is_statue",
    "glyph_is_swallow",
    "glyph_is_trap",
    "glyph_is_warning",
    "glyph_to_cmap",
    "glyph_to_mon",
    "glyph_to_obj",
    "glyph_to_swallow",
    "glyph_to_trap",
    "glyph_to_warning",
]

_Scalar = TypeVar("_Scalar", covariant=True)
_Element = TypeVar("_Element", bound=np.generic, covariant=True)


class _GlyphFunction(Protocol[_Scalar, _Element]):
    @overload
    def __call__(self, glyph: int | np.integer[Any], /) -> _Scalar: ...
    @overload
    def __call__(self, glyph: NDArray[Any] | Sequence[Any], /) -> NDArray[_Element]: ...


_INTEGERS = (int, np.integer)
# The last entry of each table, at NO_GLYPH, also answers for every number that is not a glyph.
_TABLE_SIZE = c.NO_GLYPH + 1


def _reader(name: str, doc: str, table: NDArray[Any]) -> _GlyphFunction[Any, Any]:
    answers = table.tolist()  # One glyph is read from a list, which avoids NumPy's cost per call.
    no_glyph = c.NO_GLYPH

    def read(glyph: Any, /) -> Any:
        if isinstance(glyph, _INTEGERS):
            index = int(glyph)
            return answers[index if 0 <= index < no_glyph else no_glyph]
        # Seen as unsigned, negative numbers clip to the last entry too.
        found = table.take(np.asarray(glyph, dtype=np.int32).view(np.uint32), mode="clip")
        return found if found.ndim else found.item()

    read.__name__ = read.__qualname__ = name  # Pickle finds a function by its name.
    read.__doc__ = doc
    return cast("_GlyphFunction[Any, Any]", read)


def _test(name: str, doc: str, *kinds: slice) -> _GlyphFunction[bool, np.bool_]:
    table = np.zeros(_TABLE_SIZE, dtype=np.bool_)
    for kind in kinds:
        table[kind] = True
    return _reader(name, doc, table)


def _conversion(
    name: str, doc: str, *parts: tuple[slice, int | NDArray[Any]], otherwise: int = c.NO_GLYPH
) -> _GlyphFunction[int, np.int32]:
    table = np.full(_TABLE_SIZE, otherwise, dtype=np.int32)
    for kind, values in parts:
        table[kind] = values
    return _reader(name, doc, table)


def _span(first: int, count: int) -> slice:
    return slice(first, first + count)


def _numbered(kind: slice, first: int = 0) -> tuple[slice, NDArray[Any]]:
    return kind, first + np.arange(kind.stop - kind.start)


_CORPSE_TYPE, _STATUE_TYPE = 240, 448
_SWALLOW_CELLS = 8

_WILD = _span(c.GLYPH_MON_OFF, c.NUMMONS)
_PETS = _span(c.GLYPH_PET_OFF, c.NUMMONS)
_DETECTED = _span(c.GLYPH_DETECT_OFF, c.NUMMONS)
_RIDDEN = _span(c.GLYPH_RIDDEN_OFF, c.NUMMONS)
_MONSTERS = (_WILD, _PETS, _DETECTED, _RIDDEN)
_INVISIBLE = _span(c.GLYPH_INVISIBLE, 1)
_CORPSES = _span(c.GLYPH_BODY_OFF, c.NUMMONS)
_STATUES = _span(c.GLYPH_STATUE_OFF, c.NUMMONS)
_ITEMS = _span(c.GLYPH_OBJ_OFF, c.NUM_OBJECTS)
_SWALLOWS = _span(c.GLYPH_SWALLOW_OFF, c.NUMMONS * _SWALLOW_CELLS)
_WARNINGS = _span(c.GLYPH_WARNING_OFF, c.WARNCOUNT)
# As in the game, these two overshoot: by the first explosion, and by the symbol after the 23 traps.
_MAP_SYMBOLS = _span(c.GLYPH_CMAP_OFF, c.MAXPCHARS)
_TRAPS = _span(c.GLYPH_CMAP_OFF + 42, 24)

glyph_is_monster = _test("glyph_is_monster", "A monster: normal, tame, detected or ridden.", *_MONSTERS)
glyph_is_normal_monster = _test("glyph_is_normal_monster", "A monster not tame, detected or ridden.", _WILD)
glyph_is_pet = _test("glyph_is_pet", "A tame monster.", _PETS)
glyph_is_detected_monster = _test("glyph_is_detected_monster", "A monster known by detection.", _DETECTED)
glyph_is_ridden_monster = _test("glyph_is_ridden_monster", "The hero's steed.", _RIDDEN)
glyph_is_invisible = _test("glyph_is_invisible", "The mark left for an unseen monster.", _INVISIBLE)
glyph_is_object = _test("glyph_is_object", "An object, corpse or statue.", _ITEMS, _CORPSES, _STATUES)
glyph_is_normal_object = _test("glyph_is_normal_object", "An object shown without a species.", _ITEMS)
glyph_is_body = _test("glyph_is_body", "A corpse.", _CORPSES)
glyph_is_statue = _test("glyph_is_statue", "A statue.", _STATUES)
glyph_is_cmap = _test("glyph_is_cmap", "A map symbol, such as floor, a wall or a trap.", _MAP_SYMBOLS)
glyph_is_trap = _test("glyph_is_trap", "A trap.", _TRAPS)
glyph_is_swallow = _test("glyph_is_swallow", "The inside of a monster that engulfed the hero.", _SWALLOWS)
glyph_is_warning = _test("glyph_is_warning", "A warning digit.", _WARNINGS)

glyph_to_mon = _conversion(
    "glyph_to_mon", "The species of a monster or statue.", *map(_numbered, (*_MONSTERS, _STATUES))
)
glyph_to_obj = _conversion(
    "glyph_to_obj",
    "The type of an object. All corpses share one type, and all statues another.",
    _numbered(_ITEMS),
    (_CORPSES, _CORPSE_TYPE),
    (_STATUES, _STATUE_TYPE),
)
glyph_to_cmap = _conversion("glyph_to_cmap", "The index of a map symbol.", _numbered(_MAP_SYMBOLS))
glyph_to_trap = _conversion("glyph_to_trap", "The type of a trap, counted from 1.", _numbered(_TRAPS, 1))
glyph_to_warning = _conversion("glyph_to_warning", "The level of a warning.", _numbered(_WARNINGS))
glyph_to_swallow = _conversion(
    "glyph_to_swallow",
    "Which of the eight cells around an engulfed hero this is. Any other glyph gives 0.",
    (_SWALLOWS, np.tile(np.arange(_SWALLOW_CELLS), c.NUMMONS)),
    otherwise=0,
)
