"""An animated picture of a game: the map in tiles, and the rest of the screen as text."""

from __future__ import annotations

import io
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlewrap._gamedata.symbols import Symbols
from nlewrap.observations import Observation
from nlewrap.views import _tiles
from nlewrap.views._screen import INVERSE, MAP, TERMINAL_KEYS, Screen, shows_map

KEYS = (*TERMINAL_KEYS, "glyphs")
MAX_FRAMES = 1000  # Pillow holds them all, at half a megabyte each

_MAP_ROWS = MAP[0]
_FONT_WIDTH, _FONT_HEIGHT = 6, 11
_SHORTEST_MILLISECONDS, _LAST_FRAME_MILLISECONDS = 20, 2000  # browsers slow down anything quicker


class _Painter:
    """Draws frames as indexes to `palette`, whose darkest colour comes first and whose lightest comes last."""

    def __init__(self) -> None:
        try:
            from PIL import Image, ImageDraw, ImageFont
        except ImportError:
            raise ImportError('a GIF needs Pillow: in nlewrap\'s folder, run pip install ".[gif]"') from None
        tiles = _tiles.load()
        colors, indexes = np.unique(tiles @ np.array([1 << 16, 1 << 8, 1]), return_inverse=True)
        self.palette = b"".join(color.to_bytes(3, "big") for color in colors.tolist())
        self._tiles = indexes.reshape(tiles.shape[:-1]).astype(np.uint8)

        font, letters = ImageFont.load_default_imagefont(), []
        for char in range(256):
            letter = Image.new("L", (_tiles.SIZE // 2, _FONT_HEIGHT))
            # After a space, or Pillow would cut off what a letter has to the left of its place.
            ImageDraw.Draw(letter).text((1 - _FONT_WIDTH, 0), f" {chr(char)}", 255, font)
            letters.append(np.asarray(letter) > 0)
        # [inverse, char, y, x]
        small = np.stack([letters, np.logical_not(letters)]).astype(np.uint8) * np.uint8(len(colors) - 1)
        self._tall_letters = small.repeat(2, axis=2).repeat(2, axis=3)
        self._square_letters = self._tall_letters[:, :, np.arange(_tiles.SIZE) * 2 * _FONT_HEIGHT // _tiles.SIZE]

    def paint(self, obs: Observation, symbols: Symbols) -> NDArray[Any]:
        chars, colors, _ = Screen.of(obs, symbols.within("ascii"))
        inverse = (colors >= INVERSE).astype(np.intp)
        above, below = (
            self._tall_letters[inverse[rows], chars[rows]]
            for rows in (slice(_MAP_ROWS.start), slice(_MAP_ROWS.stop, None))
        )
        middle = self._square_letters[inverse[_MAP_ROWS], chars[_MAP_ROWS]]
        if "glyphs" in obs:
            tiled = shows_map(obs)
            middle[:, :-1][tiled] = self._tiles[_tiles.numbers(obs["glyphs"][tiled])]
        return np.concatenate([_tiles.join(cells) for cells in (above, middle, below)])


def encode(frames: Iterable[tuple[Observation, Symbols]], fps: float) -> bytes:
    """Makes a GIF that loops, after a pause on its last frame. `frames` have `KEYS`, or only the terminal."""
    painter = _Painter()
    from PIL import Image

    images = [Image.fromarray(painter.paint(*frame)) for frame in frames]
    for image in images:
        image.putpalette(painter.palette)
    duration = max(_SHORTEST_MILLISECONDS, 10 * round(100 / fps))
    durations = [duration] * (len(images) - 1) + [max(duration, _LAST_FRAME_MILLISECONDS)]
    file = io.BytesIO()
    images[0].save(file, "GIF", save_all=True, append_images=images[1:], duration=durations, loop=0)
    return file.getvalue()
