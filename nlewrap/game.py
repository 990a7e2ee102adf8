"""NetHack as raw keys in and arrays out."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from nlewrap._checks import choice
from nlewrap._config import StrPath, make_config
from nlewrap._core import Core, Setup
from nlewrap._inspection import Inspection
from nlewrap._native import ffi
from nlewrap._rules import Rules
from nlewrap.observations import OBSERVATION_KEYS, Observation, _checked_keys
from nlewrap.seeds import Seeds
from nlewrap.snapshot import Snapshot
from nlewrap.views._ttyrec import Files

__all__ = ["Game"]

_NULL = ffi.NULL


class Game(Inspection):
    """One game with no task: it answers no prompt, gives no reward, and reuses its arrays.

    Args:
        observation_keys: The fields to keep up to date. `observe` computes others on demand.
        character: Such as "val-dwa-law-fem", or "@" for a random one.
        options: NetHack options, in place of NLE's defaults.
        wizard: NetHack's debug mode.
        descriptions: "pure" leaves the game alone. "nle" gives NLE's `screen_descriptions` byte for byte,
            with their effects on the game.
        rcfile: The path of a .nethackrc. It overrides the default options, and `options` overrides it.
        spawn_monsters: False stops monsters from appearing at random as time passes.
        fix_moon_phase: Takes the phase of the moon and the hour from the core seed as NLE does, not the clock.
        data_files: Replacements for the archive "nhdat" or for files in it, by name, as bytes or paths.
    """

    def __init__(
        self,
        observation_keys: Iterable[str] = OBSERVATION_KEYS,
        character: str = "@",
        options: Sequence[str] | None = None,
        wizard: bool = False,
        descriptions: str = "pure",
        *,
        rcfile: StrPath | None = None,
        spawn_monsters: bool = True,
        fix_moon_phase: bool = False,
        data_files: Mapping[str, bytes | StrPath] | None = None,
    ) -> None:
        keys = _checked_keys(observation_keys)
        config = make_config(
            keys,
            character=character,
            options=options,
            wizard=wizard,
            descriptions=descriptions,
            rcfile=rcfile,
            spawn_monsters=spawn_monsters,
            fix_moon_phase=fix_moon_phase,
            data_files=data_files,
        )
        self._core = Core(Setup(config, Rules("Game"), keys))

    def reset(
        self,
        seeds: Seeds | None = None,
        buffers: Mapping[str, Any] | None = None,
        *,
        wizkit_items: Sequence[str] | None = None,
        ttyrec: StrPath | None = None,
        xlogfile: StrPath | None = None,
    ) -> Observation:
        """Starts a new game, at any point of the old one. Without `seeds` it is a random one.

        `buffers` registers the caller's own arrays, from now until a reset names others.

        `ttyrec` is a file to add this game to, as a compressed version-3 ttyrec. It needs a tty_* key, and is
        complete at the game's end or the next `reset`, `restore` or `close`. `xlogfile` is a file to add a line to
        if the game ends.
        """
        if ttyrec is not None and not self._core.setup.config.terminal:
            raise ValueError('a ttyrec needs a tty_* key, such as "tty_cursor", in observation_keys')
        paths = [None if path is None else Path(path).absolute() for path in (ttyrec, xlogfile)]
        self._core.reset(None, seeds, buffers, wizkit_items, Files(paths[0], paths[1]) if any(paths) else None)
        return self._core.arrays.copy()

    def step(self, key: int) -> tuple[Observation, bool]:
        """Presses a key, from 0 to 255. Returns the frame and whether the game has ended.

        Raises `EngineError` if NetHack itself fails. The game can then be reset.
        """
        core = self._core
        if key.__class__ is not int or not 0 <= key < 256:
            key = choice("key", key, 256)
        handle = core.handle
        if status := core.press(handle, key, _NULL):
            core.check(status)
        return core.arrays.copy(), core.live_result.terminated

    def restore(self, snapshot: Snapshot, seeds: Seeds | None = None) -> Observation:
        """Goes back to a snapshot and returns its frame. New `seeds` give the same state another future."""
        self._core.restore(snapshot, seeds)
        return self._core.arrays.copy()

    @property
    def seeds(self) -> Seeds:
        """The seeds that the game was last given."""
        return self._core.seeds

    @property
    def killer(self) -> str | None:
        """What ended the game, such as "killed by a jackal", or None while it goes on."""
        return self._core.killer

    def close(self) -> None:
        """Frees the game's memory now, rather than when the object goes."""
        self._core.close()

    def __enter__(self) -> Game:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
