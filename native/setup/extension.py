"""Builds the native core with cffi, and brings in the engine and the levels from the ``nle`` and ``minihack`` wheels.

``NLEWRAP_CFLAGS`` adds compiler and linker flags, such as ``-Werror`` or ``-fsanitize=undefined``.
"""

import os
import platform
import re
import runpy
import shlex
import shutil
import struct
import sys
from importlib import metadata
from pathlib import Path

from cffi import FFI
from setuptools.command.build_py import build_py

NATIVE = Path("native")
INCLUDE = NATIVE / "include"
ENGINE = Path("nlewrap", "_engine")
NLE_VERSION = "1.3.0"
LIBRARY = "nle/libnethack.so"
MINIHACK_VERSION = "1.0.2"
NUMPY_1_24 = "0x10"  # the version of its C API. It is the oldest that we run on

# Where each file is in the wheel, and the name that it gets here.
ENGINE_FILES = {
    LIBRARY: "libnethack.bin",  # not .so: we load it ourselves, and wheel tools must not patch it
    "nle/nethackdir/nhdat": "nhdat",
    "nle/nethackdir/lev_comp": "lev_comp",
    "nle/nethackdir/dat/symbols": "symbols",
    "nle/nethackdir/dat/license": "license",
    "nle/nethackdir/tiles/monsters.txt": "tiles/monsters.txt",
    "nle/nethackdir/tiles/objects.txt": "tiles/objects.txt",
    "nle/nethackdir/tiles/other.txt": "tiles/other.txt",
}


def check_platform() -> None:
    """Stops the build where NLE has no wheel to take the engine from."""
    if sys.platform != "linux" or platform.machine() not in ("x86_64", "aarch64") or platform.libc_ver()[0] != "glibc":
        raise SystemExit(
            "nlewrap builds on Linux with glibc, on x86-64 or aarch64, because the engine is published only "
            f"for those. This is {platform.platform()}."
        )
    if not (3, 10) <= sys.version_info[:2] <= (3, 13):
        raise SystemExit(
            f"nlewrap builds on Python 3.10 to 3.13, and this is {platform.python_version()}. "
            "Build a wheel with one of those (`pip wheel .`): it also runs on later versions."
        )


def code_section(library: bytes) -> bytes:
    """The ``.text`` section of a 64-bit ELF file, or nothing if the file is not one."""
    try:
        (table,) = struct.unpack_from("<Q", library, 40)
        entry_size, count, names_index = struct.unpack_from("<3H", library, 58)
        sections = [struct.unpack_from("<I20xQQ", library, table + index * entry_size) for index in range(count)]
        _, names, _ = sections[names_index]
    except (struct.error, IndexError, OverflowError):
        return b""
    return b"".join(
        library[at : at + size] for name, at, size in sections if library.startswith(b".text\0", names + name)
    )


