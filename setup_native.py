"""Builds the native core with cffi, and brings in the engine from the ``nle`` wheel.

``NLEWRAP_CFLAGS`` adds compiler and linker flags, such as ``-Werror`` or ``-fsanitize=undefined``.
"""

import os
import platform
import shlex
import shutil
import sys
from importlib import metadata
from pathlib import Path

from cffi import FFI

NATIVE = Path("native")
INCLUDE = NATIVE / "include"
ENGINE = Path("nlewrap", "_engine")
NLE_VERSION = "1.3.0"

# Where each file is in the wheel, and the name that it gets here.
ENGINE_FILES = {
    "nle/libnethack.so": "libnethack.bin",  # not .so: we load it ourselves, and wheel tools must not patch it
    "nle/nethackdir/nhdat": "nhdat",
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


def copy_engine() -> None:
    wheel = metadata.distribution("nle")
    if wheel.version != NLE_VERSION:
        raise SystemExit(f"nlewrap takes its engine from nle {NLE_VERSION}, but found {wheel.version}.")
    for source, name in ENGINE_FILES.items():
        (ENGINE / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(str(wheel.locate_file(source)), ENGINE / name)


def ffi_builder() -> FFI:
    added = shlex.split(os.environ.get("NLEWRAP_CFLAGS", ""))
    flags = ["-std=gnu11", "-O3", "-g1", "-Wall", "-Wextra", "-fvisibility=hidden", "-fno-stack-protector"]
    flags += ["-Werror=implicit-function-declaration"]  # a missing include would cut a pointer to an int
    # The engine's structs are declared as unions, and rewards must round as Python's do.
    flags += ["-fno-strict-aliasing", "-ffp-contract=off"]
    if platform.machine() == "x86_64":
        flags += ["-fcf-protection=none", "-fno-plt"]  # a shadow stack would not survive our stack switches
    builder = FFI()
    headers = [INCLUDE / "nlewrap.h", *sorted(INCLUDE.glob("nlewrap_*.h"))]
    builder.cdef("".join(header.read_text(encoding="utf-8") for header in headers))
    builder.set_source(
        "nlewrap._cffi",
        "#include <stdbool.h>\n#include <stdint.h>\n" + "".join(f'#include "{header.name}"\n' for header in headers),
        sources=sorted(map(str, NATIVE.rglob("*.c"))),
        depends=sorted(map(str, NATIVE.rglob("*.h"))),
        include_dirs=[str(NATIVE), str(INCLUDE)],
        define_macros=[("_GNU_SOURCE", "1"), ("Py_LIMITED_API", "0x030A0000")],
        py_limited_api=True,
        libraries=["m", "pthread"],
        extra_compile_args=flags + added,
        extra_link_args=added,
    )
    return builder
