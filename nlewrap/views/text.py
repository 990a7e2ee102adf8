"""A game in words, for language agents."""

from __future__ import annotations

from typing import Any

from nlewrap.views._describer import GameDescriber
from nlewrap.views._text_view import Line, TextView

__all__ = ["Line", "TextView", "text_view"]


def text_view(game: Any, *, with_map: bool = False) -> TextView:
    """Describes a `Game` or a single env, whichever keys it has. `with_map` adds the map's characters."""
    return GameDescriber(game, with_map).write()
