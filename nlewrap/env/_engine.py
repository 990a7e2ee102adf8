"""What `env.nethack` is: NLE's raw interface to an env's game."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlewrap._core.core import Core
from nlewrap._core.reset import Reset
from nlewrap._core.settings.config import engine_options_of
from nlewrap._core.ttyrecs.writer import Files
from nlewrap._gamedata import tile_images
from nlewrap._gamedata.constants import TILE_RENDER_SHAPE, TILE_SHAPE
from nlewrap._gamedata.tile_numbers import glyph2tile
from nlewrap._util.checks import choice
from nlewrap._util.files import StrPath
from nlewrap.env._overrides import ObservationTuple
from nlewrap.errors import CallOrderError
from nlewrap.game._inspection import one_thread_at_a_time
from nlewrap.game._seeding import EngineView
from nlewrap.replay._replay import engine_error, engine_errors
from nlewrap.views import _tiles


class Drawing:
    """NLE's calls for pictures of a game."""

    _core: Core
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

    @one_thread_at_a_time
    def draw_frame(self, buffer: NDArray[np.uint8]) -> None:
        """Draws the map into an array of `TILE_RENDER_SHAPE`."""
        tiles = self._loaded_tiles()
        if buffer.shape != TILE_RENDER_SHAPE:
            raise ValueError(f"the buffer must have shape {TILE_RENDER_SHAPE}, not {buffer.shape}")
        buffer[:] = _tiles.join(tiles[_tiles.numbers(self._core.observe(("glyphs",))["glyphs"])])


class Engine(EngineView, Drawing):
    """The methods of NLE's `Nethack`, on an env's game. A frame is a tuple like the env's `last_observation`."""

    def __init__(self, core: Core, keys: Sequence[str]) -> None:
        super().__init__(core)
        self._keys = keys

    @property
    def options(self) -> list[str]:
        """What NetHack was given, apart from an rc file."""
        before, after = engine_options_of(self._core.setup.config)
        return [*before, *after]

    def _frame(self) -> ObservationTuple:
        return tuple(self._core.observe((self._keys,)).values())

    @one_thread_at_a_time
    def step(self, action: int) -> tuple[ObservationTuple, bool]:
        """Presses a key, from 0 to 255, behind the task's back.

        No prompt is answered, no step is counted and no reward is given. The key is in the episode's replay.

        Returns:
            The frame, and whether the game has ended.

        Raises:
            ResetNeededError: If no episode has begun, or it has ended.
            EngineError: If NetHack itself fails.
        """
        core = self._core
        core.press_raw(choice("key", action, 256))
        if core.result.faulted:
            raise engine_error(core.fault())
        return self._frame(), core.result.terminated

    @one_thread_at_a_time
    def reset(self, new_ttyrec: StrPath | None = None, options: Mapping[str, Any] | None = None) -> ObservationTuple:
        """Starts an episode without the env's own `reset`, and returns its first frame of play.

        Args:
            new_ttyrec: A file to add this game to, in an env with a tty_* key that records none itself.
            options: May have "wizkit_items".
        """
        core = self._core
        if new_ttyrec is not None and (core.series is not None or not core.setup.config.terminal):
            raise ValueError("new_ttyrec needs a tty_* key in observation_keys, and no save_ttyrec_every")
        files = None if new_ttyrec is None else Files(Path(new_ttyrec).absolute(), None)
        with engine_errors():
            core.reset(Reset(wizkit=core.checked_wizkit((options or {}).get("wizkit_items"))), files=files)
        return self._frame()

    def close(self) -> None:
        """Does what the env's `close` does."""
        self._core.close()
