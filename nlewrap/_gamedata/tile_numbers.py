"""Which tile shows each glyph. The engine's library has no such table, so the tiles are matched by name."""

import re
from collections.abc import Iterable

import numpy as np

from nlewrap._gamedata import constants as c
from nlewrap._native import ENGINE_FOLDER, ffi, lib

TILE_FILES = tuple(ENGINE_FOLDER / "tiles" / f"{name}.txt" for name in ("monsters", "objects", "other"))


def _match_in_order(wanted: Iterable[bytes], labels: list[bytes], start: int) -> list[int]:
    """Matches names to tiles. The files have the engine's order, with extra tiles for what this build leaves out."""
    tiles = []
    for label in wanted:
        tiles.append(labels.index(label, start))
        start = tiles[-1] + 1
    return tiles


def _object_label(index: int) -> bytes:
    names = lib.nw_object_names(index)
    return b" / ".join(ffi.string(part) for part in (names.oc_descr, names.oc_name) if part)


def _glyph_tiles() -> memoryview:
    monsters, objects, others = (re.findall(rb"# tile \d+ \((.*)\)", path.read_bytes()) for path in TILE_FILES)
    labels = monsters + objects + others
    monster_tiles = _match_in_order((ffi.string(lib.nw_monster_kind(i).mname) for i in range(c.NUMMONS)), labels, 0)
    object_tiles = _match_in_order(map(_object_label, range(c.NUM_OBJECTS)), labels, len(monsters))

    def run(first: int, count: int) -> list[int]:
        return list(range(first, first + count))

    tiles = [
        *monster_tiles * 2,  # wild and tame
        labels.index(b"invisible monster"),
        *monster_tiles,  # detected
        *[labels.index(b"corpse")] * c.NUMMONS,
        *monster_tiles,  # ridden
        *object_tiles,
        *run(len(monsters) + len(objects), c.GLYPH_SWALLOW_OFF - c.GLYPH_CMAP_OFF),
        *run(labels.index(b"swallow top left"), 8) * c.NUMMONS,
        *run(labels.index(b"warning 0"), c.WARNCOUNT),
        *[labels.index(b"statue")] * c.NUMMONS,
    ]
    return np.array(tiles, np.int16).data.toreadonly()


glyph2tile = _glyph_tiles()
