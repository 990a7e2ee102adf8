"""MiniHack's pictures of glyphs."""

import numpy as np
from numpy.typing import NDArray

from nlewrap._gamedata import tile_images
from nlewrap._gamedata.tile_numbers import glyph2tile
from nlewrap._util.pickling import stored_as
from nlewrap.views import _tiles

# The last tile of the monsters, of the objects and of the rest, in NetHack's tile files.
LAST_TILES = {"MAXMONTILE": 393, "MAXOBJTILE": 849, "MAXOTHTILE": 1037}


@stored_as("minihack.tiles.glyph_mapper")
class GlyphMapper:
    """Draws glyphs in NetHack's tiles."""

    def __init__(self) -> None:
        self.tiles = self.load_tiles()

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (), None if self.tiles is tile_images.load() else vars(self)

    def load_tiles(self) -> NDArray[np.uint8]:
        """Returns them all, as `[tile, y, x, rgb]`."""
        return tile_images.load()

    def glyph_id_to_rgb(self, glyph_id: int) -> NDArray[np.uint8]:
        """Returns one glyph's tile."""
        return np.asarray(self.tiles[glyph2tile[glyph_id]])

    def to_rgb(self, glyphs: NDArray[np.int16]) -> NDArray[np.uint8]:
        """Returns a picture of a map of glyphs."""
        return _tiles.join(np.asarray(self.tiles)[_tiles.numbers(glyphs)])
