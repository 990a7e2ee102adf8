"""The names that agents import from `nle.nethack.nethack`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlewrap._gamedata.constants import (
    BLSTATS_SHAPE,
    DUNGEON_SHAPE,
    INTERNAL_SHAPE,
    INV_SIZE,
    INV_STRS_SHAPE,
    MESSAGE_SHAPE,
    MISC_SHAPE,
    PROGRAM_STATE_SHAPE,
    SCREEN_DESCRIPTIONS_SHAPE,
    TERMINAL_SHAPE,
    TILE_RENDER_SHAPE,
    TILE_SHAPE,
    TTYREC_VERSION,
    game_end_types,
)
from nlewrap._gamedata.options import NETHACKOPTIONS
from nlewrap._gamedata.terminal import tty_render
from nlewrap._gamedata.tile_numbers import glyph2tile
from nlewrap._native import ENGINE_FOLDER
from nlewrap._native.fields import FIELDS
from nlewrap._util.checks import strings
from nlewrap._util.files import StrPath
from nlewrap.errors import CallOrderError
from nlewrap.game import Game
from nlewrap.game._seeding import EngineView
from nlewrap.observations import OBSERVATION_KEYS, Observation
from nlewrap.pickles import _Versioned
from nlewrap.views import _tiles

__all__ = [
    "BLSTATS_SHAPE",
    "DUNGEON_SHAPE",
    "HACKDIR",
    "INTERNAL_SHAPE",
    "INV_SIZE",
    "INV_STRS_SHAPE",
    "MESSAGE_SHAPE",
    "MISC_SHAPE",
    "NETHACKOPTIONS",
    "OBSERVATION_DESC",
    "PROGRAM_STATE_SHAPE",
    "SCREEN_DESCRIPTIONS_SHAPE",
    "TERMINAL_SHAPE",
    "TILE_RENDER_SHAPE",
    "TILE_SHAPE",
    "TTYREC_VERSION",
    "Nethack",
    "tty_render",
]

HACKDIR = str(ENGINE_FOLDER)
OBSERVATION_DESC: dict[str, dict[str, Any]] = {
    key: {"shape": field.shape, "dtype": field.dtype.type} for key, field in FIELDS.items()
}

_Frame = tuple[NDArray[Any], ...]


class Nethack(_Versioned):
    """NLE's raw interface, over a `Game`. A frame is a tuple of arrays, in the order of `observation_keys`.

    Args:
        playername: A name, then after a hyphen the character, such as "Agent-val-dwa-law-fem" or "Agent-@".
        ttyrec: The file that each game is added to. None records nothing, and is faster.
        copy: Returns new arrays from each step.
        hackdir: A folder with the data archive "nhdat".
        scoreprefix: With a `ttyrec`, a game that ends adds a line to the file `scoreprefix + "xlogfile"`.

    Attributes:
        game: The `Game` underneath, with `prompt`, `observe` and `snapshot`. It explains the other arguments.
    """

    def __init__(
        self,
        observation_keys: Iterable[str] = OBSERVATION_KEYS,
        playername: str = "Agent-mon-hum-neu-mal",
        ttyrec: StrPath | None = f"nle.ttyrec{TTYREC_VERSION}.bz2",
        options: Sequence[str] | None = None,
        copy: bool = False,
        wizard: bool = False,
        hackdir: StrPath = HACKDIR,
        spawn_monsters: bool = True,
        scoreprefix: str = "",
        fix_moon_phase: bool = False,
        *,
        descriptions: str = "pure",
    ) -> None:
        archive = Path(hackdir, "nhdat")
        if not archive.exists():
            raise FileNotFoundError(f"hackdir {str(hackdir)!r} has no file nhdat")
        self._keys = strings("the observation keys", observation_keys)
        given = NETHACKOPTIONS if options is None else strings("options", options)
        self.options = [*given, f"name:{playername}"]
        # The name in the options has its way. A bare one leaves the character to the game's own questions, but
        # wizard mode would take up any that `Game` is given.
        character = playername.partition("-")[2] or ("@" if wizard else "mon")
        self.game = Game(
            self._keys if ttyrec is None else (*self._keys, "tty_cursor"),
            character,
            [*given, f"name:{playername}" if "-" in playername else f"name:{playername}-"],
            wizard,
            descriptions,
            spawn_monsters=spawn_monsters,
            fix_moon_phase=fix_moon_phase,
            data_files=None if archive.parent == ENGINE_FOLDER else {"nhdat": archive},
        )
        self._engine = EngineView(self.game._core)
        self._copy = copy
        self._ttyrec = None if ttyrec is None else Path(ttyrec).absolute()
        self._xlogfile = Path(f"{scoreprefix}xlogfile").absolute() if scoreprefix and ttyrec is not None else None
        self._tiles: NDArray[np.uint8] | None = None

    def _frame(self, arrays: Observation) -> _Frame:
        return tuple([arrays[key].copy() if self._copy else arrays[key] for key in self._keys])

    def reset(self, new_ttyrec: StrPath | None = None, options: Mapping[str, Any] | None = None) -> _Frame:
        """Starts a game. It and later ones go to `new_ttyrec`, if given. `options` may have "wizkit_items"."""
        ttyrec = self._ttyrec if new_ttyrec is None else Path(new_ttyrec).absolute()
        wizkit_items = None if options is None else options.get("wizkit_items")
        arrays = self.game.reset(wizkit_items=wizkit_items, ttyrec=ttyrec, xlogfile=self._xlogfile)
        self._ttyrec = ttyrec
        return self._frame(arrays)

    def step(self, action: int) -> tuple[_Frame, bool]:
        """Presses a key. Returns the frame and whether the game has ended."""
        arrays, done = self.game.step(action)
        return self._frame(arrays), done

    def close(self) -> None:
        """Completes the ttyrec, and frees the game's memory."""
        self.game.close()

    def in_normal_game(self) -> bool:
        """Returns whether play has begun and has not ended."""
        return self._engine.in_normal_game()

    def how_done(self) -> game_end_types:
        """Returns how the game ended."""
        return self._engine.how_done()

    # ---- Seeds

    def set_initial_seeds(self, core: int, disp: int, reseed: bool = False, lgen: int | None = None) -> None:
        """Seeds the next reset."""
        self._engine.set_initial_seeds(core, disp, reseed, lgen)

    def set_current_seeds(
        self, core: int | None = None, disp: int | None = None, reseed: bool | None = False, lgen: int | None = None
    ) -> None:
        """Restarts the generators now. None keeps that seed."""
        self._engine.set_current_seeds(core, disp, reseed, lgen)

    def get_current_seeds(self) -> tuple[int, int, bool, int | None]:
        """The present game's `(core, disp, reseed, lgen)`."""
        return self._engine.get_current_seeds()

    # ---- Tiles

    def setup_tiles(self, tile_paths: Sequence[StrPath] | None = None) -> bool:
        """Loads the tiles of monsters, objects and the rest: the engine's, or three files in the same format."""
        tiles = _tiles.load() if tile_paths is None else _tiles.load(tuple(map(Path, tile_paths)))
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
