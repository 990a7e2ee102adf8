"""Checks of the arguments that choose games."""

import array
import copy
import hashlib
from typing import Any

import numpy as np

from nlewrap._util.checks import integer, length_of
from nlewrap.seeds import LARGEST_SEED, Seeds


def checked_seeds(seeds: Any) -> Seeds | None:
    if seeds is not None and not isinstance(seeds, Seeds):
        raise TypeError(f"seeds must be an nlewrap.Seeds, not {seeds!r}")
    return seeds


def stream_seed_for(seed: Any) -> int:
    """Fits a Gymnasium seed, which can be of any size, into 64 bits."""
    number = integer("seed", seed, 0)
    if number <= LARGEST_SEED:
        return number
    return int.from_bytes(hashlib.sha256(hex(number).encode()).digest()[:8], "little")


def space_for_copy(space: Any) -> Any:
    """An unseeded env's space, without its sampler if that was seeded by the system, which gives 128 bits."""
    sampler = getattr(space, "_np_random", None)
    if sampler is not None and np.max(sampler.bit_generator._seed_seq.entropy) > LARGEST_SEED:
        space = copy.copy(space)
        space._np_random = None
    return space


def checked_pool(pool: Any) -> bytes:
    if pool is None:
        return b""
    integer("the length of seed_pool", length_of("seed_pool", pool, 10_000_000), 1)
    return array.array("Q", (integer("each seed in seed_pool", seed, 0, LARGEST_SEED) for seed in pool)).tobytes()
