"""MiniGrid's layouts as levels."""

from __future__ import annotations

import functools
import importlib
import inspect
import itertools
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from nlewrap._gamedata.actions import Command, CompassDirection
from nlewrap.minihack._families import checked_count, hazards
from nlewrap.minihack._settings import recorded
from nlewrap.minihack.base import MiniHackNavigation
from nlewrap.minihack.level_generator import LevelGenerator

_WHOLE_MAP = {"width": 76, "height": 21}
_OTHER_CELLS = {"door": "+", "lava": "L", "goal": ".", "floor": "."}
_KIND_OF = operator.attrgetter("type")


def _quick_integers(seed: int) -> Callable[[int, int], int]:
    """Draws what `np.random.default_rng(seed).integers` would, without NumPy's cost for each call.

    That is Lemire's method, on each half of the generator's words in turn.
    """
    bits = np.random.PCG64(seed)
    halves = itertools.chain.from_iterable(iter(lambda: bits.random_raw(96).view(np.uint32).tolist(), None))

    def draw(low: int, high: int) -> int:
        span = high - low
        while span > 1:
            product: int = next(halves) * span
            if product & 0xFFFFFFFF >= 0x100000000 % span:
                return low + (product >> 32)
        return low

    return draw


class _Layout(NamedTuple):
    width: int
    height: int
    start: tuple[int, int]
    kinds: dict[int, str]  # by cell, in reading order, for those that are not empty


class _Grids:
    """One MiniGrid env, which only makes layouts."""

    def __init__(self, name: str) -> None:
        try:
            grid_envs = importlib.import_module("minigrid.envs")
        except ModuleNotFoundError as error:
            raise ModuleNotFoundError(f"this task needs MiniGrid: pip install 'nlewrap[minigrid]' ({error})") from None
        spec = recorded()["grids"].get(name) or vars(gym.spec(name))
        entry = spec["entry_point"]
        make: Any = gym.envs.registration.load_env_creator(entry) if isinstance(entry, str) else entry
        self._env = make(**spec["kwargs"] | (_WHOLE_MAP if "width" in inspect.signature(make).parameters else {}))
        self._env.gen_obs = dict  # nobody looks at it
        # MultiRoom spends most of its time drawing integers, and draws nothing else. Another version might.
        self._is_quick = make is grid_envs.MultiRoomEnv and self._made(0, True) == self._made(0, False)

    def _made(self, seed: int, quickly: bool) -> _Layout:
        env: Any = object.__new__(type(self._env))  # a copy, so that threads share nothing that changes
        vars(env).update(vars(self._env), **{"_rand_int": _quick_integers(seed)} if quickly else {})
        env.reset(seed=None if quickly else seed)
        things = env.grid.grid
        kinds = zip(itertools.compress(itertools.count(), things), map(_KIND_OF, filter(None, things)), strict=True)
        return _Layout(env.grid.width, env.grid.height, tuple(env.agent_pos), dict(kinds))

    def layout(self, seed: int) -> _Layout:
        return self._made(seed, self._is_quick)


_grids = functools.cache(_Grids)


def _without_outside(row: str, wall: str) -> str:
    """Turns as much floor into rock, from each end, as there are cells before the first wall."""
    backward = row.replace(".", " ", len(row.partition(wall)[0]))[::-1]
    return backward.replace(".", " ", len(backward.partition(wall)[0]))[::-1]


class MiniGridMaker(NamedTuple):
    """Gives the level with the layout of MiniGrid's `reset(seed=core)`."""

    name: str
    wall: str
    door_state: str
    monsters: int
    traps: int

    def __call__(self, core: int) -> str:
        width, height, (x, y), kinds = _grids(self.name).layout(core)
        top, wall = min(kinds) // width, ord(self.wall)
        cells, places = bytearray(b"." * (width * height)), dict[str, list[tuple[int, int]]](door=[], goal=[])
        for cell, kind in kinds.items():
            if kind == "wall":
                cells[cell] = wall
            elif kind in _OTHER_CELLS:
                cells[cell] = ord(_OTHER_CELLS[kind])
                places.setdefault(kind, []).append((cell % width, cell // width - top))
            else:
                raise ValueError(f"{self.name} has a {kind}, and a level can have only walls, doors, lava and a goal")
        # As in MiniHack, the grid's last row is left out.
        flat = cells.decode()
        rows = (flat[start : start + width] for start in range(top * width, (height - 1) * width, width))
        level = LevelGenerator("\n".join(_without_outside(row, self.wall) for row in rows if row.strip(".")))
        level.add_stair_down(places["goal"][-1] if places["goal"] else None)
        level.set_start_pos((x, y - top))
        for place in places["door"]:
            level.add_door(self.door_state, place)
        level.wallify()
        return hazards(level, self.monsters, self.traps).get_des()


class MiniGridHack(MiniHackNavigation):
    """A new layout of a MiniGrid env in each episode. It needs the `minigrid` package.

    Args:
        env_name: MiniGrid's id.
        num_mon, num_trap: How many random monsters and teleport traps to add.
        door_state: That of `LevelGenerator.add_door`. With "locked", the default actions also open and kick.
        lava_walls: Makes the walls of lava.
    """

    _never_called = (*MiniHackNavigation._never_called, "get_env_desc", "get_env_map")

    def __init__(
        self,
        *args: Any,
        env_name: str,
        num_mon: int = 0,
        num_trap: int = 0,
        door_state: str = "closed",
        lava_walls: bool = False,
        **kwargs: Any,
    ) -> None:
        counts = checked_count("num_mon", num_mon), checked_count("num_trap", num_trap)
        LevelGenerator().add_door(door_state)  # refuses an unknown one
        maker = MiniGridMaker(env_name, "L" if lava_walls else "|", door_state, *counts)
        maker(0)  # so that a missing package or an unfit grid is refused now
        if door_state == "locked":
            kwargs.setdefault("actions", (*CompassDirection, Command.OPEN, Command.KICK))
        super().__init__(*args, des_file=maker, **kwargs)
