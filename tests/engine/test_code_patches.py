"""The loader decodes the engine's code and patches it. A disassembler checks both."""

import ctypes
import itertools
import platform
import re
import struct
import subprocess
from pathlib import Path
from typing import NamedTuple

import internals
import needs
import pytest

import nlewrap

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(platform.machine() != "x86_64", reason="instructions of one length can't be mistaken"),
]

NATIVE = Path(__file__).parents[2] / "native"
LIBRARY = internals.ENGINE_FOLDER / "libnethack.bin"
CALL, JUMP, NOP = 0xE8, 0xE9, 0x90
IN_PLACE = re.compile(r"-?0x\w+\(%rip\)")


class Instruction(NamedTuple):
    at: int
    end: int
    text: str
    operand: int | None  # the address that it counts from itself


def objdump(*arguments):
    needs.tool("objdump")
    return subprocess.run(["objdump", *arguments], capture_output=True, text=True, check=True).stdout


def parse(listing, end):
    lines = re.findall(r"^ *(\w+):\t([^#\n]*)(?:# (\w+))?", listing, re.M)
    starts = [int(at, 16) for at, _, _ in lines]
    return [
        Instruction(at, after, " ".join(text.split()), int(operand, 16) if operand else None)
        for at, after, (_, text, operand) in zip(starts, [*starts[1:], end], lines, strict=True)
    ]


def constant(name):
    """The first value of that name is the one for x86-64."""
    return int(re.search(rf"#define {name} (\w+)", (NATIVE / "state/abi.h").read_text())[1], 0)


def span(name):
    return range(constant(f"NH_{name}_ADDRESS"), constant(f"NH_{name}_ADDRESS") + constant(f"NH_{name}_SIZE"))


@pytest.fixture(scope="module")
def sections():
    found = re.findall(r" (\.\S+) +(\w+) +(\w+) ", objdump("-h", LIBRARY))
    return {name: range(int(start, 16), int(start, 16) + int(size, 16)) for name, size, start in found}


@pytest.fixture(scope="module")
def original(sections):
    return parse(objdump("-d", "-j", ".text", "--no-show-raw-insn", LIBRARY), sections[".text"].stop)


def first_lane():
    """What lies before the library, and the library itself, found by the file's header."""
    header = LIBRARY.read_bytes()[:1024]
    spans = re.findall(r"^(\w+)-(\w+) r-xp 0+ 00:00 0\s*$", Path("/proc/self/maps").read_text(), re.MULTILINE)
    for low, high in ((int(low, 16), int(high, 16)) for low, high in spans):
        before, found, rest = internals.read_memory(low, high - low).partition(header)
        if found:
            return before.lstrip(b"\0"), found + rest
    raise AssertionError("the engine's code is not mapped")


@pytest.fixture(scope="module")
def loaded():
    """As games that share a lane run it."""
    games = [nlewrap.Game(["message"]) for _ in range(2)]
    for game in games:
        game.reset(nlewrap.Seeds(1, 1))
        internals.move_to_lane(game, 0)
        game.step(ord("s"))
    return first_lane()


def target_of(code, distance_at, end):
    return end + struct.unpack_from("<i", code, distance_at)[0]


class Decoded(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_uint8) for name in ("length", "rex", "modrm_at")),
        ("opcode", ctypes.c_uint16),
        *((name, ctypes.c_bool) for name in ("is_16_bit", "rip_relative")),
    )


def test_the_decoder_agrees_on_every_instruction(original, tmp_path):
    needs.tool("cc")
    flags = ["-shared", "-fPIC", "-O1", f"-I{NATIVE}", f"-I{NATIVE / 'include'}"]
    subprocess.run(["cc", *flags, NATIVE / "base/x86.c", "-o", tmp_path / "x86.so"], check=True)
    decode = ctypes.CDLL(str(tmp_path / "x86.so")).nw_x86_decode
    decode.restype = Decoded
    code = LIBRARY.read_bytes()
    # Whether an operand counts from the instruction depends on its bytes alone, so each is tried once.
    distinct = {code[each.at : each.end]: each for each in original}
    assert len(distinct) > 100_000
    for encoding, (at, end, text, operand) in distinct.items():
        found = decode(encoding + bytes(16))
        ours = target_of(encoding, found.modrm_at + 1, end) if found.rip_relative else None
        assert (found.length, ours) == (end - at, operand), f"{text} at {at:x}"


