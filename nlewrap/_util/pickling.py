"""How nlewrap's objects are pickled.

A pickle names public classes and `nlewrap.pickles.rebuild`, and nothing else of ours, so private code is free to move.
Each object in it has the version of the layout of its values, and `_migrations/` brings older ones up to date.
"""

from __future__ import annotations

import contextlib
import importlib
import sys
import types
from collections.abc import Callable
from typing import Any, TypeVar

_VERSION = 2  # 0 stands for the first release's pickles, which had no number
_VERSION_KEY = "_pickle_version"

_Named = TypeVar("_Named", bound=Callable[..., Any])

# For each kind of private object, what makes one from its values.
builders: dict[str, Callable[..., Any]] = {}
_upgrades: dict[tuple[int, str | type], Callable[..., None]] = {}


def stored_as(module: str) -> Callable[[_Named], _Named]:
    """Makes pickles name a class or a function by the public module that exports it."""

    def rename(public: _Named) -> _Named:
        public.__module__ = module
        return public

    return rename


def upgrades(owner: str | type, version: int) -> Callable[[_Named], _Named]:
    """Registers a function that changes stored values, in place, from that version's layout to the next one's.

    For a kind it gets the values. For a `Versioned` class it gets the new object and its attributes.
    """
    return lambda upgrade: _upgrades.setdefault((version, owner), upgrade)  # type: ignore[return-value]


def stand_in(module: str, **members: Any) -> None:
    """Lets old pickles find these names in a module that is gone, or that no longer has them."""
    with contextlib.suppress(ModuleNotFoundError):
        importlib.import_module(module)
    vars(sys.modules.setdefault(module, types.ModuleType(module))).update(members)


def _upgrade(version: int, owners: tuple[str | type, ...], *arguments: Any) -> None:
    if version > _VERSION:
        raise ValueError(f"the pickle has version {version}, and this nlewrap reads up to {_VERSION}: upgrade nlewrap")
    for key in ((older, owner) for older in range(version, _VERSION) for owner in owners):
        if key in _upgrades:
            _upgrades[key](*arguments)


@stored_as("nlewrap.pickles")
def rebuild(kind: str, version: int, values: dict[str, Any]) -> Any:
    """Makes one of nlewrap's private objects again.

    Raises:
        ValueError: If a newer nlewrap made the pickle.
    """
    _upgrade(version, (kind,), values)
    return builders[kind](**values)


def reduced(kind: str, **values: Any) -> tuple[Any, ...]:
    """The result of a `__reduce__`. The builder for `kind` gets `values` as its arguments."""
    return rebuild, (kind, _VERSION, values)


class Versioned:
    """A public class that is pickled as its attributes, with the version among them."""

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), _VERSION_KEY: _VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        attributes = dict(state)
        _upgrade(attributes.pop(_VERSION_KEY, 0), type(self).__mro__[::-1], self, attributes)
        vars(self).update(attributes)
