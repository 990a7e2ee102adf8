"""A replay as one page of HTML.

Each frame is a row of integers: the map's cells, the inventory, and then named fields. Whatever is not a number is an
index into a table. The page gets the tables and what changes from row to row, compressed and in base64, so no text of
the game's or the agent's is ever part of its markup. page/page.js reads them.
"""

from __future__ import annotations

import base64
import functools
import hashlib
import html
import itertools
import json
import string
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlewrap._core.core import Core, Fault
from nlewrap._core.playback.player import Player
from nlewrap._core.reading import item_letters, symbols_of
from nlewrap._core.replays.inputs import History
from nlewrap._gamedata import constants as c
from nlewrap._gamedata import status, tile_images
from nlewrap._gamedata.symbols import default_chars
from nlewrap._gamedata.tile_numbers import glyph2tile
from nlewrap.knowledge import Hero
from nlewrap.prompt import Prompt, PromptKind
from nlewrap.replay._narrator import Narrator, ending

MAX_STEPS = 1_000_000

_FILES = Path(__file__).with_name("page")
_KEYS = ("glyphs", "chars", "colors", "blstats", "inv_strs", "hero")
_CELLS, _ITEMS = c.DUNGEON_SHAPE[0] * c.DUNGEON_SHAPE[1], c.NLE_INVENTORY_SIZE
_STATS = {
    **{"hp": c.NLE_BL_HP, "maxHp": c.NLE_BL_HPMAX, "energy": c.NLE_BL_ENE, "maxEnergy": c.NLE_BL_ENEMAX},
    **{"armor": c.NLE_BL_AC, "level": c.NLE_BL_XP, "experience": c.NLE_BL_EXP, "gold": c.NLE_BL_GOLD},
    **{"depth": c.NLE_BL_DEPTH, "branch": c.NLE_BL_DNUM, "turn": c.NLE_BL_TIME, "score": c.NLE_BL_SCORE},
}
_NUMBERS = (*_STATS, "x", "y")
_TEXTS = ("attributes", "conditions", "prompt", "messages", "action", "notes", "reward")
_ROWS_AT_A_TIME = 256


class _Texts(dict[str, int]):
    """Numbers each text as it is first looked up."""

    def __missing__(self, text: str) -> int:
        return self.setdefault(text, len(self))


@functools.lru_cache(maxsize=64)
def _attributes(strength: int, *others: int) -> str:
    named = zip(("Str", "Dex", "Con", "Int", "Wis", "Cha"), (status.strength(strength), *others), strict=True)
    return ", ".join(f"{name}\N{NO-BREAK SPACE}{value}" for name, value in named)


def _prompt_text(prompt: Prompt | None) -> str:
    if prompt is None:
        return ""
    return "--More--" if prompt.kind is PromptKind.MORE else f"{prompt.pages[prompt.page]} {prompt.typed}".rstrip()


def _steps(player: Player) -> Iterator[None]:
    """Plays, and stops at each frame. A step that ends in a fault has none."""
    from tqdm.auto import tqdm  # which is slow to import

    length = len(player.history.inputs.keypresses)
    try:
        for step in tqdm(range(length), "Making the page", unit=" steps", delay=0.5, leave=False):
            player.play_to(step)
            yield
        player.finish()
        yield
    except Fault as fault:
        if player.position < length:
            raise ValueError(f"the replay diverged at step {player.position}: NetHack failed: {fault}") from None


def _rows(player: Player, texts: _Texts) -> Iterator[NDArray[np.int32]]:
    core, narrator, inventory, items = player.core, Narrator(player), (b"", b""), [0] * _ITEMS
    for _ in _steps(player):
        obs, (messages, action, notes) = core.frame(), narrator.details()
        if inventory != (inventory := (item_letters(core), obs["inv_strs"].tobytes())):
            items = [texts[line] for line in _inventory(core, inventory[0], obs["inv_strs"])]
        stats = obs["blstats"].tolist()
        words = (
            _attributes(stats[c.NLE_BL_STR125], *stats[c.NLE_BL_DEX : c.NLE_BL_CHA + 1]),
            ", ".join(status.troubles(stats)),
            _prompt_text(core.prompt()),
            "\n".join(messages),
            action or "",
            "\n".join(notes),
            f"{core.result.reward:+.6g}" if core.result.reward else "",
        )
        numbers = [min(stats[index], 2**31 - 1) for index in _STATS.values()]
        cells = obs["glyphs"].astype(np.int32) << 16 | obs["colors"].astype(np.int32) << 8 | obs["chars"]
        rest = [*items, *numbers, *obs["hero"][Hero.X : Hero.Y + 1].tolist(), *[texts[text] for text in words]]
        yield np.concatenate([cells.ravel(), np.array(rest, np.int32)])


