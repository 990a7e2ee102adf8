"""The tasks whose levels are MiniGrid's layouts."""

from __future__ import annotations

from typing import Any

from nlewrap._gamedata.actions import Command, CompassDirection
from nlewrap.env._built_in import built_in
from nlewrap.minihack._families import checked_count
from nlewrap.minihack._grid_levels import MiniGridMaker
from nlewrap.minihack.base import MiniHackNavigation
from nlewrap.minihack.level_generator import LevelGenerator


@built_in(only_as_nle=("get_env_desc", "get_env_map", "minigrid_env"))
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
