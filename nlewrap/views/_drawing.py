"""NLE's calls for pictures of a game."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nlewrap._gamedata import tile_images
from nlewrap._gamedata.constants import TILE_RENDER_SHAPE, TILE_SHAPE
from nlewrap._gamedata.tile_numbers import glyph2tile
from nlewrap._util.files import StrPath
from nlewrap.errors import CallOrderError
from nlewrap.game import Game
from nlewrap.views import _tiles


class Drawing:
    """The part of `Nethack` that draws in tiles."""

    game: Game
    _tiles: NDArray[np.uint8] | None = None

    def setup_tiles(self, tile_paths: Sequence[StrPath] | None = None) -> bool:
        """Loads the tiles of monsters, objects and the rest: the engine's, or three files in the same format."""
        tiles = tile_images.load() if tile_paths is None else tile_images.load(tuple(map(Path, tile_paths)))
        if len(tiles) <= max(glyph2tile):
            raise ValueError(f"tile_paths has {len(tiles)} tiles, and the glyphs need {max(glyph2tile) + 1}")
        self._tiles = tiles
        return True

    def _loaded_tiles(self) -> NDArray[np.uint8]:
        if self._tiles is None:
            raise CallOrderError("there are no tiles yet: call setup_tiles() first")
        return self._tiles

    def get_tileset(self, buffer: NDArray[np.uint8]) -> None:
        """Fills a picture with as many whole tiles as fit, row by row."""
        tiles = self._loaded_tiles()
        rows, columns = buffer.shape[0] // TILE_SHAPE[0], buffer.shape[1] // TILE_SHAPE[1]
        if rows * columns > len(tiles):
            raise RuntimeError(f"the buffer has room for {rows * columns} tiles, and there are only {len(tiles)}")
        picture = _tiles.join(tiles[: rows * columns].reshape(rows, columns, *TILE_SHAPE))
        buffer[: picture.shape[0], : picture.shape[1]] = picture

    def draw_frame(self, buffer: NDArray[np.uint8]) -> None:
        """Draws the map into an array of `TILE_RENDER_SHAPE`."""
        tiles = self._loaded_tiles()
        if buffer.shape != TILE_RENDER_SHAPE:
            raise ValueError(f"the buffer must have shape {TILE_RENDER_SHAPE}, not {buffer.shape}")
        buffer[:] = _tiles.join(tiles[_tiles.numbers(self.game.observe("glyphs")["glyphs"])])
