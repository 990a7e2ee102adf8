"""NetHack as raw keys in and arrays out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from nlewrap._core.core import Core
from nlewrap._core.infos.record import RECORD_KEYS
from nlewrap._core.making import make_core
from nlewrap._core.reset import Reset
from nlewrap._core.settings.seeding import checked_seeds
from nlewrap._core.settings.settings import GAME_ARGUMENTS, Settings, signature_of
from nlewrap._core.ttyrecs.writer import Files
from nlewrap._util.files import StrPath
from nlewrap._util.pickling import stored_as
from nlewrap.game._inspection import Inspection, OwnSignature, one_thread_at_a_time
from nlewrap.levels._level import Level, LevelMaker, checked_level
from nlewrap.observations import Observation
from nlewrap.replay._replay import engine_error, engine_errors
from nlewrap.seeds import Seeds

_SIGNATURE = signature_of(GAME_ARGUMENTS[:5], GAME_ARGUMENTS, {})


@stored_as("nlewrap.game")
class Game(Inspection):
    """One game with no task: it answers no prompt, gives no reward, and reuses its arrays.

    It takes the game settings of docs/reference.md, the first five also by position: `observation_keys`, `character`,
    `options`, `wizard` and `descriptions`.

    Raises:
        ValueError: For an unknown key, character or option.
        MemoryError: If the process has no room for another game.
    """

    __signature__ = OwnSignature(_SIGNATURE)

    def __init__(self, *values: Any, **named: Any) -> None:
        self._core = make_core(Settings(copy=False, **_SIGNATURE.bind(*values, **named).arguments))

    @classmethod
    def _of(cls, core: Core) -> Game:
        game = object.__new__(cls)
        game._core = core
        return game

    @one_thread_at_a_time
    def reset(
        self,
        seeds: Seeds | None = None,
        buffers: Mapping[str, Any] | None = None,
        *,
        wizkit_items: Sequence[str] | None = None,
        ttyrec: StrPath | None = None,
        xlogfile: StrPath | None = None,
        level: Level | StrPath | LevelMaker | None = None,
    ) -> Observation:
        """Starts a new game, at any point of the old one.

        Args:
            seeds: By default, random ones.
            buffers: The caller's own arrays, by key, which get every frame until a reset names others.
            wizkit_items: In wizard mode, wishes for this game and later ones.
            ttyrec: A file to add this game to, as a compressed version-3 ttyrec. It needs a tty_* key, and is
                complete at the game's end or the next `reset`, `restore` or `close`.
            xlogfile: A file to add a line to if the game ends.
            level: For this game and later ones, in a `Game` that was made with one.

        Returns:
            The first frame.

        Raises:
            ValueError: For an unfit array or a bad wish. The old game then goes on.
            EngineError: If NetHack itself fails.
        """
        core = self._core
        if ttyrec is not None and not core.setup.config.terminal:
            raise ValueError('a ttyrec needs a tty_* key, such as "tty_cursor", in observation_keys')
        paths = [None if path is None else Path(path).absolute() for path in (ttyrec, xlogfile)]
        with engine_errors():
            reset = Reset(
                seeds=checked_seeds(seeds), wizkit=core.checked_wizkit(wizkit_items), level=checked_level(level)
            )
            return core.reset(reset, buffers, Files(paths[0], paths[1]) if any(paths) else None)

    def step(self, key: int | bytes) -> tuple[Observation, bool]:
        """Presses a key, from 0 to 255, or each of a string of bytes.

        Returns:
            The frame, and whether the game has ended.

        Raises:
            ValueError: If `key` is not a whole number in that range.
            ResetNeededError: If no game has begun, or it has ended.
            EngineError: If NetHack itself fails. The game can then be reset.
        """
        obs, _, terminated, faulted, info = self._core.step(key)
        if faulted:
            raise engine_error(info["fault"])
        return obs, terminated

    @property
    @one_thread_at_a_time
    def seeds(self) -> Seeds:
        """The seeds that the game was last given."""
        return self._core.seeds

    @property
    @one_thread_at_a_time
    def killer(self) -> str | None:
        """What ended the game, such as "killed by a jackal", or None while it goes on."""
        return self._core.killer

    @property
    @one_thread_at_a_time
    def record(self) -> dict[str, Any]:
        """NetHack's own record, as in an env's last info. While the game goes on, it is as if the player quit."""
        return {key: value for key, value in self._core.ending().items() if key in RECORD_KEYS}

    def close(self) -> None:
        """Frees the game's memory now, rather than when the object goes."""
        self._core.close()

    def __enter__(self) -> Game:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
