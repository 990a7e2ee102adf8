"""The native ttyrec reader alone, on random and damaged files, under the sanitizers."""

import subprocess
from pathlib import Path

import needs
import pytest

HERE = Path(__file__).parent
NATIVE = HERE.parents[1] / "native"


@pytest.mark.long
def test_no_file_takes_it_out_of_bounds_or_reads_differently_in_pieces(tmp_path):
    needs.tool("cc")
    flags = ["-std=gnu11", "-O1", "-g", "-D_GNU_SOURCE", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    sources = [HERE / "fuzz_reader.c", NATIVE / "dataset" / "reader.c", NATIVE / "dataset" / "screen.c"]
    subprocess.run(["cc", *flags, f"-I{NATIVE}", f"-I{NATIVE}/include", *sources, "-o", tmp_path / "fuzz"], check=True)
    # Looking for leaks needs ptrace, which containers often forbid.
    options = {"ASAN_OPTIONS": "detect_leaks=0"}
    done = subprocess.run([tmp_path / "fuzz"], capture_output=True, text=True, timeout=120, env=options)
    assert (done.returncode, done.stderr) == (0, "")
    frames, damaged_files = map(int, done.stdout.split())
    assert frames > 100_000
    assert damaged_files > 5000
