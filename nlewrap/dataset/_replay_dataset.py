"""Batches of steps with any observation keys, made afresh from a folder of replays."""

from __future__ import annotations

import functools
import itertools
import secrets
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from nlewrap._core.infos.keys import Info
from nlewrap._native.fields import USUAL_CROP, WINDOW_KEYS, Crop
from nlewrap._native.keys import checked_keys
from nlewrap._util.checks import integer
from nlewrap._util.files import StrPath
from nlewrap._util.host import usable_cpus
from nlewrap._util.pickling import Versioned, stored_as
from nlewrap.dataset import _exports
from nlewrap.dataset._batches import Batches
from nlewrap.dataset._games import GameFile, games_in, outcomes_of
from nlewrap.observations import Observation

_MAX_THREADS = 256
_MAX_ROWS = 4096  # each has a game open


@stored_as("nlewrap.dataset")
class ReplayDataset(Versioned):
    """Iterates over dicts of `[batch_size, seq_length, ...]` arrays, which are the caller's to keep.

    A step has the frame that was seen, "keypresses" for the key pressed on it, "rewards" for that key, and "gameids".
    A game's last step is "terminated" or "truncated". Rows play games back to back, with "done" on the first step of
    each but a row's first. Once the games run out, a row is zeros in every key.

    If PyTorch has been imported, this is an `IterableDataset`, and a `DataLoader`'s workers share its games out.

    Args:
        folder: Has `*.replay` files, as from a vector env's `record=`. Ids count from 1, in the order of their names.
        observation_keys: Any keys. By default, those of the first game, which also gives the size of crops.
        batch_size: The number of rows, at most 4,096.
        seq_length: The number of steps in a row.
        seed: With the epoch, decides the order of the games. None draws one.
        shuffle: False plays them in the order of `gameids`.
        gameids: The games to play. By default, all.
        where: Keeps the games for whose outcome it returns true.
        loop_forever: Goes on to the next epoch when the games run out.
        rank: This process plays one game in `world_size`. By default, both are those of `torch.distributed`.
        world_size: The number of ranks. All must have the same files and the same arguments.
        num_threads: By default, the number of CPUs that this process may use, divided among a `DataLoader`'s workers.
        verify_first: A game is checked against its recorded end before the batch with its last step is given. True
            checks it before its first step too, which takes twice as long.
        allow_data_files: As for `Replay.load`.

    Attributes:
        paths: The files of the chosen games, by id.

    Raises:
        ValueError: If no game is chosen. While iterating, if a file is damaged or does not play as it did.
    """

    def __init__(
        self,
        folder: StrPath,
        observation_keys: Iterable[str] | None = None,
        batch_size: int = 128,
        seq_length: int = 32,
        *,
        seed: int | None = 0,
        shuffle: bool = True,
        gameids: Iterable[int] | None = None,
        where: Callable[[Info], object] | None = None,
        loop_forever: bool = False,
        rank: int | None = None,
        world_size: int | None = None,
        num_threads: int | None = None,
        verify_first: bool = False,
        allow_data_files: bool = False,
    ) -> None:
        self.batch_size = integer("batch_size", batch_size, 1, _MAX_ROWS)
        self.seq_length = integer("seq_length", seq_length, 1)
        if (rank is None) != (world_size is None):
            raise ValueError("give both rank and world_size, or neither")
        self._follows_torch, self._has_own_order = rank is None, seed is None and shuffle
        self.world_size = 1 if world_size is None else integer("world_size", world_size, 1)
        self.rank = 0 if rank is None else integer("rank", rank, 0, self.world_size - 1)
        self.seed = secrets.randbits(64) if seed is None else integer("seed", seed, 0)
        self.shuffle, self.loop_forever, self.verify_first = bool(shuffle), bool(loop_forever), bool(verify_first)
        self.num_threads = None if num_threads is None else integer("num_threads", num_threads, 1, _MAX_THREADS)
        self.epoch = 0
        keys = None if observation_keys is None else checked_keys(observation_keys)

        self.folder = Path(folder).expanduser().absolute()
        self._games = games = games_in(self.folder, allow_data_files)
        if gameids is not None:
            self._games = [games[integer("a game id", gameid, 1, len(games)) - 1] for gameid in gameids]
        if where is not None and self._games:
            if not callable(where):
                raise TypeError(f"where must be a function of an outcome, not {where!r}")
            self._games = [game for game in self._games if where(self.outcomes[game.gameid])]
            self.outcomes = {game.gameid: self.outcomes[game.gameid] for game in self._games}
        if not self._games:
            raise ValueError(f"none of the {len(games):,} games in {self.folder} is chosen")
        self.paths = {game.gameid: game.path for game in self._games}

        self._crop = USUAL_CROP
        if keys is None or not set(keys).isdisjoint(WINDOW_KEYS):
            setup = self._games[0].load().inputs.setup
            keys, self._crop = setup.keys if keys is None else keys, setup.crop
        self.observation_keys = keys
        self._join_torch()

    def _join_torch(self) -> None:
        """Called again before each use, since the process group may begin after this is made or unpickled."""
        if torch_data := sys.modules.get("torch.utils.data"):
            torch_data.IterableDataset.register(type(self))
        group = sys.modules.get("torch.distributed")
        if self._follows_torch and group is not None and group.is_available() and group.is_initialized():
            self.rank, self.world_size = group.get_rank(), group.get_world_size()
        if self._has_own_order and self.world_size > 1:
            raise ValueError("ranks must shuffle alike, or games would be lost and repeated: give a seed")

    def __getstate__(self) -> dict[str, Any]:
        self._join_torch()  # a spawned worker is in no process group
        return super().__getstate__() | {"_games": [tuple(game) for game in self._games], "_crop": tuple(self._crop)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._games, self._crop = [GameFile(*game) for game in self._games], Crop(*self._crop)
        self._join_torch()

    @property
    def gameids(self) -> list[int]:
        """The ids of the chosen games, of all ranks."""
        return [game.gameid for game in self._games]

    @functools.cached_property
    def outcomes(self) -> dict[int, Info]:
        """By game id, the episode's last info and its character. A game that the index lacks is played for it."""
        return outcomes_of(self._games, self.num_threads)

    def set_epoch(self, epoch: int) -> None:
        """Gives later iterations another order. Without this, each has the same."""
        self.epoch = integer("epoch", epoch, 0)

    def __iter__(self) -> Iterator[Observation]:
        self._join_torch()
        torch_data = sys.modules.get("torch.utils.data")
        info = torch_data and torch_data.get_worker_info()
        worker, workers = (info.id, info.num_workers) if info else (0, 1)
        threads = self.num_threads or min(max(usable_cpus() // workers, 1), _MAX_THREADS)
        shares = (self._order(epoch)[self.rank :: self.world_size][worker::workers] for epoch in self._epochs())
        shape = self.batch_size, self.seq_length
        return iter(Batches(shares, self.observation_keys, self._crop, shape, threads, self.verify_first))

    def _epochs(self) -> Iterable[int]:
        return itertools.count(self.epoch) if self.loop_forever else [self.epoch]

    def _order(self, epoch: int) -> list[GameFile]:
        if not self.shuffle:
            return self._games
        return [self._games[index] for index in np.random.default_rng([self.seed, epoch]).permutation(len(self._games))]

    # ---- Exports, of all the chosen games in the order of `gameids`. Each is made whole or not at all.

    def to_ttyrecs(self, root: StrPath) -> Path:
        """Writes version-3 ttyrecs and an xlogfile, for `add_nledata_directory(root, ...)` here or in NLE.

        Returns:
            The new folder in `root`, which is named as `folder` is.

        Raises:
            FileExistsError: If that is there already.
        """
        run = Path(root).expanduser() / (self.folder.resolve().name.lstrip(".") or "replays")
        _exports.write_ttyrecs(self._games, run, self.num_threads)
        return run

    def to_minari(self, dataset_id: str, actions: Sequence[int] | None = None, **arguments: Any) -> Any:
        """Makes a local Minari data set with `observation_keys`, stored exactly. Each episode must fit in memory.

        Args:
            dataset_id: Such as "nethack/bots-v0".
            actions: An env's `actions`, to store indices into them. By default, an action is the key's byte.
            **arguments: For `minari.create_dataset_from_buffers`, such as `data_format` and `author`.

        Returns:
            The `minari.MinariDataset`.
        """
        keys, threads = self.observation_keys, self.num_threads
        return _exports.write_minari(self._games, keys, self._crop, threads, dataset_id, actions, arguments)
