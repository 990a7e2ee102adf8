"""Compiles each C test with the one file that it tests, under UndefinedBehaviorSanitizer, and runs it."""

import re
import subprocess
from pathlib import Path

import needs
import pytest

HERE = Path(__file__).parent
NATIVE = HERE.parents[1] / "native"
FLAGS = ["-std=gnu11", "-O1", "-g", "-Wall", "-Wextra", "-Werror", "-D_GNU_SOURCE", "-fno-strict-aliasing"]
FLAGS += ["-fsanitize=undefined", "-fno-sanitize-recover=all", f"-I{NATIVE}", f"-I{NATIVE / 'include'}", "-pthread"]
HARNESS = ["base/address.c", "base/context.c", "base/limits.c", "base/lock.c", "engine/fault.c"]


@pytest.mark.parametrize("unit", ["engine/heap.c", "observe/terminal.c", "fastpaths/text.c"])
def test_unit(unit, tmp_path):
    needs.tool("cc")
    test, program = HERE / f"{Path(unit).stem}_test.c", tmp_path / "test"
    subprocess.run(["cc", *FLAGS, test, *(NATIVE / name for name in (unit, *HARNESS)), "-o", program], check=True)
    done = subprocess.run([program], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.split() == ["ok"] * len(re.findall(r"^    run\(", test.read_text(), re.MULTILINE))
