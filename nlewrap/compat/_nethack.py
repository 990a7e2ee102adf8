"""NLE's raw interface, with NLE's seeding and last frame."""

from __future__ import annotations

import secrets
from collections.abc import Mapping, Sequence
from typing import Any

from nlewrap import nethack
from nlewrap._core.core import Core
from nlewrap._gamedata import characters
from nlewrap._gamedata.constants import game_end_types
from nlewrap._util.calls import warn_from_outside
from nlewrap._util.files import StrPath
from nlewrap._util.pickling import stored_as
from nlewrap.env import _engine
from nlewrap.env._overrides import ObservationTuple
from nlewrap.errors import SettingWarning
from nlewrap.seeds import Seeds


def prepare_reset(core: Core, options: Mapping[str, Any] | None) -> None:
    """Unless it has just been seeded, NLE plays a random game, with reseeding on."""
    given = {name for name, value in (options or {}).items() if value is not None}
    # NLE's tests expect these very words.
    if "wizkit_items" in given and not core.setup.config.wizard:
        raise ValueError("Set wizard=True to use the wizkit option.")
    if not (core.has_next_seeds or core.setup.seed_pool or given & {"seeds", "snapshot"}):
        core.set_next_seeds(Seeds(secrets.randbits(63), secrets.randbits(63), reseed=True))


def character_to_set(character: str, wizard: bool) -> str:
    """NLE only puts it in the hero's name. Wizard mode replaces that, and NetHack mends what it can't play."""
    try:
        characters.parse(character)
    except ValueError as error:
        if not all(map(characters.identify, character.lower().split("-"))):
            raise
        warn_from_outside(f"NetHack will replace a part of a {error}", SettingWarning)
        return characters.UNSET
    return characters.UNSET if wizard and character != "@" else character


class _AsNle:
    _core: Any

    def setup_tiles(self, tile_paths: Sequence[StrPath] | None = None) -> bool:
        """Loads the engine's tiles, or three files of them. Raises RuntimeError for one that can't be read."""
        try:
            return super().setup_tiles(tile_paths)  # type: ignore[misc, no-any-return]
        except OSError as error:
            raise RuntimeError(f"can't read the tiles: {error}") from error

    def set_current_seeds(
        self, core: int | None = None, disp: int | None = None, reseed: bool | None = False, lgen: int | None = None
    ) -> None:
        """Restarts the generators now. None keeps that seed, but a game that had no `lgen` gets 0."""
        if lgen is None and (core, disp, reseed) != (None, None, None):
            lgen = self._core.seeds.lgen or 0
        super().set_current_seeds(core, disp, reseed, lgen)  # type: ignore[misc]


class Engine(_AsNle, _engine.Engine):
    """`env.nethack`. Every frame is the same tuple of arrays."""

    def _frame(self) -> ObservationTuple:
        if self._core.result.terminated:
            self._core.show_ending()
        return tuple(map(self._core.reused_arrays.__getitem__, self._keys))

    def reset(self, new_ttyrec: StrPath | None = None, options: Mapping[str, Any] | None = None) -> ObservationTuple:
        prepare_reset(self._core, options)
        return super().reset(new_ttyrec, options)

    def in_normal_game(self) -> bool:
        return super().in_normal_game() and not self._core.result.over

    def how_done(self) -> game_end_types:
        """NLE quits a game whose episode has ended."""
        has_quit = self._core.result.over and self._core.in_normal_game
        return game_end_types.QUIT if has_quit else super().how_done()


@stored_as("nle.nethack.nethack")
class Nethack(_AsNle, nethack.Nethack):
    """`nlewrap.nethack.Nethack`, with NLE's descriptions, seeding and last frame."""

    def __init__(self, *args: Any, descriptions: str = "nle", **kwargs: Any) -> None:
        super().__init__(*args, descriptions=descriptions, **kwargs)

    def _character_for(self, in_name: str, wizard: bool) -> str:
        return character_to_set(in_name or characters.UNSET, wizard)

    def reset(self, new_ttyrec: StrPath | None = None, options: Mapping[str, Any] | None = None) -> ObservationTuple:
        """Starts a game. It and later ones go to `new_ttyrec`, if given. `options` may have "wizkit_items"."""
        prepare_reset(self.game._core, options)
        return super().reset(new_ttyrec, options)

    def step(self, action: int) -> tuple[ObservationTuple, bool]:
        """Presses a key. Returns the frame and whether the game has ended."""
        arrays, done = self.game.step(action)
        if done:
            self.game._core.show_ending()
        return self._frame(arrays), done
