"""Keeping envs supplied with levels.

Native code holds a set of levels for each env: one for every seed, or a maker's for the seeds that come next. It
refuses a call that could need one that is not there. The set is then renewed, and the call made again.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from nlewrap._native import check, ffi, lib
from nlewrap.levels._level import Level, LevelMaker, levels_from

_MOST_AHEAD = 32  # for one env
_LARGEST_BATCH = 512  # for all of a pool's envs, unless that is under two each


class Supply(NamedTuple):
    """Where an env's levels come from, and those of a maker's that are ready, by core seed."""

    source: Level | LevelMaker
    made: Mapping[int, Level] = MappingProxyType({})
    ahead: int = 0  # how many episodes they were made for

    @property
    def has_maker(self) -> bool:
        return not isinstance(self.source, Level)

    def to_native(self) -> Any:
        if isinstance(self.source, Level):
            native = lib.nw_levels_new([self.source._native], ffi.NULL, 1)
        else:
            levels = ffi.new("nw_level *[]", [level._native for level in self.made.values()])
            native = lib.nw_levels_new(levels, ffi.new("uint64_t[]", list(self.made)), len(levels))
        check(lib.NW_OK if native else lib.NW_NO_MEMORY)
        return ffi.gc(native, lib.nw_levels_free)


class Order(NamedTuple):
    """Asks for the levels of an env's next episodes."""

    handle: Any  # of the env
    supply: Supply
    reset: dict[str, Any]  # the fields of the `nw_reset` that comes next
    is_needed: bool  # whether a failure of the first must be raised. Others wait until they are the first


def next_core_seeds(handle: Any, reset: dict[str, Any], count: int) -> list[int]:
    seeds = ffi.new("uint64_t[]", count)
    lib.nw_env_foresee(handle, [reset], seeds, count)
    return list(seeds)


def _text_from(maker: Any, seed: int) -> str:
    text = maker(seed)
    if not isinstance(text, str | Level):
        raise TypeError(f"a level maker must return the text of a level, not {type(text).__name__}")
    return text if isinstance(text, str) else text.source


def fill(orders: Sequence[Order]) -> list[Supply]:
    """Makes what is missing, and compiles it in one batch. It changes no env.

    An env that keeps to its stream of seeds gets twice as many each time, and one that is given seeds gets few.
    """
    most = max(2, min(_MOST_AHEAD, _LARGEST_BATCH // len(orders)))
    wanted, texts, needed = [], {}, set()
    for handle, supply, reset, is_needed in orders:
        is_seeded = "seeds" in reset or "stream_seed" in reset
        seeds = next_core_seeds(handle, reset, 1 if is_seeded else min(most, max(2, 2 * supply.ahead)))
        wanted.append(seeds)
        if is_needed:
            needed.add((id(supply.source), seeds[0]))
        for position, seed in enumerate(seeds):
            if seed not in supply.made and (id(supply.source), seed) not in texts:
                try:
                    texts[id(supply.source), seed] = _text_from(supply.source, seed)
                except Exception:
                    if is_needed and position == 0:
                        raise
                    break
    levels, keys = {}, sorted(texts, key=lambda key: key not in needed)  # each bad one costs a run of the compiler
    for key, level in zip(keys, levels_from([texts[key] for key in keys]), strict=True):
        if isinstance(level, Level):
            levels[key] = level
        elif key in needed:
            raise ValueError(f"bad level from the level maker, for core seed {key[1]}: {level}")
    supplies = []
    for (_, supply, _, _), seeds in zip(orders, wanted, strict=True):
        made = {seed: one for seed in seeds if (one := supply.made.get(seed) or levels.get((id(supply.source), seed)))}
        supplies.append(Supply(supply.source, made, len(seeds)))
    return supplies


def supplies_for(envs: Sequence[tuple[Any, Supply | None]], resets: Sequence[Any]) -> dict[int, Supply]:
    """The new supplies that some `Reset`s need, by position. `envs` has each one's handle and present supply."""
    supplies, orders = {}, {}
    for position, ((handle, supply), reset) in enumerate(zip(envs, resets, strict=True)):
        if reset.level is not None:
            if supply is None:
                raise ValueError("this env plays NetHack's own dungeon: to change its level, make it with level=")
            if reset.level is not supply.source:
                supply = supplies[position] = Supply(reset.level)
        if supply is not None and supply.has_maker and reset.saved is None:
            fields = reset.to_native()
            if next_core_seeds(handle, fields, 1)[0] not in supply.made:
                orders[position] = Order(handle, supply, fields, True)
    return supplies | dict(zip(orders, fill(list(orders.values())) if orders else (), strict=True))
