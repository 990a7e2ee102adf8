"""MiniGrid's layouts as levels."""

from __future__ import annotations

import copy
import functools
import importlib
import inspect
import itertools
from typing import Any, NamedTuple

import gymnasium as gym

from nlewrap._util.pickling import builders, reduced
from nlewrap.minihack._settings import recorded
from nlewrap.minihack.level_generator import LevelGenerator

_WHOLE_MAP = {"width": 76, "height": 21}
_TERRAIN = {"door": "+", "lava": "L", "goal": ".", "floor": "."}


def grid_env(name: str) -> Any:
    """The MiniGrid env with that id, as large as NetHack's map if it takes a size."""
    try:
        importlib.import_module("minigrid")  # which registers its ids
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(f"this task needs MiniGrid: pip install minigrid ({error})") from None
    spec = recorded()["grids"].get(name) or vars(gym.spec(name))
    entry = spec["entry_point"]
    make: Any = gym.envs.registration.load_env_creator(entry) if isinstance(entry, str) else entry
    return make(**spec["kwargs"] | (_WHOLE_MAP if "width" in inspect.signature(make).parameters else {}))


@functools.cache
def _layout_maker(name: str) -> Any:
    env = grid_env(name)
    env.gen_obs = dict  # nobody looks at it
    return env


def _without_outside(row: str, wall: str) -> str:
    """Turns the floor outside the rooms into rock.

    The count is that of MiniHack's `get_env_map`, which the same level needs: from each end, as much floor goes as
    there are cells before the first wall. So a door in an outer wall costs its room a cell.
    """
    for _ in ("left", "right"):
        row = row.replace(".", " ", len(row.partition(wall)[0]))[::-1]
    return row


class Layout(NamedTuple):
    """A map for `LevelGenerator`, and the places on it."""

    map: str
    start: tuple[int, int]
    goal: tuple[int, int] | None
    doors: list[tuple[int, int]]

    @classmethod
    def of(cls, env: Any, wall: str) -> Layout:
        """Reads the present grid of an unwrapped MiniGrid env. `wall` is the map's character for its walls."""
        things, width, terrain = env.grid.grid, env.grid.width, _TERRAIN | {"wall": wall}
        filled = list(itertools.compress(itertools.count(), things))
        top, cells = filled[0] // width, ["."] * len(things)
        places: dict[str, list[Any]] = {"door": [], "goal": [None]}
        for cell in filled:
            kind = things[cell].type
            if kind not in terrain:
                raise ValueError(f"the grid has a {kind}, and a level can have only walls, doors, lava and a goal")
            cells[cell] = terrain[kind]
            if kind in places:
                places[kind].append((cell % width, cell // width - top))
        # As in MiniHack, the map has neither the grid's empty rows nor its last.
        rows = ("".join(cells[start : start + width]) for start in range(top * width, len(cells) - width, width))
        text = "\n".join(_without_outside(row, wall) for row in rows if row.strip("."))
        x, y = map(int, env.agent_pos)
        return cls(text, (x, y - top), places["goal"][-1], places["door"])

    def des(self, door_state: str, monsters: int, traps: int) -> str:
        """The level's text. Its statements draw random numbers, so they have the order of MiniHack's `get_env_desc`."""
        level = LevelGenerator(self.map)
        level.add_stair_down(self.goal)
        level.set_start_pos(self.start)
        for place in self.doors:
            level.add_door(door_state, place)
        for add in [level.wallify] + [level.add_monster] * monsters + [level.add_trap] * traps:
            add()
        return level.get_des()


class MiniGridMaker(NamedTuple):
    """A level maker that gives the layout of MiniGrid's `reset(seed=core)`."""

    name: str
    wall: str
    door_state: str
    monsters: int
    traps: int

    def __call__(self, core: int) -> str:
        env = copy.copy(_layout_maker(self.name))  # so that threads share nothing that changes
        env.reset(seed=core)
        return Layout.of(env, self.wall).des(self.door_state, self.monsters, self.traps)

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced("minigrid_maker", **self._asdict())


builders["minigrid_maker"] = MiniGridMaker
