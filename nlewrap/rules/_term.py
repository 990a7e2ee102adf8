"""What a term is: its operators, its checks, how it prints, and its form as plain data.

A sum of many terms is as deep as it is long, so nothing here recurses.
"""

from __future__ import annotations

import itertools
import math
import numbers
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, NoReturn

import numpy as np

from nlewrap._gamedata import constants
from nlewrap._native import lib, text
from nlewrap._util.checks import integer
from nlewrap._util.pickling import builders, reduced, stored_as
from nlewrap.rules._cells import Cells, checked_text

MAX_TERMS = 2000
STATS = {name[7:].lower(): index for name, index in vars(constants).items() if name.startswith("NLE_BL_")}

# Each operator's symbol, and how tightly Python binds it.
_COMPARISON, _UNARY, _ATOM = 1, 6, 7
_INFIX = {
    **{"less": ("<", 1), "at_most": ("<=", 1), "greater": (">", 1), "at_least": (">=", 1)},
    **{"equal": ("==", 1), "unequal": ("!=", 1), "or": ("|", 2), "and": ("&", 3)},
    **{"add": ("+", 4), "subtract": ("-", 4), "multiply": ("*", 5), "divide": ("/", 5)},
}
_PREFIX = {"not": "~", "negate": "-"}


def _number(name: str, value: Any) -> float:
    if not isinstance(value, numbers.Real | np.bool_):
        raise TypeError(f"rules are made of terms and numbers, not {value!r:.100}")
    try:
        number = float(value)
    except OverflowError:
        number = math.inf
    if not math.isfinite(number):
        raise ValueError(f"a number in rules must be finite, not {number}")
    return number


def _stat(name: str, value: Any) -> str:
    if not isinstance(value, str) or value not in STATS:
        raise ValueError(f"unknown stat {value!r:.100}: choose from {', '.join(STATS)}")
    return str(value)


def _cells(name: str, value: Any) -> tuple[Any, ...]:
    data = Cells(value)._data
    if name == "underfoot" and data[0] not in ("glyphs", "terrain"):
        raise ValueError(f"underfoot takes glyphs() or terrain(), not {data[0]}()")
    return data


class Kind(NamedTuple):
    """A kind of term."""

    operands: int = 0
    check: Callable[[str, Any], Any] | None = None  # of its one other argument, if it takes one
    op: int | None = None  # its row in native/tasks/terms.h, if it has one
    slots: int = 0  # of memory


_CHECKS = {"NONE": None, "STAT": _stat, "TEXT": checked_text, "CELLS": _cells}
_ROWS = itertools.takewhile(lambda row: row.name, map(lib.nw_terms().__getitem__, itertools.count()))
KINDS = {
    text(row.name).lower(): Kind(row.operands, _CHECKS[text(row.argument)], op, row.slots)
    for op, row in enumerate(_ROWS)
}
# Before a program is made, numbers become its constants and the rest are replaced by other terms.
KINDS |= {"number": Kind(0, _number), "explored": Kind(), "task_reward": Kind(), "succeeded": Kind()}
_NOT_FOR_USERS = ("sum_over_levels", "lost")

Node = tuple[str, tuple[int, ...], Any]  # a kind, the positions of its operands in a list of nodes, an argument


def check_size(size: int) -> int:
    if size > MAX_TERMS:
        raise ValueError(f"rules are over the size limit of {MAX_TERMS:,} terms, counting a shared term at each use")
    return size


def _operator(kind: str, reflected: bool = False) -> Callable[[Term, Term | float], Term]:
    def apply(self: Term, other: Term | float) -> Term:
        return Term(kind, (other, self) if reflected else (self, other))

    return apply


@stored_as("nlewrap.rules")
class Term:
    """A number that is worked out after every step. Make one with the functions of `nlewrap.rules`.

    Terms combine with numbers and each other through `+ - * /`, `abs`, comparisons and `& | ~`. Arithmetic is in
    float64, in the order written. True is 1, anything but 0 counts as true, and division by zero gives 0.

    Raises:
        TypeError: If it is used as a bool, or combined with something that is no term or number.
        ValueError: For a number that is not finite, or past 2,000 terms.
    """

    __slots__ = ("_argument", "_kind", "_operands", "_size")
    __array_ufunc__ = None  # so that NumPy's numbers leave the operators to us

    def __init__(self, kind: str, operands: Iterable[Term | float] = (), argument: Any = None) -> None:
        if kind not in KINDS or kind in _NOT_FOR_USERS:
            raise ValueError(f"unknown term {kind!r:.100}")
        count, check = KINDS[kind][:2]
        self._kind, self._operands = kind, tuple(map(as_term, operands))
        if len(self._operands) != count or (check is None and argument is not None):
            raise ValueError(f"wrong arguments for the term {kind!r}")
        if kind == "count_on" and any(operand._kind != "count" for operand in self._operands):
            raise ValueError("the term 'count_on' takes two counts")
        self._argument = check(kind, argument) if check else None
        self._size: int = check_size(1 + sum(operand._size for operand in self._operands))

    __add__, __radd__ = _operator("add"), _operator("add", True)
    __sub__, __rsub__ = _operator("subtract"), _operator("subtract", True)
    __mul__, __rmul__ = _operator("multiply"), _operator("multiply", True)
    __truediv__, __rtruediv__ = _operator("divide"), _operator("divide", True)
    __and__, __rand__ = _operator("and"), _operator("and", True)
    __or__, __ror__ = _operator("or"), _operator("or", True)
    __lt__, __le__ = _operator("less"), _operator("at_most")
    __gt__, __ge__ = _operator("greater"), _operator("at_least")
    __hash__ = object.__hash__

    def __eq__(self, other: Term | float) -> Term:  # type: ignore[override]
        return Term("equal", (self, other))

    def __ne__(self, other: Term | float) -> Term:  # type: ignore[override]
        return Term("unequal", (self, other))

    def __invert__(self) -> Term:
        return Term("not", (self,))

    def __neg__(self) -> Term:
        return Term("negate", (self,))

    def __pos__(self) -> Term:
        return self

    def __abs__(self) -> Term:
        return Term("abs", (self,))

    def __bool__(self) -> NoReturn:
        raise TypeError(
            f"the term {self!r:.100} can't be used as a bool, since it has no value until a step: write & | ~ for "
            "and, or and not, where() for if, and put each comparison in parentheses"
        )

    def __deepcopy__(self, memo: dict[int, Any]) -> Term:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced("term", nodes=to_nodes([self])[0])

    def __repr__(self) -> str:
        texts: dict[int, tuple[str, int]] = {}
        for term in operands_first([self]):
            texts[id(term)] = _text(term, [texts[id(operand)] for operand in term._operands])
        return texts[id(self)][0]


