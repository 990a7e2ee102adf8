"""Checks of arguments that several modules take."""

import operator
from typing import Any


def integer(name: str, value: Any, lowest: int, highest: int | None = None) -> int:
    """Returns `value` as an int, or raises an error that names it."""
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {value!r}") from None
    if number < lowest or (highest is not None and number > highest):
        bounds = f"at least {lowest}" if highest is None else f"from {lowest} to {highest}"
        raise ValueError(f"{name} must be {bounds}, not {number}")
    return number


def choice(name: str, value: Any, count: int) -> int:
    """Like `integer` for an action or a key, where anything wrong is a ValueError."""
    try:
        return integer(name, value, 0, count - 1)
    except TypeError as error:
        raise ValueError(*error.args) from None


def strings(name: str, values: Any) -> tuple[str, ...]:
    """Refuses one bare string too, which would pass for a sequence of letters."""
    items = None if isinstance(values, str) or not hasattr(values, "__iter__") else tuple(values)
    if items is None or not all(isinstance(item, str) for item in items):
        raise TypeError(f"{name} must be a sequence of strings, not {values!r}")
    return items
