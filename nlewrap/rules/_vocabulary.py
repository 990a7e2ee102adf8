"""The terms that rules are made of. docs/tasks.md has a table of them.

An episode's first frame is no step. It gives `change`, `gain`, `previous` and `first` their starting values, and
nothing else counts it. A bad argument raises TypeError or ValueError, which lists any names to choose from.
"""

from __future__ import annotations

import functools
from typing import Any

from nlewrap._util.checks import integer
from nlewrap.rules._cells import Cells
from nlewrap.rules._term import Term

explored = Term("explored")
nutrition = Term("nutrition")
on_stairs_down = Term("on_stairs_down")
key = Term("key")
verb = Term("verb")
steps = Term("steps")
at_step_limit = Term("at_step_limit")
time_penalty = Term("time_penalty")
task_reward = Term("task_reward")
in_play = Term("in_play")
game_over = Term("game_over")
died = Term("died")
ascended = Term("ascended")
succeeded = Term("succeeded")

# ---- The frame


def stat(name: str) -> Term:
    """Returns an entry of `blstats`, by the name of its `NLE_BL_` constant in lower case, such as "hp" or "depth"."""
    return Term("stat", (), name)


def at(x: Term | float, y: Term | float) -> Term:
    """Returns whether the hero is in column `x` and row `y` of the map."""
    return (stat("x") == x) & (stat("y") == y)


def pressed(which: str | int) -> Term:
    """Returns whether the step's action pressed this key.

    It is a character, or a key's number such as `nethack.Command.PRAY`. It is not the action's index.
    """
    return key == integer("the key", ord(which) if isinstance(which, str) and len(which) == 1 else which, 0, 255)


def _any_text(kind: str, texts: tuple[str, ...]) -> Term:
    return functools.reduce(lambda a, b: a | b, (Term(kind, (), text) for text in texts))


def message(text: str, *others: str) -> Term:
    """Returns whether any of the step's `messages` contains one of these texts, of 1 to 255 printable characters."""
    return _any_text("message", (text, *others))


def top_line(text: str, *others: str) -> Term:
    """Like `message`, but returns whether the frame's `message` does, which lacks what a --More-- has cleared."""
    return _any_text("top_line", (text, *others))


def carrying(text: str) -> Term:
    """Returns how many lines of `inv_strs` contain the text, which has 1 to 255 printable characters."""
    return Term("carrying", (), text)


# ---- The map


def _data_of(cells: Cells) -> tuple[Any, ...]:
    if not isinstance(cells, Cells):
        raise TypeError(f"say which cells with chars(), glyphs(), terrain() or described(), not {cells!r:.100}")
    return cells._data


def count(cells: Cells, on: Cells | None = None) -> Term:
    """Returns how many of the map's cells are of a kind. With `on`, only those of that kind on the first frame."""
    everywhere = Term("count", (), _data_of(cells))
    return everywhere if on is None else Term("count_on", (everywhere, count(on)))


def adjacent(cells: Cells) -> Term:
    """Returns whether any of the eight cells around the hero is of this kind."""
    return Term("adjacent", (), _data_of(cells))


def shows(cells: Cells, x: Term | float, y: Term | float) -> Term:
    """Returns whether column `x` and row `y` hold a cell of this kind."""
    return Term("shows", (x, y), _data_of(cells))


def underfoot(cells: Cells) -> Term:
    """Returns whether the hero's cell would show these `glyphs` or this `terrain`, if the hero were not there."""
    return Term("underfoot", (), _data_of(cells))


# ---- The episode so far. Like the operators, these raise as `Term` says.


def change(x: Term | float) -> Term:
    """Returns `x`, less its value on the frame before."""
    return Term("change", (x,))


def gain(x: Term | float) -> Term:
    """Returns how far `x` is above its highest earlier value in this episode, the first frame included, or 0."""
    return Term("gain", (x,))


def once(x: Term | float) -> Term:
    """Returns true at the first step of the episode at which `x` is true."""
    return Term("once", (x,))


def ever(x: Term | float) -> Term:
    """Returns true from the first step of the episode at which `x` is true."""
    return Term("ever", (x,))


def total(x: Term | float) -> Term:
    """Returns the sum of `x` over the episode's steps, this one included."""
    return Term("total", (x,))


def previous(x: Term | float) -> Term:
    """Returns the value of `x` on the frame before."""
    return Term("previous", (x,))


def first(x: Term | float) -> Term:
    """Returns the value of `x` on the episode's first frame."""
    return Term("first", (x,))


def sequence(event: Term | float, then: Term | float, *later: Term | float) -> Term:
    """Returns true from the step by which each event has been true in turn, each at a later step than the last."""
    return functools.reduce(lambda done, new: Term("after", (done, new)), later, Term("after", (event, then)))


# ---- Choosing


def where(condition: Term | float, if_true: Term | float, if_false: Term | float) -> Term:
    """Returns one of two values. Both are updated at every step, whichever is chosen."""
    return Term("where", (condition, if_true, if_false))


def minimum(a: Term | float, b: Term | float) -> Term:
    """Returns the lower of two values."""
    return Term("minimum", (a, b))


def maximum(a: Term | float, b: Term | float) -> Term:
    """Returns the higher of two values."""
    return Term("maximum", (a, b))
