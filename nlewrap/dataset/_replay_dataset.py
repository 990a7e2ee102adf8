"""Batches of steps with any observation keys, made afresh from a folder of replays."""

from __future__ import annotations

import functools
import itertools
import multiprocessing.context
import secrets
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from nlewrap._core.infos.keys import Info
from nlewrap._native.fields import CROP_KEYS, USUAL_CROP, Crop
from nlewrap._native.keys import checked_crop, checked_keys
from nlewrap._util.checks import integer
from nlewrap._util.files import StrPath
from nlewrap._util.host import usable_cpus
from nlewrap._util.pickling import Versioned, stored_as
from nlewrap.dataset import _exports
from nlewrap.dataset._batches import Batches
from nlewrap.dataset._games import GameFile, games_in, outcomes_of
from nlewrap.dataset._ranks import Epoch, deal, process_group, worker_number
from nlewrap.dataset._verified import Verifier
from nlewrap.observations import Observation
from nlewrap.rules import Rules
from nlewrap.rules._rules import checked_rules

_MAX_THREADS = 256
_MAX_ROWS = 4096  # each has a game open


@stored_as("nlewrap.dataset")
class ReplayDataset(Versioned):
    """Iterates over dicts of `[batch_size, seq_length, ...]` arrays, which are the caller's to keep.

    A step has the frame that was seen, "actions" for the index or the command given on it, "keypresses" for its
    key, "rewards" for it, and "gameids".
    A game's last step is "terminated" or "truncated". Rows play games back to back, with "done" on the first step of
    each but a row's first. Once the games run out, a row is zeros in every key.

    No step of a game is given until the game has been played to its recorded end. The folder remembers which have.

    If PyTorch has been imported, this is an `IterableDataset`. A `DataLoader` gives the same batches with any number
    of workers, since its first worker makes them all.

    Args:
        folder: Has `*.replay` files, as from a vector env's `record=`. Ids count from 1, in the order of their names.
        observation_keys: Any keys. By default, those of the first game.
        batch_size: The number of rows, at most 4,096.
        seq_length: The number of steps in a row.
        seed: With the epoch, decides the order of the games. None draws one.
        shuffle: False plays them in the order of `gameids`.
        gameids: The games to play. By default, all.
        where: Keeps the games for whose outcome it returns true.
        loop_forever: Goes on to the next epoch when the games run out.
        rank: This process plays about one game in `world_size`. By default, both are those of `torch.distributed`.
        world_size: The number of ranks. All must have the same arguments.
        num_threads: By default, the number of CPUs that this process may use.
        allow_data_files: As for `Replay.load`.
        rules: Pays and ends the games as an env with these would have, in the batches and in `outcomes`.
        obs_crop_h: As for an env, and so are `obs_crop_w` and `obs_crop_pad`. By default, the first game's.

    Attributes:
        paths: The files of the chosen games, by id.

    Raises:
        ValueError: If a rank would have no game. While iterating, if a file is damaged or does not play as it did.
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
        allow_data_files: bool = False,
        rules: Rules | None = None,
        obs_crop_h: int | None = None,
        obs_crop_w: int | None = None,
        obs_crop_pad: int | None = None,
    ) -> None:
        self.batch_size = integer("batch_size", batch_size, 1, _MAX_ROWS)
        self.seq_length = integer("seq_length", seq_length, 1)
        if (rank is None) != (world_size is None):
            raise ValueError("give both rank and world_size, or neither")
        self._given_ranks: tuple[int, int] | None = None
        if world_size is not None:
            world_size = integer("world_size", world_size, 1)
            self._given_ranks = integer("rank", rank, 0, world_size - 1), world_size
        self._parents_ranks: tuple[int, int] | None = None
        self._has_own_order = seed is None and shuffle
        self.seed = secrets.randbits(64) if seed is None else integer("seed", seed, 0)
        self.shuffle, self.loop_forever = bool(shuffle), bool(loop_forever)
        self.num_threads = None if num_threads is None else integer("num_threads", num_threads, 1, _MAX_THREADS)
        self._epoch = Epoch(0)
        keys = None if observation_keys is None else checked_keys(observation_keys)

        checked_rules(rules)
        self.folder = Path(folder).expanduser().absolute()
        self._games = games = games_in(self.folder, allow_data_files, rules)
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
        if keys is None or not set(keys).isdisjoint(CROP_KEYS):
            setup = self._games[0].load().inputs.setup
            keys, self._crop = setup.keys if keys is None else keys, setup.crop
        crop = zip((obs_crop_h, obs_crop_w, obs_crop_pad), self._crop, strict=True)
        self._crop = checked_crop(*(recorded if given is None else given for given, recorded in crop))
        self.observation_keys = keys
        self._verifier = Verifier(self.folder)
        self._join_torch()
        self._check_ranks()

    def _join_torch(self) -> None:
        if torch_data := sys.modules.get("torch.utils.data"):
            torch_data.IterableDataset.register(type(self))

    def __getstate__(self) -> dict[str, Any]:
        # A spawned worker is in no process group, and follows its parent's rank and epoch.
        is_for_child = multiprocessing.context.get_spawning_popen() is not None
        return super().__getstate__() | {
            "_games": [tuple(game) for game in self._games],
            "_crop": tuple(self._crop),
            "_epoch": (self.epoch, self._epoch.cell_for_children() if is_for_child else None),
            "_parents_ranks": process_group() if is_for_child else None,
            "_verifier": None,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._games, self._crop = [GameFile(*game) for game in self._games], Crop(*self._crop)
        self._epoch, self._verifier = Epoch(*vars(self)["_epoch"]), Verifier(self.folder)
        self._join_torch()

    def _ranks(self) -> tuple[int, int]:
        """The rank and the number of ranks, as they are now, since a process group may begin or end at any time."""
        inherited = None if worker_number() is None else self._parents_ranks
        return self._given_ranks or process_group() or inherited or (0, 1)

    def _check_ranks(self) -> None:
        if self._has_own_order and self.world_size > 1:
            raise ValueError("ranks must shuffle alike, or games would be lost and repeated: give a seed")
        if len(self._games) < self.world_size:
            raise ValueError(
                f"there are only {len(self._games):,} game(s) for {self.world_size:,} ranks. To play them all on this "
                "one, pass rank=0 and world_size=1"
            )

    @property
    def rank(self) -> int:
        """This process's rank."""
        return self._ranks()[0]

    @property
    def world_size(self) -> int:
        """The number of ranks."""
        return self._ranks()[1]

    @property
    def epoch(self) -> int:
        """As `set_epoch` last set it."""
        return self._epoch.value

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
        self._epoch.set(integer("epoch", epoch, 0, 2**64 - 1))

    def __iter__(self) -> Iterator[Observation]:
        self._check_ranks()
        if worker_number():  # a loader takes its workers' batches in turn, so a row would jump between their games
            return iter(())
        first, ranks = self._epoch.for_iteration(), self._ranks()
        shares = (self._share(epoch, *ranks) for epoch in (itertools.count(first) if self.loop_forever else [first]))
        shape, threads = (self.batch_size, self.seq_length), self.num_threads or min(usable_cpus(), _MAX_THREADS)
        return iter(Batches(shares, self.observation_keys, self._crop, shape, threads, self._verifier))

    def _share(self, epoch: int, rank: int, world_size: int) -> list[GameFile]:
        """A rank's games for an epoch, in order."""
        games = self._games
        if world_size > 1:
            ranks = deal(games, world_size, (self.seed if self.shuffle else 0, epoch))
            games = [game for game, its_rank in zip(games, ranks, strict=True) if its_rank == rank]
        if not self.shuffle:
            return games
        return [games[index] for index in np.random.default_rng([self.seed, epoch]).permutation(len(games))]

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
            actions: An env's `actions`, to store indices into them. By default, an action is the key's byte, or
                the command.
            **arguments: For `minari.create_dataset_from_buffers`, such as `data_format` and `author`.

        Returns:
            The `minari.MinariDataset`.
        """
        keys, threads = self.observation_keys, self.num_threads
        return _exports.write_minari(self._games, keys, self._crop, threads, dataset_id, actions, arguments)
