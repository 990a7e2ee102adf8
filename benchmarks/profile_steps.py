"""Where a step's time goes, by the engine's function names: `python benchmarks/profile_steps.py batch`.

It needs Linux's `perf`, and `nm`. The engine runs from memory that no file backs, so this writes the map in which
`perf` looks such code up. The library is stripped, so a function that it does not export is named after the one before.
"""

import argparse
import itertools
import os
import re
import struct
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from crowd import Crowd
from speed import SCORE, SMALL, internals, replaying

import nlewrap
from nlewrap.cli._mature import MatureGames, stretches
from nlewrap.cli._workloads import ManyEnvs, OneEnv, Workload, machine

LIBRARY = internals.ENGINE_FOLDER / "libnethack.bin"
CASES: dict[str, Callable[[], Workload]] = {
    "single": lambda: OneEnv(SCORE, observation_keys=SMALL).steps,
    "default-keys": lambda: OneEnv(SCORE, registered=True).steps,
    "resets": lambda: lambda count, env=OneEnv(SCORE, observation_keys=SMALL): env.resets(count // 20),  # noqa: B008
    "batch-of-one": lambda: ManyEnvs(SCORE, 1, observation_keys=SMALL).steps,
    "batch": lambda: ManyEnvs(SCORE, 64, num_threads=1, observation_keys=SMALL).steps,
    "threads": lambda: ManyEnvs(SCORE, 64, observation_keys=SMALL).steps,
    "bots": lambda: replaying(nlewrap.Game),
    "crowd": lambda: Crowd(256).steps,
    "commands": lambda: MatureGames(stretches(256), num_threads=1).steps,
}


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def functions(library: bytes) -> Iterator[tuple[int, int, str]]:
    """Each one's start, size and name. The index of the unwinding tables lists them all."""
    unwinding_index = 0x6474E550
    first, count = struct.unpack_from("<Q", library, 32)[0], struct.unpack_from("<H", library, 56)[0]
    headers = struct.iter_unpack("<IIQQ32x", library[first : first + 56 * count])
    index = next(address for kind, _, _, address in headers if kind == unwinding_index)
    (length,) = struct.unpack_from("<I", library, index + 8)
    starts = [index + start for (start,) in struct.iter_unpack("<i4x", library[index + 12 : index + 12 + 8 * length])]
    names = {int(at, 16): name for at, name in re.findall(r"^(\w+) T (\S+)", output_of("nm", "-D", LIBRARY), re.M)}
    exported = "plt"
    for start, end in itertools.pairwise(starts):
        exported = names.get(start, exported)
        yield start, end - start, names.get(start, f"{start:x} (after {exported})")


def write_map() -> None:
    library = LIBRARY.read_bytes()
    spans = re.findall(r"^(\w+)-(\w+) r-xp 0+ 00:00 0\s*$", Path("/proc/self/maps").read_text(), re.M)
    with open(f"/tmp/perf-{os.getpid()}.map", "w", encoding="ascii") as file:  # where perf looks
        for low, high in ((int(low, 16), int(high, 16)) for low, high in spans):
            if (offset := internals.read_memory(low, high - low).find(library[:1024])) >= 0:
                file.write(f"{low:x} {offset:x} detours to the statics\n")
                file.writelines(f"{low + offset + at:x} {size:x} {name}\n" for at, size, name in functions(library))


def play(case: str, seconds: float) -> None:
    """Has `perf` record this process once its games are under way."""
    workload = CASES[case]()
    workload(100_000)
    write_map()
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder, "perf.data")
        command = [
            "perf",
            "record",
            "-q",
            "-F",
            "10000",
            "-o",
            str(data),
            "-p",
            str(os.getpid()),
            "sleep",
            str(seconds),
        ]
        recorder = subprocess.Popen(command)
        samples = []
        while recorder.poll() is None:
            samples.append(workload(20_000))
        steps, turns, elapsed, _ = map(sum, zip(*samples, strict=True))
        print(f"{machine()}\n{1e6 * elapsed / steps:.2f} µs and {turns / steps:.2f} turns a step")
        report(output_of("perf", "report", "-i", data, "--stdio", "--sort", "dso,symbol", "-n", "-t", "|"))
    os.remove(f"/tmp/perf-{os.getpid()}.map")


def report(listing: str) -> None:
    parts: Counter[str] = Counter()
    shares: Counter[str] = Counter()
    for count, binary, name in re.findall(r"^[^|#]*\| *(\d+) *\|([^|]*)\|\[.\] ([^|\n]*?) *(?:\||$)", listing, re.M):
        part = (
            "engine" if "JIT" in binary or "perf-" in binary else "ours" if "_cffi.abi3" in binary else binary.strip()
        )
        part = "Python" if "python" in part else part
        parts[part] += int(count)
        shares[f"{part}: {name}"] += int(count)
    for counts, most in ((parts, 6), (shares, OPTIONS.top)):
        print(*(f"\n{100 * count / parts.total():5.1f}%  {name}" for name, count in counts.most_common(most)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=CASES)
    parser.add_argument("--seconds", type=float, default=4.0)
    parser.add_argument("--top", type=int, default=40, help="how many functions to list")
    OPTIONS = parser.parse_args()
    sys.exit(play(OPTIONS.case, OPTIONS.seconds))
