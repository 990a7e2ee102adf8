"""What a subclass needs to judge episodes in Python, as it would on NLE."""

from __future__ import annotations

import dataclasses
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from nlewrap._core import Core
from nlewrap._native import check, lib
from nlewrap.nethack.constants import game_end_types
from nlewrap.seeds import Seeds

if TYPE_CHECKING:
    from nlewrap.env.base import NLE

ObservationTuple = tuple[NDArray[Any], ...]

HOOKS = ("_reward_fn", "_is_episode_end", "_check_abort", "_get_time_penalty", "_get_end_status")
# NLE keeps these whatever the keys, and its subclasses count on them.
ALWAYS_KEPT = ("glyphs", "blstats", "message", "program_state", "internal")


def overrides_rules(env_class: type) -> bool:
    """A wrapped hook takes our module's name, and a patched one is in our class, so both must be ours."""
    return any(
        not getattr(part, "__module__", "").startswith("nlewrap.env.")
        for owner in env_class.__mro__
        for name in HOOKS
        if name in vars(owner)
        for part in (owner, vars(owner)[name])
    )


class Rule:
    """An attribute that NLE reads at every step, so that setting it takes effect at once here too."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, env: NLE | None, owner: type) -> Any:
        return self if env is None else getattr(env._core.setup.rules, self._name)

    def __set__(self, env: NLE, value: Any) -> None:
        if hasattr(env, "_core"):  # before that, NLE's constructor would overwrite it too
            env._core.set_rules(**{self._name: value})


class EngineView:
    """What NLE's tasks and their users ask of `env.nethack`."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._next_seeds: Seeds | None = None

    def in_normal_game(self) -> bool:
        return bool(lib.nw_env_in_normal_game(self._core.handle))

    def how_done(self) -> game_end_types:
        return game_end_types(lib.nw_env_how_done(self._core.handle))

    def set_initial_seeds(self, core: int, disp: int, reseed: bool = False, lgen: int | None = None) -> None:
        """Seeds the next reset."""
        self._next_seeds = Seeds(core, disp, lgen, reseed=reseed)

    def get_current_seeds(self) -> tuple[int, int, bool, int | None]:
        seeds = self._core.seeds
        return seeds.core, seeds.disp, seeds.reseed, seeds.lgen

    def set_current_seeds(
        self,
        core: int | None = None,
        disp: int | None = None,
        reseed: bool | None = False,
        lgen: int | None = None,
    ) -> None:
        """Restarts the generators now. None keeps that seed."""
        given: dict[str, Any] = {"core": core, "disp": disp, "reseed": reseed, "lgen": lgen}
        changes = {name: value for name, value in given.items() if value is not None}
        if changes:
            seeds = dataclasses.replace(self._core.seeds, **changes)
            check(lib.nw_env_reseed(self._core.handle, seeds._to_native()))
