"""The C core's layers: a file includes only lower layers, and no files of one layer form a circle."""

import graphlib
import re
from pathlib import Path

NATIVE = Path(__file__).parents[1] / "native"
LAYERS = ["include", "base", "state", "engine", "host", "observe", "knowledge", "fastpaths", "game", "commands"]
LAYERS += ["tasks", "env", "views", "dataset", "pool", "python"]
ON_THE_GAMES_STACK = ("host", "observe", "fastpaths")


def sources():
    found = sorted(path.relative_to(NATIVE) for path in NATIVE.rglob("*.[ch]"))
    assert {path.parts[0] for path in found} == set(LAYERS)
    return found


def includes(path):
    """The public headers are included by their bare names."""
    names = re.findall(r'^\s*#\s*include "(.+)"', (NATIVE / path).read_text(), re.MULTILINE)
    return [Path(name if "/" in name else f"include/{name}") for name in names]


def test_files_include_no_higher_layer():
    upwards = [
        f"{path} includes {header}"
        for path in sources()
        for header in includes(path)
        if LAYERS.index(header.parts[0]) > LAYERS.index(path.parts[0])
    ]
    assert upwards == []


def test_there_are_no_circles():
    """A source file and its header count as one."""
    needs = {}
    for path in sources():
        module = path.with_suffix("")
        needs.setdefault(module, set()).update({header.with_suffix("") for header in includes(path)} - {module})
    assert set(graphlib.TopologicalSorter(needs).static_order()) == set(needs)


def test_code_on_a_games_stack_takes_no_lock_of_ours():
    """A fault there would leave it held."""
    on_stack = [path for path in sources() if path.parts[0] in ON_THE_GAMES_STACK]
    assert [path for path in on_stack if re.search("_lock_process|mutex_lock", (NATIVE / path).read_text())] == []
