"""An episode as its inputs, which can regenerate every observation, and as a snapshot, which can be played on."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from nlewrap._core.core import Fault
from nlewrap._core.playback.player import Player
from nlewrap._core.replays import replay_file
from nlewrap._core.replays.inputs import History
from nlewrap._core.saved_game import SavedGame
from nlewrap._util.checks import integer
from nlewrap._util.files import StrPath, read_at_most, write_atomically
from nlewrap._util.pickling import builders, reduced, stored_as
from nlewrap.errors import EngineError
from nlewrap.levels._level import Level, level_from
from nlewrap.observations import Observation
from nlewrap.replay._html import framed, page
from nlewrap.replay._narrator import Narrator
from nlewrap.seeds import Seeds


@stored_as("nlewrap.replay")
class Frame(NamedTuple):
    """One moment of a replay: what the agent saw, and the key that it then pressed."""

    obs: Observation
    key: int | None  # None on the last frame
    reward: float  # for the step that led here


@stored_as("nlewrap.replay")
class DetailedFrame(NamedTuple):
    """A `Frame`, with what was said and done in words."""

    obs: Observation
    key: int | None
    reward: float
    messages: list[str]  # of the step that led here
    action: str | None  # the one that the agent then took, or None on the last frame
    notes: list[str]  # what it gave to `annotate` before that


@stored_as("nlewrap.replay")
class Replay:
    """The configuration, seeds and keys of one episode, with any rewards that Python gave.

    Get one from `Replay.load`, `Snapshot.replay` or `EngineError.replay`. Iterating over it plays the episode
    again, and gives a `Frame` for the start and for each step.
    """

    __slots__ = ("_history",)
    _history: History

    def __init__(self) -> None:
        raise TypeError("get a Replay from Replay.load() or Snapshot.replay()")

    @classmethod
    def _of(cls, history: History) -> Replay:
        replay = object.__new__(cls)
        replay._history = history
        return replay

    # ---- Files

    @classmethod
    def load(cls, path: StrPath, *, allow_data_files: bool = False) -> Replay:
        """Reads a file without playing it.

        Args:
            path: A file that `save` wrote, with this or an earlier release.
            allow_data_files: NetHack trusts its data files, so a replay that brings its own needs this.

        Raises:
            ValueError: If the file is damaged, newer, of another engine or over the size limit.
            OSError: If it can't be read.
        """
        data = read_at_most("the replay", path, replay_file.MAX_SIZE)
        try:
            replay = cls._from_bytes(data)
            if replay._history.inputs.setup.config.data_files and not allow_data_files:
                raise ValueError("it has its own data_files; if you trust its author, pass allow_data_files=True")
        except ValueError as error:
            raise ValueError(f"can't load {os.fspath(path)}: {error}") from None
        return replay

    @classmethod
    def _from_bytes(cls, data: bytes) -> Replay:
        """Unnumbered pickles call this by name."""
        return cls._of(replay_file.decode(data))

    def save(self, path: StrPath) -> None:
        """Writes the file atomically. One that it replaces passes on its mode.

        Raises:
            ValueError: If the episode is over the format's limits, or `path` is not a regular file.
            OSError: If the file can't be written. Whatever was there is left as it was.
        """
        write_atomically(path, replay_file.encode(self._history))

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced("replay", data=replay_file.encode(self._history))

    # ---- Contents

    @property
    def task(self) -> str:
        """Such as "NetHackScore", "Game" for raw keys, or the name of a subclass that gave rewards of its own."""
        inputs = self._history.inputs
        from_python = inputs.task.judged_in_python or inputs.has_stored_reward
        return (from_python and inputs.setup.subclass) or inputs.task.name

    @property
    def seeds(self) -> Seeds:
        """Those that the episode began with."""
        return self._history.inputs.seeds

    @property
    def level(self) -> Level | None:
        """The level that the episode began on, or None in NetHack's own dungeon."""
        source = self._history.inputs.level
        return None if source is None else level_from(source)

    @property
    def keys(self) -> bytes:
        """The agent's key for each step, or the last of several. `env.unwrapped.actions.index(key)` is its action.

        For a command it is the key that NetHack usually has for it, or 0 if it was refused.
        """
        return self._history.inputs.keypresses

    @property
    def key_strings(self) -> list[bytes]:
        """All of each step's keys, such as b"20s"."""
        inputs = self._history.inputs
        (keys, ends), is_command = inputs.actions(), (self.actions >= 0).all(-1) if inputs.task.takes_commands else None
        stops = ends if is_command is None else ends - is_command  # a command's own key is not pressed
        return [keys[first:stop] for first, stop in zip([0, *ends.tolist()], stops.tolist(), strict=False)]

    @property
    def actions(self) -> NDArray[np.int64]:
        """Each step's index, or its command as a row of four. It is -1 for a raw key, and in older files of envs."""
        return self._history.inputs.given_actions()

    @property
    def keystrokes(self) -> bytes:
        """Every key that the game got, with those that the task pressed. It plays the episode to find them.

        On NLE's `Nethack`, with the same seeds, clock and options, they play the same game.

        Raises:
            ValueError: If the episode began from a snapshot, as a start.
        """
        if self._history.inputs.start:
            raise ValueError("the episode began from a snapshot, so its keys alone don't play it")
        with engine_errors():
            return Player(self._history, ()).keystrokes()

    @property
    def fault(self) -> str | None:
        """How the engine failed on the last key, if it did."""
        return self._history.fault

    def __repr__(self) -> str:
        return f"<Replay of {self.task}, {len(self.keys)} steps>"

    # ---- Playing

    def __iter__(self) -> Iterator[Frame]:
        return self.frames()

    @overload
    def frames(
        self, observation_keys: Iterable[str] | None = None, copy: bool = True, *, details: Literal[False] = False
    ) -> Iterator[Frame]: ...

    @overload
    def frames(
        self, observation_keys: Iterable[str] | None = None, copy: bool = True, *, details: Literal[True]
    ) -> Iterator[DetailedFrame]: ...

    def frames(
        self, observation_keys: Iterable[str] | None = None, copy: bool = True, *, details: bool = False
    ) -> Iterator[Frame] | Iterator[DetailedFrame]:
        """Plays the episode.

        Args:
            observation_keys: Any keys. By default, those that it was recorded with.
            copy: False gives every frame the same arrays.
            details: True gives each a `DetailedFrame`, with its messages, action and notes.

        Returns:
            An iterator over the first frame and the one after each step.

        Raises:
            EngineError: At the end of a replay that ends in a fault.
            ValueError: At the end of one that does not end as it did.
        """
        with engine_errors():
            player = Player(self._history, observation_keys, copy)
        if not details:
            return self._frames(player)
        narrator = Narrator(player)
        return (DetailedFrame(*frame, *narrator.details()) for frame in self._frames(player))

    def _frames(self, player: Player) -> Iterator[Frame]:
        keys, result = self.keys, player.core.result
        with engine_errors():
            for position, key in enumerate(keys):
                player.play_to(position)
                yield Frame(player.core.frame(), key, result.reward)
            player.finish()
            yield Frame(player.core.frame(), None, result.reward)

    def to_html(self, path: StrPath) -> None:
        """Writes the episode as one page for a browser, which needs no other file. A long one shows a progress bar.

        Raises:
            ValueError: If the episode has over a million steps, or does not end as it did.
            OSError: As `save` does.
        """
        write_atomically(path, page(self._history, self.task).encode())

    def _repr_html_(self) -> str:
        """A notebook shows this."""
        return framed(page(self._history, self.task))

    def snapshot(self, steps: int | None = None) -> Snapshot:
        """Plays the episode at native speed, and raises as `frames` does.

        Args:
            steps: Where to stop. By default, at the end.

        Returns:
            The game at that point.
        """
        end = len(self.keys)
        steps = end if steps is None else integer("steps", steps, 0, end)
        with engine_errors():
            player = Player(self._history)
            player.skip_to(steps)
            return Snapshot._of(player.finish() if steps == end else player.leave())


