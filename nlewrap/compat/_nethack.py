"""NLE's raw interface, with NLE's seeding and last frame. It also keeps the replays of `nlewrap run --record`."""

from __future__ import annotations

import functools
import multiprocessing.util
import os
import secrets
from collections.abc import Mapping, Sequence
from typing import Any

from nlewrap import nethack
from nlewrap._core.core import Core
from nlewrap._core.replays.replay_folder import ReplayFolder
from nlewrap._gamedata.constants import game_end_types
from nlewrap._util.files import StrPath
from nlewrap._util.pickling import stored_as
from nlewrap.env._nethack import ObservationTuple
from nlewrap.seeds import Seeds

RECORD_VARIABLE = "NLEWRAP_RECORD"

_folder_at = functools.cache(ReplayFolder)


class _Unsaved:
    """The game in a core, until its replay has been saved. That is at the latest when its owner or the process goes."""

    def __init__(self, owner: object, core: Core, folder: ReplayFolder) -> None:
        self._core, self._folder = core, folder
        # This kind of finalizer also runs in a worker of `multiprocessing`, and never in the child of a fork.
        self.save = multiprocessing.util.Finalize(owner, self._save, exitpriority=0)

    def _save(self) -> None:
        if self._core.result.episode_length:
            self._folder.add(self._core.history(), self._core.outcome())


@stored_as("nle.nethack.nethack")
class Nethack(nethack.Nethack):
    """`nlewrap.nethack.Nethack`, with NLE's descriptions, seeding and last frame."""

    _as_nle = True
    _unsaved: _Unsaved | None = None

    def __init__(self, *args: Any, descriptions: str = "nle", **kwargs: Any) -> None:
        super().__init__(*args, descriptions=descriptions, **kwargs)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_unsaved"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if self._core.has_game:
            self._core.frame()

    @functools.cached_property
    def _vardir(self) -> str:
        raise AttributeError(
            "nlewrap's games have no folder of their own. For an xlogfile, give the env savedir= and "
            "save_ttyrec_every=1, or give Nethack a scoreprefix. `nethack.game.killer` says how a game ended"
        )

    @functools.cached_property
    def _pynethack(self) -> Any:
        raise AttributeError("nlewrap has no C++ object under a Nethack: call the methods of the Nethack itself")

    def _save_replay(self) -> None:
        if self._unsaved is not None:
            self._unsaved.save()

    def reset(self, new_ttyrec: StrPath | None = None, options: Mapping[str, Any] | None = None) -> ObservationTuple:
        """Starts a game. Unless it has just been seeded, that is a random one with reseeding on, as in NLE."""
        core, given = self._core, {name for name, value in (options or {}).items() if value is not None}
        if "wizkit_items" in given and not core.setup.config.wizard:
            raise ValueError("Set wizard=True to use the wizkit option.")  # NLE's words, which its tests expect
        self._save_replay()
        if not (core.has_next_seeds or core.setup.seed_pool or given & {"seeds", "snapshot"}):
            core.set_next_seeds(Seeds(secrets.randbits(63), secrets.randbits(63), reseed=True))
        frame = super().reset(new_ttyrec, options)
        if folder := os.environ.get(RECORD_VARIABLE):
            self._unsaved = _Unsaved(self, core, _folder_at(folder))
        return frame

    def close(self) -> None:
        """Completes any ttyrec or replay, and frees the game's memory."""
        try:
            self._save_replay()
        finally:
            super().close()

    def in_normal_game(self) -> bool:
        """Returns whether play has begun and the episode has not ended."""
        return super().in_normal_game() and not self._core.result.over

    def how_done(self) -> game_end_types:
        """Returns how the game ended. NLE quits one whose episode has."""
        has_quit = self._core.result.over and self._core.in_normal_game
        return game_end_types.QUIT if has_quit else super().how_done()

    def setup_tiles(self, tile_paths: Sequence[StrPath] | None = None) -> bool:
        """Loads the engine's tiles, or three files of them. Raises RuntimeError for one that can't be read."""
        try:
            return super().setup_tiles(tile_paths)
        except OSError as error:
            raise RuntimeError(f"can't read the tiles: {error}") from error

    def set_current_seeds(
        self, core: int | None = None, disp: int | None = None, reseed: bool | None = False, lgen: int | None = None
    ) -> None:
        """Restarts the generators now. None keeps that seed, but a game that had no `lgen` gets 0."""
        if lgen is None and (core, disp, reseed) != (None, None, None):
            lgen = self._core.seeds.lgen or 0
        super().set_current_seeds(core, disp, reseed, lgen)
