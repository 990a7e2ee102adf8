"""Running the tests that come in NLE's wheel, unedited, under `nlewrap run`."""

import importlib.util
import shutil
from pathlib import Path

import child
import needs


def run(folder, *names):
    """Returns what pytest prints for the files test_NAME.py."""
    needs.nle()
    shutil.copytree(Path(importlib.util.find_spec("nle").origin).with_name("tests"), folder / "tests")
    (folder / "conftest.py").write_text("import nle\nassert 'nlewrap' in nle.__file__\n")
    if importlib.util.find_spec("memory_profiler") is None:  # only a test that always skips itself would call it
        (folder / "memory_profiler.py").write_text("memory_usage = None\n")
    options = [
        "-q",
        "-p",
        "no:cacheprovider",
        "-p",
        "pytest_benchmark.plugin",
        "--benchmark-disable",
        "--basetemp=temp",
    ]
    done = child.run(f"""
        import os, sys
        from nlewrap import cli
        os.chdir({str(folder)!r})
        os.environ |= {{"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "CI": ""}}
        cli.main(["run", sys.executable, "-m", "pytest", *{options}, *{[f"tests/test_{name}.py" for name in names]}])
    """)
    return (done.stdout + done.stderr).decode()