def fingerprint(library: bytes) -> int:
    """The hash that native/engine/library.c checks at import."""
    code, value = code_section(library), 0xCBF29CE484222325
    for (word,) in struct.iter_unpack("<Q", code[: len(code) // 8 * 8]):
        value = (value ^ word) * 0x9E3779B97F4A7C15 % 2**64
        value ^= value >> 32
    return value


def check_engine(library: bytes, processor: str) -> None:
    """Stops the build if the import would refuse this library."""
    abi = (NATIVE / "state" / "abi.h").read_text(encoding="utf-8")
    expected = int(dict(re.findall(r'NH_PROCESSOR "(\w+)"\s+#define NH_FINGERPRINT (0x[0-9a-f]+)', abi))[processor], 16)
    if (found := fingerprint(library)) != expected:
        raise SystemExit(
            f"This nle's engine is not the one published for {processor}: its fingerprint is {found:016x}, and "
            f"nlewrap needs {expected:016x}. One compiled from source differs. Install the wheel: "
            f"pip install --force-reinstall --only-binary nle nle=={NLE_VERSION}"
        )


def installed(name: str, version: str) -> metadata.Distribution:
    wheel = metadata.distribution(name)
    if wheel.version != version:
        raise SystemExit(f"nlewrap takes files from {name} {version}, but found {wheel.version}.")
    return wheel


def copy_engine() -> None:
    wheel = installed("nle", NLE_VERSION)
    check_engine(Path(str(wheel.locate_file(LIBRARY))).read_bytes(), platform.machine())
    for source, name in ENGINE_FILES.items():
        (ENGINE / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(str(wheel.locate_file(source)), ENGINE / name)
    (ENGINE / "lev_comp").chmod(0o755)


def archive_of(files: dict[str, bytes]) -> bytes:
    """A NetHack data archive: a line of totals, a line with the name and offset of each entry, and then the files."""
    names = ["Directory", *files]
    offsets = [0, 40 + sum(len(name) + 11 for name in names)]
    for data in files.values():
        offsets.append(offsets[-1] + len(data))
    totals = len(names), sum(len(name) + 1 for name in names), offsets[1], offsets[-1]
    lines = ["  1" + "".join(f" {total:8}" for total in totals)]
    lines += [f"n{name} {offset:8}" for name, offset in zip(names, offsets, strict=False)]
    return "\n".join([*lines, ""]).encode() + b"".join(files.values())


def copy_minihack() -> None:
    """Brings in MiniHack's tasks and its small data archive. What that lacks, such as rumors, is part of the game."""
    wheel = installed("minihack", MINIHACK_VERSION)
    files = {
        name: Path(str(wheel.locate_file(f"minihack/lib/{name}"))).read_bytes() for name in ("dungeon", "quest.dat")
    }
    (ENGINE / "small-nhdat").write_bytes(archive_of(files))
    (ENGINE / "minihack-license").write_text(wheel.read_text("licenses/LICENSE") or "", encoding="utf-8")
    runpy.run_path("native/setup/minihack_tasks.py")["copy_tasks"](wheel, ENGINE)


class BuildPyWithSource(build_py):
    """Puts the extension's source in the wheel, as the licence asks of whoever passes on a binary."""

    def run(self) -> None:
        super().run()
        if not self.editable_mode:
            folder = Path(self.build_lib, "nlewrap", "_source")
            shutil.rmtree(folder, ignore_errors=True)
            shutil.copytree(NATIVE, folder / NATIVE)
            for script in ("pyproject.toml", "setup.py"):
                shutil.copyfile(script, folder / script)


def compiler_flags(processor: str) -> list[str]:
    flags = ["-std=gnu11", "-O3", "-g1", "-Wall", "-Wextra", "-fvisibility=hidden", "-fno-stack-protector"]
    flags += ["-Werror=implicit-function-declaration"]  # a missing include would cut a pointer to an int
    # The engine's structs are declared as unions, and rewards must round as Python's do.
    flags += ["-fno-strict-aliasing", "-ffp-contract=off"]
    if processor == "x86_64":
        return [*flags, "-fcf-protection=none", "-fno-plt"]  # a shadow stack would not survive our stack switches
    # A signed return address is valid only on the stack that it was signed on, and a game's stack moves.
    return [*flags, "-mbranch-protection=none"]


def ffi_builder() -> FFI:
    import numpy  # only now, so that a platform that lacks it is told what else is wrong

    added = shlex.split(os.environ.get("NLEWRAP_CFLAGS", ""))
    builder = FFI()
    headers = [INCLUDE / "nlewrap.h", *sorted(INCLUDE.glob("nlewrap_*.h"))]
    builder.cdef("".join(header.read_text(encoding="utf-8") for header in headers))
    builder.set_source(
        "nlewrap._cffi",
        "#include <stdbool.h>\n#include <stdint.h>\n" + "".join(f'#include "{header.name}"\n' for header in headers),
        sources=sorted(map(str, NATIVE.rglob("*.c"))),
        depends=sorted(map(str, NATIVE.rglob("*.h"))),
        include_dirs=[str(NATIVE / "base" / "abi3"), str(NATIVE), str(INCLUDE), numpy.get_include()],
        define_macros=[("_GNU_SOURCE", "1"), ("Py_LIMITED_API", "0x030A0000"), ("NPY_TARGET_VERSION", NUMPY_1_24)],
        py_limited_api=True,
        libraries=["m"],
        extra_compile_args=[*compiler_flags(platform.machine()), "-include", "base/old_glibc.h", *added],
        # Before glibc 2.34 the threads' functions are in a library of their own.
        extra_link_args=["-Wl,--push-state,--no-as-needed,-l:libpthread.so.0,--pop-state", *added],
    )
    return builder