@stored_as("nlewrap.replay")
class Snapshot:
    """An immutable copy of a game, with its task's counters.

    Get one from `snapshot()` on a `Game` or an env, or from `Snapshot.load`. It outlives its env, and restores
    any number of times into any env of the same configuration. Saving and pickling store the episode's inputs,
    so loading takes as long as playing them natively. Many snapshots of one game share that work.
    """

    __slots__ = ("_saved",)
    _saved: SavedGame

    def __init__(self) -> None:
        raise TypeError("get a Snapshot from snapshot() on a Game or an env, or from Snapshot.load()")

    @classmethod
    def _of(cls, saved: SavedGame) -> Snapshot:
        snapshot = object.__new__(cls)
        snapshot._saved = saved
        return snapshot

    @property
    def nbytes(self) -> int:
        """Its size in memory, with its saved levels, which it shares with other snapshots of the same game."""
        return self._saved.size()

    def replay(self) -> Replay:
        """Returns the episode from its start up to this moment."""
        return Replay._of(self._saved.history())

    def save(self, path: StrPath) -> None:
        """Writes a replay file, as `Replay.save` does."""
        self.replay().save(path)

    @staticmethod
    def load(path: StrPath, *, allow_data_files: bool = False) -> Snapshot:
        """Plays a replay file to its end. The arguments are those of `Replay.load`.

        Raises:
            ValueError: If `Replay.load` does, or if the episode plays differently.
            EngineError: If it ends in a fault.
        """
        return Replay.load(path, allow_data_files=allow_data_files).snapshot()

    def __copy__(self) -> Snapshot:
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> Snapshot:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced("snapshot", saved=self._saved)

    def __repr__(self) -> str:
        return f"<Snapshot of {self._saved.setup.task_name} after {self._saved.steps} steps>"


builders.update(replay=Replay._from_bytes, snapshot=Snapshot._of)


def saved_game_of(snapshot: Any) -> SavedGame:
    if not isinstance(snapshot, Snapshot):
        raise TypeError(f"expected an nlewrap.Snapshot, not {type(snapshot).__name__}")
    return snapshot._saved


def engine_error(fault: Fault) -> EngineError:
    replay = None if fault.saved is None else Replay._of(fault.saved.history(fault.cause))
    return EngineError(f"NetHack failed: {fault.cause}", replay)


class engine_errors:
    """Turns a `Fault` into an `EngineError`. As a generator it would cost several times as much, at every reset."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, Fault):
            raise engine_error(error) from None
