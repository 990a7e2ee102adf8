"""NetHack's own record of a game, as the last `info` has it."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

from nlewrap._gamedata import characters
from nlewrap._native import text

# By bit, as in an xlogfile.
ACHIEVEMENTS = (
    *("bell", "gehennom", "candelabrum", "book", "invocation", "amulet", "planes", "astral", "ascended"),
    *("luckstone", "sokoban", "medusa", "blind", "nudist"),
)
CONDUCTS = (
    *("foodless", "vegan", "vegetarian", "atheist", "weaponless", "pacifist", "illiterate"),
    *("polypileless", "polyselfless", "wishless", "artifact_wishless", "genocideless"),
)
BIT_NAMES = {"achievements": ACHIEVEMENTS, "conducts": CONDUCTS}
RECORD_KEYS = ("points", "deepest_level", "experience_level", *BIT_NAMES, "how", "while")


def read_ending(native: Any, part_names: Sequence[str]) -> dict[str, Any]:
    """What an episode's last info adds, from an `nw_episode_end`."""
    ending = {"killer": text(native.killer) or None, **read_record(native.record)}
    if part_names:
        ending["reward_parts"] = dict(zip(part_names, native.reward_parts, strict=False))
    return ending


def read_record(native: Any) -> dict[str, Any]:
    """`native` is an `nw_record`."""
    return {
        "points": native.points,
        "deepest_level": native.deepest_level,
        "experience_level": native.experience_level,
        "achievements": _names(native.achievements, ACHIEVEMENTS),
        "conducts": _names(native.conducts, CONDUCTS),
        "how": native.how,
        "while": text(native.helpless) or None,
    }


def read_character(native: Any) -> dict[str, Any]:
    """`native` is an `nw_character`."""
    return _character(native.role, native.race, native.gender, native.alignment).copy()


@functools.cache
def _character(role: int, race: int, gender: int, alignment: int) -> dict[str, Any]:
    chosen = {"role": role, "race": race, "gender": gender, "alignment": alignment}
    return {part: codes[chosen[part]] if chosen[part] >= 0 else None for part, codes in characters.CODES.items()}


@functools.lru_cache(maxsize=1024)
def _names(bits: int, names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple([name for bit, name in enumerate(names) if bits >> bit & 1])
