"""The 24 by 80 screen that a player would see, safe to send to a terminal."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nlewrap._gamedata import constants as c
from nlewrap._gamedata import status
from nlewrap._gamedata.symbols import DEFAULT, Symbols
from nlewrap.observations import Observation

TERMINAL_KEYS = ("tty_chars", "tty_colors", "tty_cursor", "chars")
COMPOSED_KEYS = ("chars", "colors", "message", "blstats")
ROWS, COLUMNS = 24, 80
BRIGHT, INVERSE = 8, 16  # bits of a colour

MAP = slice(1, ROWS - 2), slice(COLUMNS - 1)

_GRAY, _TOP_BIT = 7, 0x80


def as_text(chars: NDArray[Any]) -> str:
    """Joins rows of code points into lines."""
    return "\n".join(row.astype("<u4").tobytes().decode("utf-32-le") for row in np.atleast_2d(chars))


def shows_map(obs: Observation) -> NDArray[np.bool_]:
    """For each cell of the map, whether the terminal has it, and not a menu or a long message."""
    differs = (obs["tty_chars"][MAP] ^ obs["chars"]) % _TOP_BIT != 0
    # A window reaches the right edge, and some of its letters can be those of the walls beneath.
    covered: NDArray[np.bool_] = np.outer(differs.any(axis=1), np.logical_or.accumulate(differs.any(axis=0)))
    return ~covered


class Screen(NamedTuple):
    chars: NDArray[np.uint32]  # printable code points
    colors: NDArray[Any]
    cursor: tuple[int, int]  # row, column

    @classmethod
    def of(cls, obs: Observation, symbols: Symbols = DEFAULT) -> Screen:
        """The screen, from `TERMINAL_KEYS` if they are there, or else from `COMPOSED_KEYS`, which have no menus."""
        if "tty_chars" in obs:
            row, column = obs["tty_cursor"].tolist()
            chars = obs["tty_chars"].copy()
            if "chars" in obs:  # the terminal keeps line-drawing symbols as letters, without their top bit
                np.copyto(chars[MAP], obs["chars"], where=shows_map(obs))
            return cls(symbols.draw(chars), obs["tty_colors"], (row, column))
        chars, colors = np.zeros((ROWS, COLUMNS), np.uint8), np.zeros((ROWS, COLUMNS), np.int8)
        chars[MAP], colors[MAP] = obs["chars"], obs["colors"]
        stats = obs["blstats"].tolist()
        lines = obs["message"].tobytes().partition(b"\0")[0], *(line.encode() for line in _status_lines(stats))
        for row, line in zip((0, ROWS - 2, ROWS - 1), lines, strict=True):
            shown = list(line if len(line) <= COLUMNS else line[: COLUMNS - 3] + b"...")
            chars[row, : len(shown)], colors[row, : len(shown)] = shown, _GRAY
        return cls(symbols.draw(chars), colors, (stats[c.NLE_BL_Y] + 1, stats[c.NLE_BL_X]))


def _status_lines(stats: list[int]) -> tuple[str, str]:
    first = [
        f"St:{status.strength(stats[c.NLE_BL_STR125])}",
        *(f"{name}:{stats[c.NLE_BL_DEX + offset]}" for offset, name in enumerate(("Dx", "Co", "In", "Wi", "Ch"))),
        status.ALIGNMENTS.get(stats[c.NLE_BL_ALIGN], "Unaligned"),
        f"S:{stats[c.NLE_BL_SCORE]}",
    ]
    second = [
        f"Dlvl:{stats[c.NLE_BL_DEPTH]} $:{stats[c.NLE_BL_GOLD]}",
        f"HP:{stats[c.NLE_BL_HP]}({stats[c.NLE_BL_HPMAX]}) Pw:{stats[c.NLE_BL_ENE]}({stats[c.NLE_BL_ENEMAX]})",
        f"AC:{stats[c.NLE_BL_AC]}",
        f"HD:{stats[c.NLE_BL_HD]}" if stats[c.NLE_BL_HD] else f"Xp:{stats[c.NLE_BL_XP]}/{stats[c.NLE_BL_EXP]}",
        f"T:{stats[c.NLE_BL_TIME]}",
        status.HUNGER[stats[c.NLE_BL_HUNGER]],
        status.BURDENS[stats[c.NLE_BL_CAP]],
        *(name for bit, (name, _) in status.CONDITIONS.items() if stats[c.NLE_BL_CONDITION] & bit),
    ]
    return " ".join(first), " ".join(filter(None, second))
