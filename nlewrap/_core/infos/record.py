"""NetHack's own record of a game, as the last `info` has it."""

from __future__ import annotations

import functools
from typing import Any

from nlewrap._gamedata import characters
from nlewrap._native import text
from nlewrap.rules._program import Names

# By bit, as in an xlogfile.
ACHIEVEMENTS = (
    *("bell", "gehennom", "candelabrum", "book", "invocation", "amulet", "planes", "astral", "ascended"),
    *("luckstone", "sokoban", "medusa", "blind", "nudist"),
)
CONDUCTS = (
    *("foodless", "vegan", "vegetarian", "atheist", "weaponless", "pacifist", "illiterate"),
    *("polypileless", "polyselfless", "wishless", "artifact_wishless", "genocideless"),
)
PLACES = ("mines", "minetown", "sokoban")
BIT_NAMES = {"achievements": ACHIEVEMENTS, "conducts": CONDUCTS, "reached": PLACES}
RECORD_NUMBERS = ("points", "deepest_level", "experience_level", "highest_experience_level", "explored")
RECORD_KEYS = (*RECORD_NUMBERS, *BIT_NAMES, "how", "while")
IDENTITY_KEYS = (*characters.CODES, "core_seed", "start_index")


def read_ending(native: Any, names: Names) -> dict[str, Any]:
    """What an episode's last info adds, from an `nw_episode_end`."""
    ending = {"killer": text(native.killer) or None, **_read_record(native), **read_identity(native.identity)}
    if any(names):
        values = iter(native.named_values)
        for key, group in zip(names._fields, names, strict=True):
            if group:
                ending[key] = dict(zip(group, values, strict=False))
    return ending


def _read_record(end: Any) -> dict[str, Any]:
    native = end.record
    return {
        "points": native.points,
        "deepest_level": native.deepest_level,
        "experience_level": native.experience_level,
        "highest_experience_level": end.highest_experience_level,
        "explored": end.explored,
        "reached": _names(end.reached, PLACES),
        "achievements": _names(native.achievements, ACHIEVEMENTS),
        "conducts": _names(native.conducts, CONDUCTS),
        "how": native.how,
        "while": text(native.helpless) or None,
    }


def read_identity(native: Any) -> dict[str, Any]:
    """Which game an episode is, from an `nw_identity`."""
    hero, start = native.character, native.start_index
    identity = _character(hero.role, hero.race, hero.gender, hero.alignment) | {"core_seed": native.core_seed}
    return identity if start < 0 else identity | {"start_index": start}


@functools.cache
def _character(role: int, race: int, gender: int, alignment: int) -> dict[str, Any]:
    chosen = {"role": role, "race": race, "gender": gender, "alignment": alignment}
    return {part: codes[chosen[part]] if chosen[part] >= 0 else None for part, codes in characters.CODES.items()}


@functools.lru_cache(maxsize=1024)
def _names(bits: int, names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple([name for bit, name in enumerate(names) if bits >> bit & 1])
