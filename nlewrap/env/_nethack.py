"""NLE's raw interface, to a game of its own or, as `env.nethack`, to an env's."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from nlewrap._core.core import Core
from nlewrap._core.making import make_core
from nlewrap._core.settings.config import engine_options_of
from nlewrap._core.settings.settings import Settings
from nlewrap._core.ttyrecs.writer import Files
from nlewrap._gamedata.characters import UNSET
from nlewrap._gamedata.constants import TTYREC_VERSION, game_end_types
from nlewrap._gamedata.options import NETHACKOPTIONS
from nlewrap._native import ENGINE_FOLDER
from nlewrap._util.checks import choice, strings
from nlewrap._util.files import StrPath
from nlewrap._util.pickling import Versioned, stored_as
from nlewrap.env._resets import RESET_OPTIONS, checked_reset_options, reset_for
from nlewrap.game import Game
from nlewrap.game._inspection import one_thread_at_a_time
from nlewrap.observations import OBSERVATION_KEYS
from nlewrap.replay._replay import engine_error, engine_errors
from nlewrap.seeds import Seeds
from nlewrap.views._drawing import Drawing

ObservationTuple = tuple[NDArray[Any], ...]

HACKDIR = str(ENGINE_FOLDER)


@stored_as("nlewrap.nethack.nethack")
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

    _as_nle = False  # whether its frames are the core's own arrays, and end as NLE's do
    _copy = False
    _ttyrec: Path | None = None
    _xlogfile: Path | None = None
    _kept: tuple[int, ObservationTuple] = -1, ()  # the latest frame that was computed, with the core's revision
    _latest_step: tuple[Any, Any] = None, None  # the frame before the hooks' latest step, and its action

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
        keys = strings("the observation keys", observation_keys)
        given = NETHACKOPTIONS if options is None else strings("options", options)
        settings = Settings(
            keys if ttyrec is None else (*keys, "tty_cursor"),
            playername.partition("-")[2] or UNSET,
            [*given, f"name:{playername}" if "-" in playername else f"name:{playername}-"],
            wizard,
            descriptions,
            spawn_monsters=spawn_monsters,
            fix_moon_phase=fix_moon_phase,
            data_files=None if archive.parent == ENGINE_FOLDER else {"nhdat": archive},
            copy=False,
            as_nle=True,
        )
        self._attach(make_core(settings), keys)
        self.options = [*given, f"name:{playername}"]
        if playername.partition("-")[2] == "@":
            unset = (part for part in ("race", "gender", "align") if not any(o.startswith(f"{part}:") for o in given))
            self.options += [f"{part}:random" for part in unset]
        self.options += ["playmode:debug"] * bool(wizard)
        self._copy = copy
        self._ttyrec = None if ttyrec is None else Path(ttyrec).absolute()
        if self._ttyrec is not None and self._ttyrec.is_dir():
            raise IsADirectoryError(f"ttyrec must name a file, not {ttyrec!r}")
        self._xlogfile = Path(f"{scoreprefix}xlogfile").absolute() if scoreprefix and ttyrec is not None else None

    @classmethod
    def _of_env(cls, core: Core, keys: Sequence[str]) -> Any:
        raw = object.__new__(cls)
        raw._attach(core, keys)
        raw.options = [option for part in engine_options_of(core.setup.config) for option in part]
        return raw

    def _attach(self, core: Core, keys: Sequence[str]) -> None:
        self._core, self._keys, self.game = core, tuple(keys), Game._of(core)
        self._has_task = core.setup.task_name != "Game"

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value for name, value in super().__getstate__().items() if name != "_kept" and not callable(value)
        }

    def _frame(self, ending: bool = False) -> ObservationTuple:
        """The present one, or with `ending` the one that NLE ends on."""
        core = self._core
        if self._as_nle or not self._has_task:
            if self._as_nle and core.result.over and not core.result.faulted:
                core.show_ending()
            arrays = core.reused_arrays
            return tuple([arrays[key].copy() if self._copy else arrays[key] for key in self._keys])
        if ending:
            return tuple(core.observe_ending((self._keys,)).values())
        if self._kept[0] != core.revision:
            self._kept = core.revision, tuple(core.observe((self._keys,)).values())
        return self._kept[1]

    @one_thread_at_a_time
    def reset(self, new_ttyrec: StrPath | None = None, options: Mapping[str, Any] | None = None) -> ObservationTuple:
        """Starts a game, and returns its first frame.

        Args:
            new_ttyrec: A file for this game and later ones. It needs a tty_* key, and an env that records none itself.
            options: May have "wizkit_items".
        """
        core = self._core
        ttyrec = self._ttyrec if new_ttyrec is None else Path(new_ttyrec).absolute()
        if ttyrec is not None and (core.series is not None or not core.setup.config.terminal):
            raise ValueError("new_ttyrec needs a tty_* key in observation_keys, and no save_ttyrec_every")
        # NLE passes over the options that it does not know.
        given = checked_reset_options({name: (options or {}).get(name) for name in RESET_OPTIONS if name != "buffers"})
        with engine_errors():
            core.reset(reset_for(core, None, given), files=None if ttyrec is None else Files(ttyrec, self._xlogfile))
        self._ttyrec = ttyrec
        return self._frame()

    def step(self, action: int) -> tuple[ObservationTuple, bool]:
        """Presses a key, from 0 to 255. Returns the frame, and whether the game has ended.

        In an env, that is behind the task's back: no prompt is answered, no step counted and no reward given.

        Raises:
            ResetNeededError: If no game has begun, or it has ended.
            EngineError: If NetHack itself fails.
        """
        if self._has_task:
            return self._press_raw(action)
        done = self.game.step(action)[1]
        return self._frame(), done

    @one_thread_at_a_time
    def _press_raw(self, key: int) -> tuple[ObservationTuple, bool]:
        core = self._core
        core.press(choice("key", key, 256))
        if core.result.faulted:
            raise engine_error(core.fault())
        return self._frame(), core.result.terminated

    def close(self) -> None:
        """Completes any ttyrec, and frees the game's memory."""
        self._core.close()

    @one_thread_at_a_time
    def in_normal_game(self) -> bool:
        """Returns whether play has begun and has not ended."""
        return self._core.in_normal_game

    @one_thread_at_a_time
    def how_done(self) -> game_end_types:
        """Returns how the game ended. Before it has, that is DIED, as in NLE."""
        return game_end_types(self._core.how_done)

    @one_thread_at_a_time
    def set_initial_seeds(self, core: int, disp: int, reseed: bool = False, lgen: int | None = None) -> None:
        """Seeds the next reset. The arguments and errors are those of `Seeds`."""
        self._core.set_next_seeds(Seeds(core, disp, lgen, reseed=reseed))

    def get_current_seeds(self) -> tuple[Any, ...]:
        """Returns the present game's `(core, disp, reseed, lgen)`."""
        seeds = self.game.seeds
        return seeds.core, seeds.disp, seeds.reseed, seeds.lgen

    @one_thread_at_a_time
    def set_current_seeds(
        self, core: int | None = None, disp: int | None = None, reseed: bool | None = False, lgen: int | None = None
    ) -> None:
        """Restarts the generators now. None keeps that seed."""
        given: dict[str, Any] = {"core": core, "disp": disp, "reseed": reseed, "lgen": lgen}
        if changes := {name: value for name, value in given.items() if value is not None}:
            self._core.reseed(dataclasses.replace(self._core.seeds, **changes))
