"""Running programs that were written for NLE or MiniHack, unedited."""

import importlib
import os
import sys
from pathlib import Path

from nlewrap._core.replays.replay_folder import ReplayFolder
from nlewrap._util.files import StrPath
from nlewrap.compat import _old_gym
from nlewrap.compat._nethack import RECORD_VARIABLE

__all__ = ["install"]

# It has packages called nle and minihack. Being first on the path is all that they need, in any process.
_FOLDER = str(Path(__file__).absolute().with_name("_path"))
_PACKAGES = ("nle", "minihack")


def _environment(record: StrPath | None, old_gym: bool | None) -> dict[str, str]:
    """The variables by which any process gets the same."""
    others = [entry for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry and entry != _FOLDER]
    variables = {"PYTHONPATH": os.pathsep.join([_FOLDER, *others])}
    if record is not None:
        variables[RECORD_VARIABLE] = str(ReplayFolder(record).path)
    return variables if old_gym is None else variables | {_old_gym.VARIABLE: str(int(old_gym))}


def install(*, record: StrPath | None = None, old_gym: bool | None = None) -> None:
    """Makes `import nle` and `import minihack` give nlewrap, here and in child processes, and registers their ids.

    Through those names, envs behave as NLE's and MiniHack's do. The ids that begin with "nlewrap/" don't change.
    It puts a folder first in `sys.path` and in the environment's PYTHONPATH. A second call does no harm.

    Args:
        record: A folder for each game's replay.
        old_gym: Whether envs have the interface of NLE before 1.0. By default, those that are made by code that uses
            Gym 0.21 to 0.25 do.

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
    os.environ.update(_environment(record, old_gym))
    sys.path[:] = [_FOLDER, *(entry for entry in sys.path if entry != _FOLDER)]
    for name in _PACKAGES:
        importlib.import_module(name)
