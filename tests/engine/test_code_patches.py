"""The loader patches the engine's code by matching bytes. A disassembler checks that it hits just what it means to."""

import platform
import re
import struct
import subprocess
from pathlib import Path

import internals
import needs
import pytest

import nlewrap

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(platform.machine() != "x86_64", reason="instructions of one length can't be mistaken"),
]

LIBRARY = internals.ENGINE_FOLDER / "libnethack.bin"
LEA, MOV = 0x8D, 0x8B


def objdump(*arguments):
    needs.tool("objdump")
    return subprocess.run(["objdump", *arguments, LIBRARY], capture_output=True, text=True, check=True).stdout


def as_loaded(library):
    """The library as a game runs it, found in this process's memory by the file's header."""
    nlewrap.Game(["message"]).reset()
    spans = re.findall(r"^(\w+)-(\w+) r-xp 0+ 00:00 0\s*$", Path("/proc/self/maps").read_text(), re.MULTILINE)
    for low, high in ((int(low, 16), int(high, 16)) for low, high in spans):
        memory = internals.read_memory(low, high - low)
        if library[:1024] in memory:
            return memory[memory.index(library[:1024]) :]
    raise AssertionError("the engine's code is not mapped")


def test_the_patches_are_exactly_the_instructions_meant():
    abi = (Path(__file__).parents[2] / "native/state/abi.h").read_text()
    can_reach = int(re.search(r"NH_CAN_REACH_ADDRESS (\w+)", abi)[1], 16)
    alias = re.search(r'NH_CAN_REACH_ALIAS "(\w+)"', abi)[1]
    moved = [range(int(at, 16), int(at, 16) + int(size)) for at, size in re.findall(r"X\((0x\w+), (\d+), \w+\)", abi)]
    size, start = (int(word, 16) for word in re.search(r"\.text +(\w+) +(\w+)", objdump("-h")).groups())
    defined = {name: int(at, 16) for at, name in re.findall(r"^(\w+) .* \.text\t.* (\w+)$", objdump("-T"), re.M)}
    alias_entry = int(re.search(rf"^(\w+) <{alias}@plt>", objdump("-d", "-j", ".plt"), re.M)[1], 16)
    listing = objdump("-d", "-j", ".text", "--no-show-raw-insn")
    expected = bytearray(LIBRARY.read_bytes())
    loaded = as_loaded(bytes(expected))

    direct, indirect = set(), set()
    for address, target, name in re.findall(r"^ *(\w+):\t(?:call|jmp)q? +(\w+) <(.*)>", listing, re.M):
        at = int(address, 16)
        if int(target, 16) == can_reach:
            struct.pack_into("<i", expected, at + 1, alias_entry - (at + 5))
        elif name.endswith("@plt"):
            name, is_patched = name.removesuffix("@plt"), loaded[at : at + 5] != expected[at : at + 5]
            (direct if is_patched else indirect).add(name)
            if is_patched:
                struct.pack_into("<i", expected, at + 1, defined[name] - (at + 5))
    # Only the functions that we replace keep the PLT, and they keep it in every call.
    assert not direct & indirect
    assert {"rn2", "pline"} <= direct and {"malloc", "panic"} <= indirect
    assert len(indirect & defined.keys()) < 100

    pointers = set()
    for address, operation, target in re.findall(r"^ *(\w+):\t(\w+) .*\(%rip\).*# (\w+)", listing, re.M):
        at = int(address, 16)
        # The option table's first word is a name that never changes, so reading the lane's copy is as good.
        if operation != "lea" and int(target, 16) == moved[0].start:
            assert operation.startswith("cmp") or expected[at + 1] == MOV
        elif any(int(target, 16) in array for array in moved):
            assert (operation, expected[at + 1]) == ("lea", LEA), f"the code at {address} uses a moved array in place"
            expected[at + 1], expected[at + 3 : at + 7] = MOV, loaded[at + 3 : at + 7]
            pointers.add((target, at + 7 + struct.unpack_from("<i", loaded, at + 3)[0]))
    assert len(pointers) == len(dict(pointers)) == len(dict(map(reversed, pointers))) >= len(moved)

    assert [hex(at) for at in range(start, start + size) if loaded[at] != expected[at]] == []
