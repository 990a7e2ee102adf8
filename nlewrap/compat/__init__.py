"""Running programs that were written for NLE or MiniHack, unedited."""

import importlib
import os
import sys
from pathlib import Path

__all__ = ["install"]

# It has packages called nle and minihack. Being first on the path is all that they need, in any process.
_FOLDER = str(Path(__file__).absolute().with_name("_path"))
_PACKAGES = ("nle", "minihack")


def _python_path() -> str:
    others = [entry for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry and entry != _FOLDER]
    return os.pathsep.join([_FOLDER, *others])


def install() -> None:
    """Makes `import nle` and `import minihack` give nlewrap, here and in child processes, and registers their ids.

    Through those names, envs behave as NLE's and MiniHack's do. The ids that begin with "nlewrap/" don't change.
    It puts a folder first in `sys.path` and in the environment's PYTHONPATH. A second call does no harm.

    Raises:
        RuntimeError: If the real `nle` or `minihack` has been imported. Nothing is changed then.
    """
    for name in _PACKAGES:
        file = getattr(sys.modules.get(name), "__file__", None)
        if file is not None and Path(file).resolve().parents[1] != Path(_FOLDER).resolve():
            raise RuntimeError(
                f"{name} has been imported from {file} already: call nlewrap.compat.install() before that, "
                "or start the program with `nlewrap run`"
            )
    os.environ["PYTHONPATH"] = _python_path()
    sys.path[:] = [_FOLDER, *(entry for entry in sys.path if entry != _FOLDER)]
    for name in _PACKAGES:
        importlib.import_module(name)
