"""The names that agents import from `nle.nethack.nethack`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from nlewrap._core.core import Core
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
from nlewrap._native import ENGINE_FOLDER
from nlewrap._native.fields import NLE_FIELDS
from nlewrap._util.checks import strings
from nlewrap._util.files import StrPath
from nlewrap._util.pickling import Versioned
from nlewrap.env._engine import Drawing
from nlewrap.game import Game
from nlewrap.game._seeding import EngineView
from nlewrap.observations import OBSERVATION_KEYS, Observation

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
    key: {"shape": field.shape, "dtype": field.dtype.type} for key, field in NLE_FIELDS.items()
}

_Frame = tuple[NDArray[Any], ...]


class Nethack(Drawing, Versioned):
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
        if playername.partition("-")[2] == "@":
            unset = (part for part in ("race", "gender", "align") if not any(o.startswith(f"{part}:") for o in given))
            self.options += [f"{part}:random" for part in unset]
        self.options += ["playmode:debug"] * bool(wizard)
        self.game = Game(
            self._keys if ttyrec is None else (*self._keys, "tty_cursor"),
            self._character_for(playername.partition("-")[2], wizard),
            [*given, f"name:{playername}" if "-" in playername else f"name:{playername}-"],
            wizard,
            descriptions,
            spawn_monsters=spawn_monsters,
            fix_moon_phase=fix_moon_phase,
            data_files=None if archive.parent == ENGINE_FOLDER else {"nhdat": archive},
            _as_nle=True,
        )
        self._engine = EngineView(self.game._core)
        self._copy = copy
        self._ttyrec = None if ttyrec is None else Path(ttyrec).absolute()
        if self._ttyrec is not None and self._ttyrec.is_dir():
            raise IsADirectoryError(f"ttyrec must name a file, not {ttyrec!r}")
        self._xlogfile = Path(f"{scoreprefix}xlogfile").absolute() if scoreprefix and ttyrec is not None else None

    def _character_for(self, in_name: str, wizard: bool) -> str:
        return in_name or "unset"

    @property
    def _core(self) -> Core:  # type: ignore[override]
        return self.game._core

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
