"""What nlewrap's pickles call when they load. Programs have no need of this module.

A pickle names public classes and `rebuild`, and nothing else of ours, so private code is free to move. Each object
in it has the version of the layout of its values.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

__all__ = ["rebuild"]

_VERSION = 1
_VERSION_KEY = "_pickle_version"

_Class = TypeVar("_Class", bound=type)

_builders: dict[str, Callable[..., Any]] = {}
# For each public class, what turns the attributes in an unnumbered pickle into today's.
_upgrades: dict[type, Callable[[Any, dict[str, Any]], None]] = {}


def _check_version(version: int) -> None:
    if version > _VERSION:
        raise ValueError(f"the pickle has version {version}, and this nlewrap reads up to {_VERSION}: upgrade nlewrap")


def rebuild(kind: str, version: int, values: dict[str, Any]) -> Any:
    """Makes one of nlewrap's private objects again.

    Raises:
        ValueError: If a newer nlewrap made the pickle.
    """
    _check_version(version)
    return _builders[kind](**values)


def _reduced(kind: str, **values: Any) -> tuple[Any, ...]:
    """The result of a `__reduce__`. The builder for `kind` gets `values` as its arguments."""
    return rebuild, (kind, _VERSION, values)


def _stored_as(module: str) -> Callable[[_Class], _Class]:
    """Makes pickles name a class by the public module that exports it."""

    def rename(public_class: _Class) -> _Class:
        public_class.__module__ = module
        return public_class

    return rename


class _Versioned:
    """A public class that is pickled as its attributes, with the version among them."""

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), _VERSION_KEY: _VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        attributes = dict(state)
        if _VERSION_KEY in attributes:
            _check_version(attributes.pop(_VERSION_KEY))
        else:
            for owner in _upgrades.keys() & type(self).__mro__:
                _upgrades[owner](self, attributes)
        vars(self).update(attributes)
