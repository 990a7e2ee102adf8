"""The distinct cache lines that a key touches, by structure: `python benchmarks/cache_lines.py`. It takes two minutes.

Among many games these misses are most of a step, and unlike a time their count repeats on a noisy machine. It plays the
bots' games from the places in crowd.py. It needs x86-64 and a C compiler.
"""

import argparse
import ctypes
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import crowd
import gymnasium as gym
import numpy as np
from speed import internals, table

HERE = Path(__file__).parent
LINES_IN_A_SLOT, LINES_IN_A_PAGE = (16 << 20) // 64, 64
WARM_UP = 20  # keys after a restore, which writes a whole frame


def load_tracer() -> Any:
    includes = [f"-I{HERE.parent / folder}" for folder in ("native", "native/include")]
    with tempfile.TemporaryDirectory() as folder:
        library = f"{folder}/tracer.so"
        command = ["cc", "-shared", "-fPIC", "-O1", "-D_GNU_SOURCE", *includes, str(HERE / "cache_lines.c")]
        subprocess.run([*command, "-o", library], check=True)
        tracer = ctypes.CDLL(library)
    tracer.part_at.restype = ctypes.c_char_p
    return tracer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--places", type=int, default=60)
    parser.add_argument("--keys", type=int, default=6, help="to trace at each")
    options = parser.parse_args()
    tracer, env = load_tracer(), gym.make(crowd.TASK, copy=False, **crowd.SETTINGS).unwrapped
    touches = np.ctypeslib.as_array((ctypes.c_uint32 * LINES_IN_A_SLOT).in_dll(tracer, "touches"))
    internals.set_time_limit(0)  # or the watchdog would put its own signal handlers back
    parts: Counter[str] = Counter()
    pages, count = 0, options.places * options.keys
    for snapshot, keys in crowd.places(options.places, crowd.SETTINGS):
        env.restore(snapshot)  # type: ignore[attr-defined]
        for key in keys[:WARM_UP]:
            env.step(key)
        for key in keys[WARM_UP : WARM_UP + options.keys]:
            tracer.begin(ctypes.c_void_p(internals.address_of_env(env)))
            env.step(key)
            tracer.end()
            lines = np.flatnonzero(touches)
            parts.update(tracer.part_at(line).decode() for line in lines.tolist())
            pages += len(set(lines // LINES_IN_A_PAGE))
    title = f"A key touches {parts.total() / count:.0f} lines of its game, in {pages / count:.0f} pages"
    table(title, ["Structure", "Lines"], ([name, f"{lines / count:.1f}"] for name, lines in parts.most_common(20)))


if __name__ == "__main__":
    main()
