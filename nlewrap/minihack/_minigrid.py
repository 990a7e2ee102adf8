"""MiniGrid's layouts as levels."""

from __future__ import annotations

import functools
import inspect
import threading
from typing import Any, NamedTuple

import gymnasium as gym

from nlewrap._gamedata.actions import Command, CompassDirection
from nlewrap.minihack._families import checked_count, hazards
from nlewrap.minihack._settings import recorded
from nlewrap.minihack.base import MiniHackNavigation
from nlewrap.minihack.level_generator import LevelGenerator

_WHOLE_MAP = {"width": 76, "height": 21}


@functools.cache
def _grid_env(name: str) -> tuple[Any, threading.Lock]:
    try:
        import minigrid  # noqa: F401
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(f"this task's layouts need MiniGrid: pip install 'nlewrap[minigrid]' ({error})") from None
    spec = recorded()["grids"].get(name) or vars(gym.spec(name))
    make = spec["entry_point"]
    make = gym.envs.registration.load_env_creator(make) if isinstance(make, str) else make
    env = make(**spec["kwargs"] | (_WHOLE_MAP if "width" in inspect.signature(make).parameters else {}))
    env.gen_obs = dict  # nobody looks at it
    return env, threading.Lock()


def _without_outside(row: str, wall: str) -> str:
    """Turns as much floor into rock, from each end, as there are cells before the first wall."""
    for _ in range(2):
        row = row.replace(".", " ", max(row.find(wall), 0))[::-1]
    return row


class MiniGridMaker(NamedTuple):
    """Gives the level with the layout of MiniGrid's `reset(seed=core)`."""

    name: str
    wall: str
    door_state: str
    monsters: int
    traps: int

    def __call__(self, core: int) -> str:
        env, lock = _grid_env(self.name)
        with lock:
            env.reset(seed=core)
            things, width, height, (x, y) = env.grid.grid, env.grid.width, env.grid.height, env.agent_pos
            kinds = {cell: thing.type for cell, thing in enumerate(things) if thing is not None}
        top, cells = min(kinds) // width, ["."] * (width * height)
        marks, places = {"wall": self.wall, "door": "+", "lava": "L"}, dict[str, list[tuple[int, int]]](door=[], goal=[])
        for cell, kind in kinds.items():
            if kind in marks:
                cells[cell] = marks[kind]
            if kind in places:
                places[kind].append((cell % width, cell // width - top))
            elif kind not in marks and kind != "floor":
                raise ValueError(f"{self.name} has a {kind}, and a level can have only walls, doors, lava and a goal")
        # As in MiniHack, the grid's last row is left out.
        flat = "".join(cells)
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
