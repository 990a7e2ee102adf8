"""NetHack as raw keys in and arrays out."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from nlewrap._core.core import Core, quick_step
from nlewrap._core.replays.inputs import Setup
from nlewrap._core.reset import Reset
from nlewrap._core.settings.arguments import make_config
from nlewrap._core.settings.seeding import checked_seeds
from nlewrap._core.settings.task import Task
from nlewrap._core.ttyrecs.writer import Files
from nlewrap._native.keys import checked_crop, checked_keys
from nlewrap._util.checks import choice
from nlewrap._util.files import StrPath
from nlewrap._util.pickling import stored_as
from nlewrap.game._inspection import Inspection, one_thread_at_a_time, resuming
from nlewrap.levels._level import Level, LevelMaker, checked_level
from nlewrap.observations import OBSERVATION_KEYS, Observation
from nlewrap.replay import Snapshot
from nlewrap.replay._replay import engine_error, engine_errors
from nlewrap.seeds import Seeds


@stored_as("nlewrap.game")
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
        level: The level to begin on, in MiniHack's small dungeon: a `Level`, its text or path, or a function from
            each game's core seed to a text. With one, `descriptions="nle"` has its effects even if none is selected.
        obs_crop_h, obs_crop_w: The height and width of the "*_crop" keys, in cells.
        obs_crop_pad: Their value beyond the edge. By default, what each map holds for an unseen cell.

    Raises:
        ValueError: For an unknown key, character or option.
        MemoryError: If the process has no room for another game.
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
        level: Level | StrPath | LevelMaker | None = None,
        obs_crop_h: int = 9,
        obs_crop_w: int = 9,
        obs_crop_pad: int | None = None,
        _as_nle: bool = False,
    ) -> None:
        keys, crop = checked_keys(observation_keys), checked_crop(obs_crop_h, obs_crop_w, obs_crop_pad)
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
            has_levels=level is not None,
            as_nle=_as_nle,
        )
        self._core = Core(Setup(config, "Game", keys, crop=crop), Task("Game"), copy=False, level=checked_level(level))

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

    def step(self, key: int) -> tuple[Observation, bool]:
        """Presses a key, from 0 to 255.

        Returns:
            The frame, and whether the game has ended.

        Raises:
            ValueError: If `key` is not a whole number in that range.
            ResetNeededError: If no game has begun, or it has ended.
            EngineError: If NetHack itself fails. The game can then be reset.
        """
        return quick_step(self._core.ready, self._action_keys, key, None, Game._result, self) or self._step(key)

    @one_thread_at_a_time
    def _step(self, key: int) -> tuple[Observation, bool]:
        return self._result(self._core.step(choice("key", key, 256)))

    def _result(self, obs: Observation) -> tuple[Observation, bool]:
        core = self._core
        if core.result.faulted:
            raise engine_error(core.fault())
        return obs, core.result.terminated

    @one_thread_at_a_time
    def restore(self, snapshot: Snapshot, seeds: Seeds | None = None) -> Observation:
        """Goes back to a snapshot.

        Args:
            snapshot: Of a game with the same settings.
            seeds: New ones give the same state another future.

        Returns:
            The snapshot's frame.

        Raises:
            ValueError: If the settings differ. It names those that do.
        """
        with engine_errors():
            return self._core.reset(resuming(self._core, snapshot, seeds))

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
        return self._core.record()

    def close(self) -> None:
        """Frees the game's memory now, rather than when the object goes."""
        self._core.close()

    def __enter__(self) -> Game:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