def as_term(value: Term | float) -> Term:
    return value if isinstance(value, Term) else Term("number", (), value)


def unchecked(kind: str, *operands: Term, argument: Any = None) -> Term:
    """A term of any kind and size, made of checked parts. What we add to a user's rules must not break their limit."""
    term = object.__new__(Term)
    term._kind, term._operands, term._argument = kind, operands, argument
    term._size = 1 + sum(operand._size for operand in operands)
    return term


def replaced(root: Term, kind: str, replacement: Term) -> Term:
    """`root`, with the replacement for each term of that kind. Its size is not checked."""
    new: dict[int, Term] = {}
    for term in operands_first([root]):
        operands = [new[id(operand)] for operand in term._operands]
        new[id(term)] = replacement if term._kind == kind else unchecked(term._kind, *operands, argument=term._argument)
    return new[id(root)]


def operands_first(roots: Iterable[Term]) -> Iterator[Term]:
    """Each term once, after its operands."""
    seen: set[int] = set()
    stack = [(root, False) for root in reversed(list(roots))]
    while stack:
        term, is_ready = stack.pop()
        if is_ready:
            yield term
        elif id(term) not in seen:
            seen.add(id(term))
            stack += [(term, True), *((operand, False) for operand in reversed(term._operands))]


def _text(term: Term, operands: list[tuple[str, int]]) -> tuple[str, int]:
    """The Python that makes the term, and how tightly that binds."""
    kind, argument = term._kind, term._argument

    def bound(position: int, least: int) -> str:
        written, binding = operands[position]
        return written if binding >= least else f"({written})"

    if kind in _INFIX:
        symbol, binding = _INFIX[kind]
        return f"{bound(0, binding + (binding == _COMPARISON))} {symbol} {bound(1, binding + 1)}", binding
    if kind in _PREFIX:
        return _PREFIX[kind] + bound(0, _UNARY), _UNARY
    if kind == "number":
        return "-0.0" if repr(argument) == "-0.0" else repr(argument).removesuffix(".0"), _UNARY
    if not operands and argument is None:
        return kind, _ATOM
    if kind == "count_on":
        now, at_first = (Cells(operand._argument) for operand in term._operands)
        return f"count({now!r}, on={at_first!r})", _ATOM
    named = [] if argument is None else [repr(Cells(argument) if isinstance(argument, tuple) else argument)]
    return f"{'sequence' if kind == 'after' else kind}({', '.join(named + [one for one, _ in operands])})", _ATOM


def to_nodes(roots: list[Term]) -> tuple[tuple[Node, ...], list[int]]:
    """Terms as a flat list, with operands first and equal terms once, and the position of each root in it."""
    nodes: list[Node] = []
    by_value: dict[Node, int] = {}
    positions: dict[int, int] = {}
    for term in operands_first(roots):
        node: Node = term._kind, tuple(positions[id(operand)] for operand in term._operands), term._argument
        value = (*node[:2], repr(term._argument)) if term._kind == "number" else node  # -0.0 equals 0.0
        if value not in by_value:
            by_value[value] = len(nodes)
            nodes.append(node)
        positions[id(term)] = by_value[value]
    return tuple(nodes), [positions[id(root)] for root in roots]


def from_nodes(nodes: Any) -> list[Term]:
    """The term of each node. They may come from a file, so each is checked as a new term is."""
    check_size(len(nodes))
    terms: list[Term] = []
    for kind, operands, argument in nodes:
        integer("the number of a term's operands", len(operands), 0, 3)
        terms.append(Term(kind, [terms[integer("an operand", at, 0, len(terms) - 1)] for at in operands], argument))
    return terms


builders["term"] = lambda nodes: from_nodes(nodes)[-1]
