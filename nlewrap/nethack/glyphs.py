"""What a glyph shows."""

from nlewrap._gamedata.glyphs import *  # noqa: F403
from nlewrap._gamedata.glyphs import __all__ as __all__
