"""NLE's calls on the engine itself."""

from __future__ import annotations

import dataclasses
from typing import Any

from nlewrap._core.core import Core
from nlewrap._gamedata.constants import game_end_types
from nlewrap._util.pickling import builders, reduced
from nlewrap.game._inspection import one_thread_at_a_time
from nlewrap.seeds import Seeds


class EngineView:
    """What NLE's tasks and their users ask of `env.nethack`."""

    def __init__(self, core: Core) -> None:
        self._core = core

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced("engine view", core=self._core)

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

    @one_thread_at_a_time
    def get_current_seeds(self) -> tuple[int, int, bool, int | None]:
        """Returns the present game's `(core, disp, reseed, lgen)`."""
        seeds = self._core.seeds
        return seeds.core, seeds.disp, seeds.reseed, seeds.lgen

    @one_thread_at_a_time
    def set_current_seeds(
        self, core: int | None = None, disp: int | None = None, reseed: bool | None = False, lgen: int | None = None
    ) -> None:
        """Restarts the generators now. None keeps that seed."""
        given: dict[str, Any] = {"core": core, "disp": disp, "reseed": reseed, "lgen": lgen}
        if changes := {name: value for name, value in given.items() if value is not None}:
            self._core.reseed(dataclasses.replace(self._core.seeds, **changes))


builders["engine view"] = EngineView
