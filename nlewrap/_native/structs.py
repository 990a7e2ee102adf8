"""Ways to read C structs in bulk. Each layout comes from the compiler, so none can drift from the header."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from nlewrap._native import ffi

_CODES = {"double": "d", "int64_t": "q", "uint64_t": "Q", "int32_t": "i", "_Bool": "?"}


def _members(kind: Any, start: int = 0) -> Iterator[tuple[str, int, str]]:
    """Each member's name, offset and type code. Those of an inner struct count as the outer's."""
    for name, member in kind.fields:
        if member.type.kind == "struct":
            yield from _members(member.type, start + member.offset)
        else:
            yield name, start + member.offset, _CODES["int32_t" if member.type.kind == "enum" else member.type.cname]


def dtype_of(name: str) -> np.dtype[Any]:
    """For an array of that struct."""
    names, offsets, codes = zip(*_members(ffi.typeof(name)), strict=True)
    return np.dtype({"names": names, "formats": codes, "offsets": offsets, "itemsize": ffi.sizeof(name)})


def reader_of(name: str, *wanted: str) -> Callable[[Any], tuple[Any, ...]]:
    """Returns a function from the struct's bytes to those members, which must be named in the struct's order."""
    members = {member: (offset, code) for member, offset, code in _members(ffi.typeof(name))}
    layout = "="
    for offset, code in map(members.__getitem__, wanted):
        layout += f"{offset - struct.calcsize(layout)}x{code}"  # `struct` refuses a negative gap
    return struct.Struct(layout).unpack_from
