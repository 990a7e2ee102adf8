"""Compiling rules for the native evaluator. native/include/nlewrap_rules.h describes the result."""

from __future__ import annotations

import functools
from typing import Any, NamedTuple

import numpy as np

from nlewrap._gamedata.constants import MAX_GLYPH
from nlewrap._native import ffi, lib
from nlewrap.rules._cells import glyph_runs
from nlewrap.rules._overlay import overlay
from nlewrap.rules._rules import Rules
from nlewrap.rules._tasks import KNOWN_CELLS, TASK_RULES
from nlewrap.rules._term import KINDS, STATS, Term, as_term, replaced, to_nodes, unchecked
from nlewrap.rules._vocabulary import steps


def _results(own: Rules, given: Rules) -> list[Term]:
    """The failure, success, reward, its parts, the metrics and the truncation, in terms that native code has."""
    both = overlay(own, given)
    # The first frame ends nothing, though as in NLE it has the status that the id's own success gives it.
    failure = as_term(0) if both.failure is None else unchecked("and", both.failure, steps)
    success = both.success if given.success is None else unchecked("and", both.success, steps)
    succeeded = unchecked("and", success, unchecked("not", unchecked("or", failure, unchecked("lost"))))
    others = (
        both.reward,
        *both.parts.values(),
        *both.metrics.values(),
        as_term(0) if both.truncate is None else both.truncate,
    )
    rewards = [replaced(term, "succeeded", succeeded) for term in others]
    explored = unchecked("sum_over_levels", KNOWN_CELLS)
    return [replaced(term, "explored", explored) for term in (failure, success, *rewards)]


def _encoded(argument: str | tuple[Any, ...]) -> bytes:
    """A text or a kind of cell, as a program's data has it."""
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


class Names(NamedTuple):
    """Those of a program's named values. Each field is also the key under which the last info has them."""

    reward_parts: tuple[str, ...]
    metrics: tuple[str, ...]


class Program:
    """A user's rules over the id's own, compiled. It never changes.

    Attributes:
        native: The `nw_rules`, which is valid while this lives.
        names: Those of the values that it keeps in the first slots of an env's memory.
    """

    def __init__(self, own: Rules, given: Rules) -> None:
        # Unused operands point to the first value, so that must be a constant.
        nodes, (_, failure, success, reward, *named, truncation) = to_nodes([as_term(0), *_results(own, given)])
        if len(nodes) > lib.NW_MAX_RULE_VALUES:
            raise ValueError(f"with the id's own, the rules are over the limit of {lib.NW_MAX_RULE_VALUES:,} terms")
        order = sorted(range(len(nodes)), key=lambda position: nodes[position][0] != "number")
        value_of = {position: value for value, position in enumerate(order)}
        self.pays_time_penalty = any(kind == "time_penalty" for kind, _, _ in nodes)
        self.names, self._levels_slot = Names(tuple(given.parts), tuple(given.metrics)), 0
        constants, instructions, data, slots = [], [], bytearray(), len(named)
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
            if kind == "sum_over_levels" and not self._levels_slot:
                self._levels_slot = slots + 1
            instructions.append(instruction | {"op": KINDS[kind].op, "memory": slots})
            slots += KINDS[kind].slots
        self._arrays = {
            "instructions": ffi.new("nw_instruction[]", instructions),
            "constants": ffi.new("double[]", constants),
            "data": ffi.new("char[]", bytes(data)),
        }
        fields = {
            "instruction_count": len(instructions),
            "constant_count": len(constants),
            "reward": value_of[reward],
            "succeeded": value_of[success],
            "failed": value_of[failure],
            "truncated": value_of[truncation],
            "part_count": len(given.parts),
            "named_count": len(named),
            "named": [value_of[position] for position in named],
            "memory_slots": slots,
            "reads_descriptions": any(isinstance(one, tuple) and one[0] == "described" for _, _, one in nodes),
            "reads_step_limit": any(kind == "at_step_limit" for kind, _, _ in nodes),
        }
        self.native = ffi.new("nw_rules *", self._arrays | fields)

    def explored_by_level(self, memory: Any) -> dict[tuple[int, int], int]:
        size = lib.NW_RULE_DUNGEONS * lib.NW_RULE_LEVELS
        counts = ffi.unpack(ffi.cast("int16_t *", memory + self._levels_slot), size) if self._levels_slot else []
        return {divmod(level, lib.NW_RULE_LEVELS): count for level, count in enumerate(counts) if count}


@functools.lru_cache(maxsize=64)
def program_for(task_name: str, rules: Rules | None) -> Program:
    """The program of a task with these rules. Envs share one, which keeps it in the processor's cache."""
    return Program(TASK_RULES[task_name], Rules() if rules is None else rules)
