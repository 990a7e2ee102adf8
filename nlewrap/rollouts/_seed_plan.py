"""Which game each of an evaluation's seeds plays, so that it is the same in any env and after any other."""

from __future__ import annotations

import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from typing import Any

from nlewrap._util.checks import integer
from nlewrap.seeds import Seeds
from nlewrap.vector import NetHackVectorEnv

_MAX_SEEDS, _DEFAULT_COUNT = 10_000_000, 1000

OptionsFor = Callable[[int], Mapping[str, Any]]  # a single env's reset options, for a seed
Options = Mapping[str, Any] | OptionsFor


def checked_pool(envs: NetHackVectorEnv, arguments: Mapping[str, Any]) -> Sequence[int]:
    """The different core seeds that the envs draw from, if they have a pool. They were made with `arguments`.

    Raises:
        TypeError: If the envs differ from each other.
    """
    arguments = {**(envs.spec.kwargs if envs.spec else {}), **arguments}
    if len(set(envs.get_attr("character"))) > 1:
        raise TypeError('character must be one string, since any env may play a seed: "@" draws it by the seed')
    if isinstance(level := arguments.get("level"), Sized) and not isinstance(level, str | os.PathLike):
        raise TypeError("level must be one for all, since any env may play a seed: options can give each seed its own")
    return list(dict.fromkeys(envs.get_attr("seed_pool")[0].tolist()))


def planned(seeds: list[int] | None, options: Options | None, pool: Sequence[int]) -> tuple[list[int], OptionsFor]:
    """An evaluation's seeds, which have a default, and what gives the reset options of each."""
    if not (options is None or isinstance(options, Mapping) or callable(options)):
        raise TypeError(f"options must be a dict, or a function from a seed to one, not {options!r}")
    given = list(range(min(len(pool) or _DEFAULT_COUNT, _DEFAULT_COUNT))) if seeds is None else seeds
    cores, pool_size = _cores_for(given, pool), len(pool)

    def options_for(seed: int) -> Mapping[str, Any]:
        chosen = options(seed) if callable(options) else options or {}
        if not isinstance(chosen, Mapping):
            raise TypeError(f"options must return a dict, but for seed {seed} it returned {chosen!r}")
        if not pool_size or chosen.get("seeds") is not None or chosen.get("snapshot") is not None:
            return chosen
        if seed not in cores:
            raise ValueError(
                f"the seed_pool has {pool_size} games, which is too few for these seeds to play one each: pass "
                f"seeds=range({pool_size}), or repeat a seed to play its game again"
            )
        return {**chosen, "seeds": Seeds(cores[seed], cores[seed])}

    if pool_size:  # so that too many seeds are refused before any is played
        for seed in given:
            if seed not in cores:
                options_for(seed)
    return given, options_for


def checked_seeds(seeds: Iterable[int] | None) -> list[int] | None:
    if seeds is None:
        return None
    if not isinstance(seeds, Iterable) or isinstance(seeds, Mapping | str | bytes):
        raise TypeError(f"seeds must be a sequence of integers, such as range(100), not {type(seeds).__name__}")
    counted = seeds if isinstance(seeds, Sized) else list(itertools.islice(seeds, _MAX_SEEDS + 1))
    if isinstance(counted, range):  # whose length may be too large for `len`
        counted = counted[: _MAX_SEEDS + 1]
    if len(counted) > _MAX_SEEDS:
        raise ValueError(f"the number of seeds must be at most {_MAX_SEEDS:,}")
    return [integer("each seed", seed, 0) for seed in counted]


def _cores_for(seeds: list[int], pool: Sequence[int]) -> dict[int, int]:
    """Seed `s` gets entry `s % len(pool)`, or if an earlier seed has that, one that is left over."""
    owners = {pool[seed % len(pool)]: seed for seed in reversed(seeds)} if pool else {}
    cores = {seed: core for core, seed in owners.items()}
    others = [seed for seed in dict.fromkeys(seeds) if seed not in cores]
    return cores | dict(zip(others, (core for core in pool if core not in owners), strict=False))


def in_playing_order(
    seeds: Iterable[tuple[int, int]], options_for: OptionsFor
) -> Iterator[tuple[int, int, Mapping[str, Any]]]:
    """Adds each numbered seed's options. An env keeps a level or wishes once given, so seeds with those come last."""
    later = []
    for number, seed in seeds:
        options = options_for(seed)
        if options.get("level") is None and options.get("wizkit_items") is None:
            yield number, seed, options
        else:
            later.append((number, seed, options))
    has_wishes = any(options.get("wizkit_items") is not None for _, _, options in later)
    for number, seed, options in sorted(later, key=lambda entry: entry[2].get("level") is not None):
        lacks_wishes = has_wishes and options.get("wizkit_items") is None
        yield number, seed, {**options, "wizkit_items": ()} if lacks_wishes else options
