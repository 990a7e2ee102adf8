"""The task classes whose level depends on their arguments.

Each statement of a level draws random numbers, so the same game needs those of MiniHack's class, in their order.
"""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from nlewrap._core.core import Step
from nlewrap._gamedata.actions import Command
from nlewrap._util.checks import integer
from nlewrap.env._built_in import built_in, refuse_idle
from nlewrap.minihack._settings import level_with, with_settings
from nlewrap.minihack.base import MiniHackNavigation
from nlewrap.minihack.level_generator import PATH_DAT_DIR, LevelGenerator

_MOST_THINGS = 21 * 76
_MOST_PUSHES = 64
_WHOLE_MAP = 76, 21


def checked_count(name: str, count: Any) -> int:
    return integer(name, count, 0, _MOST_THINGS)


@built_in()
class MiniHackRoom(MiniHackNavigation):
    """A square room, with 20 steps for each cell of its side. Unless `random`, the way is from corner to corner."""

    def __init__(
        self,
        *args: Any,
        size: int = 5,
        random: bool = True,
        n_monster: int = 0,
        n_trap: int = 0,
        lit: bool = True,
        **kwargs: Any,
    ) -> None:
        level = LevelGenerator(w=size, h=size, lit=lit)
        level.add_stair_down(None if random else (size - 1, size - 1))
        if not random:
            level.set_start_pos((0, 0))
        for add in [level.add_monster] * checked_count("n_monster", n_monster) + [level.add_trap] * checked_count(
            "n_trap", n_trap
        ):
            add()
        super().__init__(*args, des_file=level.get_des(), **{"max_episode_steps": 20 * size} | kwargs)


@built_in()
class MiniHackMazeWalk(MiniHackNavigation):
    """A new maze of `w` by `h` in each episode. If `premapped`, the hero knows it from the start."""

    def __init__(self, *args: Any, w: int, h: int, premapped: bool, **kwargs: Any) -> None:
        flags = ["hardfloor"] + ["premapped"] * bool(premapped)
        if (w, h) == _WHOLE_MAP:
            level = LevelGenerator(w=w, h=h, fill=" ", flags=flags)
        else:  # a wall keeps the digging in
            level = LevelGenerator(w=w + 2, h=h + 2, flags=flags)
            for shape, cell, inset in (("rect", "-", 0), ("fillrect", " ", 1)):
                level.fill_terrain(shape, cell, inset, inset, w + 1 - inset, h + 1 - inset)
        level.add_mazewalk()
        level.add_stair_down()
        super().__init__(*args, des_file=level.get_des(), **with_settings(self, "MiniHackMazeWalk", kwargs))


@built_in()
class MiniHackRiver(MiniHackNavigation):
    """A river to bridge with boulders. It may be `narrow`, or else partly `lava`."""

    def __init__(
        self,
        *args: Any,
        n_monster: int = 0,
        n_boulder: int = 5,
        narrow: bool = False,
        lava: bool = False,
        **kwargs: Any,
    ) -> None:
        if narrow and lava:
            refuse_idle(self, "a narrow river has no lava: give narrow or lava")
        copies = {"MONSTER": checked_count("n_monster", n_monster), "OBJECT": checked_count("n_boulder", n_boulder)}
        lines = level_with("MiniHackRiver", narrow=narrow, lava=lava).splitlines(keepends=True)
        text = "".join(line * copies.get(line.partition(":")[0], 1) for line in lines)
        super().__init__(*args, des_file=text, **with_settings(self, "MiniHackRiver", kwargs))


@built_in()
class MiniHackFightCorridor(MiniHackNavigation):
    """A pack of rats, which is best met in the corridor."""

    def __init__(self, *args: Any, lit: bool = True, **kwargs: Any) -> None:
        text = level_with("MiniHackFightCorridor", lit=lit)
        super().__init__(*args, des_file=text, **with_settings(self, "MiniHackFightCorridor", kwargs))


def _unlock_door(env: Any) -> None:
    letter = env.key_in_inventory("key")
    if letter is None or (way := env.get_object_direction("closed door")) is None:
        return
    for key in (Command.APPLY, ord(letter), way):
        env.nethack.step(key)
    for pushes, key in enumerate([ord("y")] + [way] * _MOST_PUSHES):
        frame, done = env._perform_known_steps(*env.nethack.step(key), exceptions=True)
        if done or (pushes and env.get_object_direction("closed door", frame) is None):
            return


@built_in(task="MiniHackKeyDoor", presses_keys=True)
class MiniHackKeyDoor(MiniHackNavigation):
    """A level in which applying, beside a closed door and with a key in the pack, first unlocks and opens the door."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **with_settings(self, "MiniHackKeyDoor", kwargs))

    def step(self, action: Any) -> Step:
        """Takes a step, before which the hooks unlock any door as native/tasks/task.c does."""
        if (
            self.nethack._core.answers_in_python
            and not isinstance(action, bytes)
            and self.actions[action] == Command.APPLY
        ):
            _unlock_door(self)
        return super().step(action)


def key_room(room_size: int, subroom_size: int, lit: bool) -> str:
    """Fills in the blanks of MiniHack's file."""
    side = integer("room_size", room_size, 1, _WHOLE_MAP[1])
    blanks = {"RS": side, "SS": integer("subroom_size", subroom_size, 1, side), "lit": "lit" if lit else "unlit"}
    text = Path(PATH_DAT_DIR, "key_and_door_tmp.des").read_text(encoding="utf-8")
    return re.sub("|".join(blanks), lambda blank: str(blanks[blank[0]]), text)


@built_in()
class MiniHackKeyRoom(MiniHackKeyDoor):
    """A room with a key, and in it a locked room with the goal."""

    def __init__(self, *args: Any, room_size: int, subroom_size: int, lit: bool, **kwargs: Any) -> None:
        super().__init__(*args, des_file=key_room(room_size, subroom_size, lit), **kwargs)
