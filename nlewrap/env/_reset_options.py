"""The `options` of a reset, which single and vector envs share."""

from collections.abc import Mapping
from typing import Any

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
    if "snapshot" in given and "wizkit_items" in given:
        raise ValueError("wizkit_items are for a new game, so they can't go with a snapshot")
    if "snapshot" in given and "level" in given:
        raise ValueError("a snapshot has its own level, so it can't go with another")
    for other in ("snapshot", "level", "wizkit_items") if "start" in given else ():
        if other in given:
            raise ValueError(f"a start is a game already, so it can't go with the option {other!r}")
    return given
