"""The Python package's layers: a module imports only lower ones, and only the bottom ones touch native code."""

import ast
import graphlib
import importlib
import re
from pathlib import Path

import nlewrap

PACKAGE = Path(nlewrap.__file__).parent
LAYERS = [
    {"errors"},
    {"_util"},
    {"pickles"},
    {"_native", "_cffi"},
    {"_gamedata"},
    {"observations", "commands", "knowledge", "seeds", "prompt", "throughput", "rules", "levels"},
    {"_core"},
    {"replay"},
    {"game"},
    {"views"},
    {"env"},
    {"vector"},
    {"rollouts", "nethack", "minihack", "dataset"},
    {"integrations"},
    {"_registration", "_migrations"},
    {""},  # the package's own __init__
    {"compat"},
    {"cli"},
    {"__main__"},
]
HIGHEST_NATIVE_LAYER = LAYERS.index({"_core"})


def module_name(path):
    return ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")


TREES = {module_name(path): ast.parse(path.read_text()) for path in PACKAGE.rglob("*.py")}


def imported_names(module):
    """Imports in functions and under TYPE_CHECKING count too."""
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def imports(module):
    ours = [name for name in imported_names(module) if name.partition(".")[0] == "nlewrap"]
    return {name if name in {*TREES, "nlewrap", "nlewrap._cffi"} else name.rpartition(".")[0] for name in ours}


def folder(module):
    return [*module.split("."), ""][1]


def layer(module):
    return next(number for number, names in enumerate(LAYERS) if folder(module) in names)


def test_modules_import_no_higher_layer():
    assert [(module, other) for module in TREES for other in imports(module) if layer(other) > layer(module)] == []


def test_there_are_no_circles():
    needs = {module: imports(module) - {module} for module in TREES}
    assert set(graphlib.TopologicalSorter(needs).static_order()) >= set(TREES)


def test_only_the_bottom_layers_touch_native_code():
    native = {"nlewrap._native.ffi", "nlewrap._native.lib", "nlewrap._native.steps", "nlewrap._native", "nlewrap._cffi"}
    higher = [module for module in TREES if layer(module) > HIGHEST_NATIVE_LAYER]
    assert [module for module in higher if native & set(imported_names(module))] == []


def test_the_collector_and_the_adapters_use_the_vector_envs_public_names():
    private = {name for name in dir(nlewrap.NetHackVectorEnv(nlewrap.env.NLE)) if name[0] == "_" and name[1] != "_"}
    for module in (module for module in TREES if folder(module) in ("rollouts", "integrations")):
        assert [name for name in imports(module) if name.startswith("nlewrap.vector._")] == []
        attributes = [node for node in ast.walk(TREES[module]) if isinstance(node, ast.Attribute)]
        assert [node.attr for node in attributes if node.attr in private and ast.unparse(node.value) != "self"] == []


def test_no_higher_layer_holds_a_native_function():
    """One could come by way of a module below."""
    modules = [
        importlib.import_module(name)
        for name in TREES
        if HIGHEST_NATIVE_LAYER < layer(name) < len(LAYERS) - 1
        and folder(name) != "integrations"
        and "._path" not in name
    ]
    homes = {getattr(value, "__module__", None) for module in modules for value in vars(module).values()}
    assert not homes & {"nlewrap._cffi", "nlewrap._steps", "_cffi_backend"}


def test_no_module_imports_a_private_name_from_another():
    names = [(module, name) for module in TREES for name in imported_names(module) if name not in TREES]
    assert [
        one for one in names if re.fullmatch(r"nlewrap\.(.*\.)?_[a-zA-Z]\w*", one[1]) and one[1] != "nlewrap._cffi"
    ] == []
