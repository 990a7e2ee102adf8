"""A grid of characters and colours as text for an ANSI terminal."""

from collections.abc import Iterable
from typing import Any

from numpy.typing import NDArray

__all__ = ["tty_render"]

_BRIGHT = 8
_UNDERLINE = "\x1b[4m"
_PLAIN = "\x1b[0m"


def tty_render(chars: NDArray[Any], colors: NDArray[Any], cursor: Iterable[int] | None = None) -> str:
    """Colour `chars` with `colors`, both `[rows, columns]`. Each row starts with a newline.

    The cell at `cursor`, a `(row, column)` pair such as `tty_cursor`, is underlined.
    """
    if chars.ndim != 2 or chars.shape != colors.shape:
        raise ValueError(f"chars and colors must share one [rows, columns] shape, not {chars.shape} and {colors.shape}")
    color_rows = colors.tolist()
    styles = {color: f"\x1b[{1 if color & _BRIGHT else 0};3{color & ~_BRIGHT}m" for color in set().union(*color_rows)}
    cells = [
        [styles[color] + chr(char) for char, color in zip(char_row, color_row, strict=True)]
        for char_row, color_row in zip(chars.tolist(), color_rows, strict=True)
    ]
    if cursor is not None:
        row, column = map(int, cursor)
        if 0 <= row < chars.shape[0] and 0 <= column < chars.shape[1]:
            cells[row][column] = _UNDERLINE + cells[row][column] + _PLAIN
    return "".join("\n" + "".join(line) for line in cells) + _PLAIN
