"""Each built-in task class again, on the base class that `nlewrap run` has.

A twin has the body of ours, and does not inherit from it. So the classes have the ancestry that NLE's and MiniHack's
do, and a subclass of one meets none of the names that only our envs have.
"""

from __future__ import annotations

import types
from collections.abc import Callable
from typing import Any, TypeVar

from nlewrap.env._built_in import BUILT_INS, built_in

_Class = TypeVar("_Class", bound=type)

_twins: dict[type, type] = {}


def _moved(member: Any, owner: types.CellType) -> Any:
    """A method whose `super()` starts from another class."""
    if not isinstance(member, types.FunctionType) or "__class__" not in member.__code__.co_freevars:
        return member
    cells = dict(zip(member.__code__.co_freevars, member.__closure__ or (), strict=True)) | {"__class__": owner}
    moved = types.FunctionType(member.__code__, member.__globals__, None, member.__defaults__, tuple(cells.values()))
    moved.__kwdefaults__ = member.__kwdefaults__
    return moved


def twin_of(ours: type, module: str) -> Any:
    """Makes it, and those of its ancestors, unless they have been made."""
    if ours not in _twins:
        owner, known = types.CellType(), BUILT_INS[ours]
        bases = tuple(twin_of(base, module) if base in BUILT_INS else base for base in ours.__bases__)
        body = {name: _moved(member, owner) for name, member in vars(ours).items()} | {"__module__": module}
        owner.cell_contents = twin = type(ours.__name__, bases, body)
        _twins[ours] = built_in(presses_keys=known.presses_keys, **known.defaults)(twin)
    return _twins[ours]


def stands_for(ours: type, module: str, **settings: Any) -> Callable[[_Class], _Class]:
    """Marks a class as the one that `module` has in place of `ours`, and that later twins derive from."""

    def mark(twin: _Class) -> _Class:
        twin.__module__ = module
        _twins[ours] = built_in(**settings)(twin)
        return twin

    return mark
