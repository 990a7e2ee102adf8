"""The `options` of a reset, which single envs, vector envs and NLE's raw interface share."""

from collections.abc import Mapping
from typing import Any

from nlewrap._core.core import Core
from nlewrap._core.reset import Reset
from nlewrap._core.settings.seeding import checked_seeds
from nlewrap.env._starts import checked_start
from nlewrap.game._inspection import resuming
from nlewrap.levels._level import checked_level

RESET_OPTIONS = ("buffers", "level", "seeds", "snapshot", "start", "wizkit_items")


def checked_reset_options(options: Any, known: tuple[str, ...] = RESET_OPTIONS) -> dict[str, Any]:
    """Returns those that are not None."""
    if options is None:
        return {}
    if not isinstance(options, Mapping):
        raise TypeError(f"the options of reset must be a dict, not {type(options).__name__}")
    for name in options:
        if name not in known:
            raise ValueError(f"unknown reset option {name!r}; the options are {', '.join(known)}")
    given = {name: value for name, value in options.items() if value is not None}
    for game in given.keys() & {"snapshot", "start"}:
        for other in sorted(given.keys() & {"snapshot", "start", "level", "wizkit_items"} - {game}):
            raise ValueError(f"a {game} is a game already, so it can't go with the option {other!r}")
    return given


def reset_for(core: Core, seed: int | None, given: Mapping[str, Any]) -> Reset:
    """What checked options ask of one env."""
    if not given:
        return Reset(seed)
    if "snapshot" in given:
        return resuming(core, given["snapshot"], given.get("seeds"), seed, is_reset=True)
    wizkit, level = core.checked_wizkit(given.get("wizkit_items")), checked_level(given.get("level"))
    starts = checked_start(given.get("start"), core.setup.config)
    return Reset(seed, checked_seeds(given.get("seeds")), wizkit=wizkit, level=level, starts=starts)
