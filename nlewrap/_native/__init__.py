"""The only importer of the extension. Importing it loads the engine."""

import importlib.util
import os
from pathlib import Path
from typing import Any

import nlewrap._cffi as _cffi
from nlewrap._util.calls import BUSY
from nlewrap.errors import CallOrderError, ResetNeededError

ffi: Any = _cffi.ffi
lib: Any = _cffi.lib


def _load_steps() -> Any:
    """The extension's file has a second module, native/python/steps.c."""
    spec = importlib.util.spec_from_file_location("nlewrap._steps", _cffi.__file__)
    assert spec is not None
    return importlib.util.module_from_spec(spec)


steps = _load_steps()

ENGINE_FOLDER = Path(__file__).parents[1] / "_engine"

_ERRORS: dict[int, tuple[type[Exception], str]] = {
    lib.NW_NO_MEMORY: (MemoryError, "there is no memory for this game"),
    lib.NW_NO_ADDRESSES: (
        MemoryError,
        f"can't map another game: a process can have {lib.NW_MAX_GAMES:,} open at once, and each needs "
        "16 MiB of addresses, from a 48-bit address space",
    ),
    lib.NW_ADDRESS_LIMIT: (
        MemoryError,
        "can't map another game: each needs 16 MiB of addresses, though little of that is ever used, and this "
        "process is at its limit. Raise `ulimit -v` (RLIMIT_AS) and `ulimit -d`, or open fewer games",
    ),
    lib.NW_NO_EXECUTABLE_MEMORY: (
        PermissionError,
        "nlewrap loads NetHack itself, and this process may not make memory executable. Run it without "
        "PR_SET_MDWE, systemd's MemoryDenyWriteExecute= or an SELinux policy that denies execmem",
    ),
    lib.NW_NO_THREADS: (RuntimeError, "the system refused to start a worker thread"),
    lib.NW_BUSY: (CallOrderError, BUSY),
    lib.NW_NOT_STARTED: (ResetNeededError, "no episode has begun: call reset() first"),
    lib.NW_EPISODE_OVER: (ResetNeededError, "the episode has ended: call reset() to begin another"),
    lib.NW_FORKED: (
        CallOrderError,
        "this vector env had steps in flight when the process forked, and they stayed with the parent: "
        "make a new one in this process",
    ),
}


def error_for(status: int) -> Exception:
    """The error for a status that needs no more context."""
    kind, message = _ERRORS[status]
    return kind(message)


def check(status: int) -> None:
    if status:
        raise error_for(status)


def address_of(pointer: Any) -> int:
    return int(ffi.cast("uintptr_t", pointer))


def text(characters: Any) -> str:
    """Decodes a C string from the engine, which passes on whatever bytes a player typed."""
    decoded: str = ffi.string(characters).decode("utf-8", "replace")
    return decoded


# Those that this build and this processor can run, narrowest first.
VECTOR_WIDTHS = ("baseline", "avx2", "avx512")[: lib.nw_widest_vectors() + 1]


def use_vectors(name: str) -> None:
    if name not in VECTOR_WIDTHS:
        raise ValueError(f"NLEWRAP_VECTORS is {name!r}, and here it can be one of {', '.join(VECTOR_WIDTHS)}")
    lib.nw_use_vectors(VECTOR_WIDTHS.index(name))


def _load_engine() -> None:
    library = (ENGINE_FOLDER / "libnethack.bin").read_bytes()
    archive = (ENGINE_FOLDER / "nhdat").read_bytes()
    if problem := lib.nw_load(library, len(library), archive, len(archive)):
        raise ImportError(f"can't load NetHack from {ENGINE_FOLDER}: {text(problem)}")


use_vectors(os.environ.get("NLEWRAP_VECTORS") or VECTOR_WIDTHS[-1])
_load_engine()

# Games repeat only on the same code, and NLE's builds for the two processors play differently.
ENGINE = f"NetHack 3.6.7 of nle 1.3.0 for {text(lib.nw_processor())} (code {lib.nw_fingerprint():016x})"
