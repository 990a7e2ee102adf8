"""Everything random about one game."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from nlewrap._native import lib
from nlewrap._util.checks import integer
from nlewrap._util.pickling import Versioned

__all__ = ["Seeds"]

LARGEST_SEED = 2**64 - 1
_LAST_SECOND = 253_402_300_799  # of the year 9999


@dataclass(frozen=True)
class Seeds(Versioned):
    """The same seeds, configuration and keys give the same game.

    Attributes:
        core: Seeds everything that matters to play.
        disp: Seeds what is only displayed, such as hallucinations.
        lgen: If given, seeds the levels, so that they don't depend on how the game is played.
        clock: The game's date and time, frozen, in seconds since 1970 in UTC. It sets the phase of the moon,
            among other things. By default it is derived from `core`.
        reseed: NetHack's guard against manipulating the generators: it restarts them at each new level. Here
            it restarts them from these seeds.

    Raises:
        TypeError: If a seed or the clock is not an integer.
        ValueError: If a seed is outside 0 to 2**64 - 1, or the clock is outside the years 1970 to 9999.
    """

    core: int
    disp: int
    lgen: int | None = None
    clock: int | None = None
    reseed: bool = False

    def __post_init__(self) -> None:
        core = integer("the core seed", self.core, 0, LARGEST_SEED)
        clock = lib.nw_clock_for(core) if self.clock is None else self.clock
        vars(self).update(
            core=core,
            disp=integer("the disp seed", self.disp, 0, LARGEST_SEED),
            lgen=None if self.lgen is None else integer("the lgen seed", self.lgen, 0, LARGEST_SEED),
            clock=integer("the clock", clock, 0, _LAST_SECOND),
            reseed=bool(self.reseed),
        )

    def _to_native(self) -> dict[str, Any]:
        """The fields of an `nw_seeds`."""
        return {**vars(self), "lgen": self.lgen or 0, "has_lgen": self.lgen is not None}

    @classmethod
    def _from_native(cls, seeds: Any) -> Seeds:
        made = object.__new__(cls)  # they need no checks, which would cost a vector env more than a step
        lgen = seeds.lgen if seeds.has_lgen else None
        vars(made).update(core=seeds.core, disp=seeds.disp, lgen=lgen, clock=seeds.clock, reseed=seeds.reseed)
        return made