def test_calls_go_straight_to_the_functions_that_are_not_replaced(original, loaded):
    _, code = loaded
    exported = re.findall(r"^(\w+) .* \.text\t.* (\w+)$", objdump("-T", LIBRARY), re.M)
    defined = {name: int(at, 16) for at, name in exported}
    alias = re.search(r'NH_CAN_REACH_ALIAS "(\w+)"', (NATIVE / "state/abi.h").read_text())[1]
    alias_entry = int(re.search(rf"^(\w+) <{alias}@plt>", objdump("-d", "-j", ".plt", LIBRARY), re.M)[1], 16)
    can_reach, unpatched = constant("NH_CAN_REACH_ADDRESS"), LIBRARY.read_bytes()
    direct, indirect = set(), set()
    for at, end, text, operand in original:
        if operand is not None:
            continue
        if unpatched[at] not in (CALL, JUMP):
            assert code[at:end] == unpatched[at:end], f"{text} at {at:x}"
            continue
        before, now = target_of(unpatched, at + 1, end), target_of(code, at + 1, end)
        assert code[at] == unpatched[at]
        if text.endswith("@plt>"):
            name = text.partition("<")[2].removesuffix("@plt>")
            assert now in (before, defined.get(name)), f"{text} at {at:x}"
            (indirect if now == before else direct).add(name)
        else:
            assert now == (alias_entry if before == can_reach else before), f"{text} at {at:x}"
    # Only the functions that we replace keep the PLT, and they keep it in every call.
    assert not direct & indirect
    assert {"rnd", "pline"} <= direct and {"malloc", "panic", "rn2"} <= indirect
    assert len(indirect & defined.keys()) < 120


def check_detour(instruction, steps, origin, words):
    """Returns the offset in the game that the detour uses. `words` gathers the addresses that it loads from."""
    texts = [step.text for step in steps]
    if texts[0].endswith(",%r11") and texts[1].startswith("jmp *"):
        assert re.fullmatch(r"(call|jmp) \*", IN_PLACE.sub("", instruction.text))
        words["game"].add(steps[0].operand)
        return int(re.fullmatch(r"jmp \*(\w+)\(%r11\)", texts[1])[1], 16)

    borrowed = re.fullmatch(r"mov %(\w+),\w+\(%rip\)", texts[0])
    load, work, *rest = steps[1:] if borrowed else steps
    base = re.fullmatch(r"mov \w+\(%rip\),%(\w+)", load.text)[1]
    offset = re.search(rf"(\w+)\(%{base}\)", work.text)
    assert work.text.replace(offset[0], "") == IN_PLACE.sub("", instruction.text)
    words["game"].add(load.operand)
    names = re.findall(r"%(\w+)", IN_PLACE.sub("", instruction.text))
    stem = base if base[1].isdigit() else base[1:]  # "rsi" is also "esi", "si" and "sil"
    if borrowed:
        restore, *rest = rest
        assert borrowed[1] == base and IN_PLACE.sub("", restore.text) == f"mov ,%{base}"
        assert not any(stem in name for name in names) and not work.text.startswith(("push", "pop", "call", "jmp"))
        words["spare"] |= {steps[0].operand, restore.operand}
    else:  # it overwrites all of the register that it borrows, without reading it
        assert re.match(r"(mov|mov[sz][bwl][lq]|lea) ", work.text)
        assert names in ([base], [f"e{stem}"], [f"{base}d"])
    assert int(rest[0].text.removeprefix("jmp "), 16) == origin + instruction.end
    return int(offset[1], 16)


def test_every_use_of_a_static_takes_a_detour_that_does_the_same_in_the_game(original, loaded, sections, tmp_path):
    detours, code = loaded
    unpatched, origin = LIBRARY.read_bytes(), len(detours)
    (tmp_path / "detours").write_bytes(detours.rstrip(b"\0") + bytes(16))
    listing = objdump("-D", "-b", "binary", "-m", "i386:x86-64", "--no-show-raw-insn", tmp_path / "detours")
    steps = parse(listing, origin)
    index = {step.at - origin: position for position, step in enumerate(steps)}
    in_lane = span("GLYPH_BUFFER"), span("LEVEL_RNGS")
    offsets, pointers, words = {}, set(), {"game": set(), "spare": set()}

    for instruction in (each for each in original if each.operand is not None):
        at, end, text, operand = instruction
        if code[at:end] == unpatched[at:end]:
            assert operand < sections[".data"].start or any(operand in kept for kept in in_lane), f"{text} at {at:x}"
        elif operand in sections[".got"]:
            distance_at = unpatched.rindex(struct.pack("<i", operand - end), at, end)
            assert code[at:distance_at] + code[distance_at + 4 : end] == (
                unpatched[at:distance_at] + unpatched[distance_at + 4 : end]
            )
            pointers.add((operand, target_of(code, distance_at, end)))
        else:
            assert code[at] == (CALL if text.startswith("call") else JUMP) and set(code[at + 5 : end]) <= {NOP}
            first = index[target_of(code, at + 1, at + 5)]
            offset = check_detour(instruction, steps[first : first + 5], origin, words)
            assert offsets.setdefault(operand, offset) == offset, f"{text} at {at:x}"

    assert len(offsets) > 500 and len(pointers) > 100
    assert len(words["game"]) == len(words["spare"]) == 1
    # Each pointer has one new place, which nothing else has.
    places = {place + origin for _, place in pointers} | words["game"] | words["spare"]
    assert len(pointers) == len(dict(pointers)) == len(places) - 2
    # Statics keep their order and alignment, and neighbours stay neighbours, since they can be parts of one.
    ordered = sorted(offsets.items())
    for (address, offset), (next_address, next_offset) in itertools.pairwise(ordered):
        assert (offset - address) % 32 == 0 and next_offset > offset
        assert next_offset - offset == next_address - address or next_address - address > 256