def _inventory(core: Core, letters: bytes, names: NDArray[Any]) -> list[str]:
    decode, rows = symbols_of(core).decode, names.view(f"S{names.shape[1]}").ravel().tolist()
    return [f"{letter:c} - {decode(name)}" if letter else "" for letter, name in zip(letters, rows, strict=True)]


def _changes(rows: Iterator[NDArray[np.int32]]) -> list[NDArray[Any]]:
    """How many entries of each row differ from the row before, which they are, and their new values."""
    counts, columns, values = [], [], []
    before = np.zeros(_CELLS + _ITEMS + len(_NUMBERS) + len(_TEXTS), np.int32)
    while batch := list(itertools.islice(rows, _ROWS_AT_A_TIME)):
        block, before = np.stack([before, *batch]), batch[-1]
        changed = block[1:] != block[:-1]
        at = np.flatnonzero(changed)
        counts.append(np.bincount(at // len(before), minlength=len(batch)).astype("<u2"))
        columns.append((at % len(before)).astype("<u2"))
        values.append(block[1:].ravel()[at])
    return [np.concatenate(parts) for parts in (counts, columns, values)]


def _looks(cells: NDArray[np.int32]) -> tuple[list[tuple[int, str, int, bool]], NDArray[np.uint8]]:
    """For each of these cells, its tile, character and colour, and whether it is a pet. Then those tiles."""
    glyphs, colors, chars = cells >> 16, cells >> 8 & 0xF, cells & 0xFF
    chars = np.where((chars < ord(" ")) | (chars > ord("~")), default_chars()[glyphs], chars)
    used, tiles = np.unique(np.asarray(glyph2tile)[glyphs], return_inverse=True)
    pets = (glyphs >= c.GLYPH_PET_OFF) & (glyphs < c.GLYPH_INVIS_OFF)
    looks = zip(tiles.tolist(), map(chr, chars.tolist()), colors.tolist(), pets.tolist(), strict=True)
    return list(looks), tile_images.load()[used]


def _data(history: History, task: str) -> bytes:
    """The size of some JSON, that JSON, and then arrays whose sizes it gives. Each begins at a multiple of 4."""
    player, texts = Player(history, _KEYS, copy=False), _Texts({"": 0})
    character = "-".join(filter(None, map(player.core.identity().get, ("role", "race", "gender", "alignment"))))
    counts, columns, values = _changes(_rows(player, texts))
    on_map, result = columns < _CELLS, player.core.result
    cells = np.unique(np.append(values[on_map], 0))  # a row begins as zeros
    values[on_map] = np.searchsorted(cells, values[on_map])
    looks, tiles = _looks(cells)
    facts = {
        "title": f"{task}, {character}",
        "ending": ending(player.core) or ("out of steps" if result.truncated else ""),
        "shape": c.DUNGEON_SHAPE,
        "items": _ITEMS,
        "fields": (*_NUMBERS, *_TEXTS),
        "branches": () if history.inputs.setup.config.has_levels else status.BRANCHES,
        "texts": list(texts),
        "looks": looks,
        "sizes": [array.size for array in (counts, columns, tiles)],
    }
    line = json.dumps(facts, ensure_ascii=False).encode(errors="replace")
    parts = struct.pack("<I", len(line)), line, *(array.tobytes() for array in (counts, columns, values, tiles))
    return b"".join(part + bytes(-len(part) % 4) for part in parts)


def _allowed(text: str) -> str:
    """How the page's security policy names its own script or style. The browser then runs and loads nothing else."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def page(history: History, task: str) -> str:
    if (steps := len(history.inputs.keypresses)) > MAX_STEPS:
        raise ValueError(f"a page has at most {MAX_STEPS:,} steps, and this replay has {steps:,}")
    markup, style, script = ((_FILES / f"page.{kind}").read_text("utf-8") for kind in ("html", "css", "js"))
    policy = f"default-src 'none'; style-src {_allowed(style)}; script-src {_allowed(script)}"
    data = base64.b64encode(zlib.compress(_data(history, task))).decode()
    return string.Template(markup).substitute(policy=policy, style=style, script=script, data=data)


def framed(document: str) -> str:
    """A page as part of another, such as a notebook, with which it then shares no keys or styles."""
    style = "width: 100%; height: 680px; border: 0"
    return (
        f'<iframe title="A replay" sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(document)}"></iframe>'
    )
