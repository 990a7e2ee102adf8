"""Checks of the arguments that choose games."""

import array
import hashlib
from typing import Any

from nlewrap._util.checks import integer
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


def checked_pool(pool: Any) -> bytes:
    if pool is None:
        return b""
    if not hasattr(pool, "__len__"):
        raise TypeError(f"seed_pool must be a sequence of core seeds, not {pool!r}")
    integer("the length of seed_pool", len(pool), 1, 10_000_000)
    return array.array("Q", (integer("each seed in seed_pool", seed, 0, LARGEST_SEED) for seed in pool)).tobytes()
