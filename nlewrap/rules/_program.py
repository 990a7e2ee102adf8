"""Compiling rules for the native evaluator. native/include/nlewrap_rules.h describes the result."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from nlewrap._gamedata.constants import GLYPH_CMAP_OFF, MAX_GLYPH
from nlewrap._native import ffi, lib
from nlewrap.rules._cells import glyph_runs
from nlewrap.rules._rules import Rules
from nlewrap.rules._tasks import TASK_RULES
from nlewrap.rules._term import STATS, Nodes, Term, operands_first

_NOT_ROCK = ("glyphs", 0, GLYPH_CMAP_OFF - 1, GLYPH_CMAP_OFF + 1, MAX_GLYPH)
_SLOTS = {
    **dict.fromkeys(("change", "gain", "once", "ever", "total", "previous", "first", "after", "carrying"), 1),
    **dict.fromkeys(("count", "count_on"), lib.NW_SLOTS_OF_COUNT),
    "sum_over_levels": lib.NW_SLOTS_OF_SUM_OVER_LEVELS,
}


class _Linker:
    """Joins a user's rules and the id's own in one list of nodes, of the kinds that native code has."""

    def __init__(self, own: Rules, given: Rules) -> None:
        self.nodes, self._own = Nodes(), own
        self.zero = self.nodes.add("number", argument=0.0)  # unused operands point here
        # An ending that reads the id's reward gets the one for the id's own success, or it would depend on itself.
        self.failed = self._ending(given.failure)
        self.success = self._own_success() if given.success is None else self._ending(given.success)

        def link(term: Term | None) -> int:
            return self._link(term, lambda: self._succeeded(self.success, self.failed))

        self.parts = [link(part) for part in given.parts.values()]
        self.reward = link(Term("task_reward") if given.reward is None else given.reward)

    def _own_success(self) -> int:
        return self._link(self._own.success, lambda: self.zero, is_own=True)

    def _ending(self, term: Term | None) -> int:
        """The first frame ends nothing."""
        if term is None:
            return self.zero
        value = self._link(term, lambda: self._succeeded(self._own_success(), self.zero))
        return self.nodes.add("and", value, self.nodes.add("steps"))

    def _succeeded(self, success: int, failed: int) -> int:
        add = self.nodes.add
        return add("and", success, add("not", add("or", failed, add("lost"))))

    def _link(self, root: Term | None, succeeded: Callable[[], int], is_own: bool = False) -> int:
        if root is None:
            return self.zero
        add, positions = self.nodes.add, dict[int, int]()
        for term in operands_first([root]):
            if term._kind == "task_reward":
                position = self._link(self._own.reward, succeeded, is_own=True)
            elif term._kind == "succeeded":
                position = succeeded()
            elif term._kind == "explored":
                known = add("count", argument=_NOT_ROCK)
                position = add("sum_over_levels", add("where", add("steps"), known, self.zero) if is_own else known)
            else:
                position = add(term._kind, *(positions[id(one)] for one in term._operands), argument=term._argument)
            positions[id(term)] = position
        return positions[id(root)]


def _encoded(argument: str | tuple[Any, ...]) -> bytes:
    """A text or a kind of cell."""
    if isinstance(argument, str):
        return argument.encode() + b"\0"
    if argument[0] == "described":
        return bytes([lib.NW_CELLS_BY_DESCRIPTION]) + _encoded(argument[1])
    if argument[0] == "chars":
        by, chosen = lib.NW_CELLS_BY_CHAR, np.isin(np.arange(256), list(map(ord, argument[1])))
    else:
        by, chosen = lib.NW_CELLS_BY_GLYPH, np.zeros(MAX_GLYPH + 1, bool)
        for run in glyph_runs(argument):
            chosen[run.start : run.stop] = True
    return bytes([by]) + np.packbits(chosen, bitorder="little").tobytes()


class Program:
    """Immutable.

    Attributes:
        native: The `nw_rules`, which is valid while this lives.
        part_names: Their sums are the first slots of an env's memory.
    """

    def __init__(self, own: Rules, given: Rules) -> None:
        linked = _Linker(own, given)
        nodes = linked.nodes
        if len(nodes) > lib.NW_MAX_RULE_VALUES:
            raise ValueError(f"with the id's own, the rules are over the limit of {lib.NW_MAX_RULE_VALUES:,} terms")
        order = sorted(range(len(nodes)), key=lambda position: nodes[position][0] != "number")
        value_of = {position: value for value, position in enumerate(order)}
        self.pays_time_penalty = any(kind == "time_penalty" for kind, _, _ in nodes)
        self.part_names, self._levels_slot = tuple(given.parts), 0
        constants, instructions, data, slots = [], [], bytearray(), len(self.part_names)
        for kind, operands, argument in (nodes[position] for position in order):
            if kind == "number":
                constants.append(argument)
                continue
            instruction = dict(zip("abc", map(value_of.__getitem__, operands), strict=False))
            if kind == "stat":
                instruction["data"] = STATS[argument]
            elif argument is not None:
                instruction["data"] = len(data)
                data += _encoded(argument)
            if kind == "sum_over_levels":
                self._levels_slot = slots + 1
            instructions.append(instruction | {"op": getattr(lib, f"NW_OP_{kind.upper()}"), "memory": slots})
            slots += _SLOTS.get(kind, 0)
        self._arrays = {
            "instructions": ffi.new("nw_instruction[]", instructions),
            "constants": ffi.new("double[]", constants),
            "data": ffi.new("char[]", bytes(data)),
        }
        fields = {
            "instruction_count": len(instructions),
            "constant_count": len(constants),
            "reward": value_of[linked.reward],
            "succeeded": value_of[linked.success],
            "failed": value_of[linked.failed],
            "part_count": len(linked.parts),
            "parts": [value_of[part] for part in linked.parts],
            "memory_slots": slots,
            "reads_descriptions": any(isinstance(one, tuple) and one[0] == "described" for _, _, one in nodes),
            "reads_step_limit": any(kind == "at_step_limit" for kind, _, _ in nodes),
        }
        self.native = ffi.new("nw_rules *", self._arrays | fields)

    def reward_parts(self, sums: Any) -> dict[str, float]:
        return dict(zip(self.part_names, ffi.unpack(sums, len(self.part_names)), strict=True))

    def explored_by_level(self, memory: Any) -> dict[tuple[int, int], int]:
        size = lib.NW_RULE_DUNGEONS * lib.NW_RULE_LEVELS
        counts = ffi.unpack(ffi.cast("int16_t *", memory + self._levels_slot), size) if self._levels_slot else []
        return {divmod(level, lib.NW_RULE_LEVELS): count for level, count in enumerate(counts) if count}


@functools.lru_cache(maxsize=64)
def program_for(task_name: str, rules: Rules | None) -> Program:
    """The envs of a batch share one, which keeps it in the processor's cache."""
    return Program(TASK_RULES[task_name], Rules() if rules is None else rules)
