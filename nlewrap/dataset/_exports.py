"""Writing replays out in other libraries' formats."""

from __future__ import annotations

import contextlib
import errno
import importlib
from collections.abc import Mapping, Sequence, Set
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from nlewrap._core.arrays import ArraySet
from nlewrap._core.playback.step_writer import StepWriter, last_flags, step_arrays
from nlewrap._core.settings.actions import Commands
from nlewrap._core.ttyrecs.writer import Files
from nlewrap._native.fields import Crop
from nlewrap._native.keys import space_of
from nlewrap._util.calls import warn_from_outside
from nlewrap._util.checks import integer
from nlewrap._util.files import whole_or_not_at_all
from nlewrap.dataset._games import GameFile, play_each
from nlewrap.dataset._ttyrec_file import DatasetWarning

_KEY_COUNT = 256


def write_ttyrecs(games: Sequence[GameFile], run: Path, threads: int | None) -> None:
    if run.exists():
        raise FileExistsError(errno.EEXIST, "the folder for the ttyrecs exists already", str(run))

    def record(game: GameFile, player: StepWriter) -> bytes:
        """Writes a game's ttyrec, and returns its line for the xlogfile."""
        if player.history.fault is not None:
            return b""
        log = partial / f"{game.gameid}.line"
        player.write_ttyrec(Files(partial / f"nle.0.{game.gameid}.ttyrec3.bz2", log, quits=True))
        line = log.read_bytes()
        log.unlink()
        return line

    games = list(dict.fromkeys(games))
    with whole_or_not_at_all(run) as hidden:
        (partial := Path(hidden)).mkdir(parents=True)
        lines = list(play_each(games, ("tty_cursor",), record, threads, "Writing ttyrecs"))
        (partial / "nle.0.xlogfile").write_bytes(b"".join(lines))
        if lost := [game.path for game, line in zip(games, lines, strict=True) if not line]:
            problem = "have no steps or end in a fault, and so are in no xlogfile"
            warn_from_outside(f"{len(lost):,} game(s) {problem}, such as {lost[0]}", DatasetWarning)


def write_minari(
    games: Sequence[GameFile],
    keys: tuple[str, ...],
    crop: Crop,
    threads: int | None,
    dataset_id: str,
    actions: Sequence[int] | None,
    arguments: dict[str, Any],
) -> Any:
    try:
        minari = importlib.import_module("minari")
    except ImportError as error:
        raise ImportError('to_minari needs Minari: pip install "minari[hdf5]>=0.5.4" pillow') from error
    if isinstance(actions, Mapping | Set):
        raise TypeError(f"actions must be a sequence of keys, as an env's is, not a {type(actions).__name__}")
    action_keys = range(_KEY_COUNT) if actions is None else [integer("a key", key, 0, 255) for key in actions]
    action_of = np.full(_KEY_COUNT, -1)
    action_of[action_keys[::-1]] = range(len(action_keys))[::-1]  # of two for one key, the first
    takes_commands = actions is None and games[0].load().inputs.task.takes_commands
    action_space = Commands().space() if takes_commands else gym.spaces.Discrete(len(action_keys))
    spaces = {"observation_space": space_of(keys, crop), "action_space": action_space}

    def episode(_: GameFile, player: StepWriter) -> Any:
        inputs, length = player.history.inputs, player.length
        pressed = np.frombuffer(inputs.keypresses, np.uint8)
        if inputs.task.takes_commands != takes_commands or (takes_commands and (inputs.given_actions() < 0).any()):
            raise ValueError("a data set's actions must be all commands, with no actions argument, or all keys")
        if len(unknown := pressed[action_of[pressed] < 0]):
            raise ValueError(f"it presses the key {unknown[0]}, which is not among the actions")
        steps = step_arrays(keys, crop, (length + 1,))
        player.write(steps, 0, length)
        player.verify()
        player.core.observe_into(ArraySet({key: steps.arrays[key][length:] for key in keys}, crop))
        is_last, (terminated, truncated) = np.arange(length) == length - 1, last_flags(player.history)
        return minari.data_collector.EpisodeBuffer(
            observations={key: steps.arrays[key] for key in keys},
            actions=inputs.given_actions() if takes_commands else action_of[pressed],
            rewards=steps.arrays["rewards"][:length],
            terminations=is_last & terminated,
            truncations=is_last & truncated,
        )

    # Minari takes `inv_strs` and the like for pictures, and would store them as lossy JPEG.
    dataset = minari.create_dataset_from_buffers(dataset_id, [], jpeg_encoding=False, **spaces, **arguments)
    try:
        with contextlib.closing(play_each(games, keys, episode, threads, "Writing episodes")) as episodes:
            for buffer in episodes:
                if len(buffer):
                    dataset.update_dataset_from_buffer([buffer])
    except BaseException:
        minari.delete_dataset(dataset_id)
        raise
    return dataset
