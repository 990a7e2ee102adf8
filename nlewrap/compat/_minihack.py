"""Our MiniHack envs, with MiniHack's behaviour wherever ours differs on purpose."""

from __future__ import annotations

import random
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlewrap._core.infos.keys import Info
from nlewrap._gamedata import tile_images
from nlewrap._gamedata.tile_numbers import glyph2tile
from nlewrap._util.pickling import stored_as
from nlewrap.compat._nle import NLE, stands_for, twin_of
from nlewrap.env import tasks
from nlewrap.env._overrides import ALWAYS_KEPT, ObservationTuple
from nlewrap.env.base import DEFAULT_KEYS
from nlewrap.minihack import base, envs
from nlewrap.minihack._looking import NO_WIKI
from nlewrap.observations import Observation
from nlewrap.views import _tiles


@stands_for(base.MiniHack, "minihack.base")
class MiniHack(base.MiniHack, twin_of(tasks.NetHackStaircase, "nle.env.tasks")):  # type: ignore[misc]
    """`nlewrap.minihack.MiniHack`, with the behaviour of NLE's envs, and MiniHack's way of drawing from `seeds`."""

    _always_kept = (*DEFAULT_KEYS, *ALWAYS_KEPT)
    _as_subclass_shows = NLE._as_subclass_shows

    def __init__(self, *args: Any, seeds: Sequence[int] | None = None, **kwargs: Any) -> None:
        self._level_seeds = seeds
        super().__init__(*args, **kwargs)
        self._minihack_obs_keys = list(self._shown_keys)

    def _lay_out_tuples(self, selected: tuple[str, ...]) -> None:
        super()._lay_out_tuples((*selected, *DEFAULT_KEYS))

    def reset(self, *args: Any, sample_seed: bool = True, **kwargs: Any) -> tuple[Observation, Info]:
        """Starts an episode. With `sample_seed`, the `random` module picks its seed from any `seeds`."""
        if sample_seed and self._level_seeds is not None:
            self.seed(*[random.choice(self._level_seeds)] * 2)
        return super().reset(*args, **kwargs)

    def _first_status(self) -> Any:
        """A reward manager has seen the first frame already."""
        if self.reward_manager is not None:
            return self._statuses[self._core.result.end_status]
        return super()._first_status()

    def _get_observation(self, observation: ObservationTuple) -> Any:
        return self._trimmed(NLE._get_observation(self, observation))


MiniHackNavigation = twin_of(base.MiniHackNavigation, "minihack.navigation")
MiniHackSkill = twin_of(base.MiniHackSkill, "minihack.skills")


def task_named(name: str) -> Any:
    """Its ancestors come first, so that each gets its own module."""
    ours, modules = getattr(envs, name), envs.modules()
    return [twin_of(one, modules[one.__name__]) for one in reversed(ours.__mro__) if one.__name__ in modules][-1]


@stored_as("minihack.tiles.glyph_mapper")
class GlyphMapper:
    """Draws glyphs in NetHack's tiles."""

    def __init__(self) -> None:
        self.tiles = tile_images.load()

    def glyph_id_to_rgb(self, glyph_id: int) -> NDArray[np.uint8]:
        """Returns one glyph's tile."""
        return np.asarray(self.tiles[glyph2tile[glyph_id]])

    def to_rgb(self, glyphs: NDArray[Any]) -> NDArray[np.uint8]:
        """Returns a picture of a map of glyphs."""
        return _tiles.join(self.tiles[_tiles.numbers(glyphs)])


class NetHackWiki:
    """Raises NotImplementedError."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        raise NotImplementedError(NO_WIKI)
