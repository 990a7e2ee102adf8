"""The modules of `nle` and `minihack`, made from ours, and their Gymnasium ids."""

from __future__ import annotations

import contextlib
import functools
import importlib
import importlib.machinery
import pkgutil
import re
import sys
import types
from typing import Any

import gymnasium as gym

from nlewrap import _registration, dataset, env, minihack, nethack
from nlewrap._gamedata.tile_numbers import glyph2tile
from nlewrap._native import ENGINE_FOLDER
from nlewrap._native.fields import WINDOW_KEYS
from nlewrap.compat import _minihack, _nethack, _nle, _old_gym, _pictures
from nlewrap.compat._twins import twin_of
from nlewrap.minihack._boxoban_levels import puzzle_folder
from nlewrap.minihack._families import key_room
from nlewrap.minihack._questions import NO_WIKI
from nlewrap.minihack._settings import constants_of

_OWN_FOLDER = "nlewrap's games have no files of their own: give a level as des_file, or to update()"
# The names that can't be had here, and what to do.
_LACKING = {
    "nle._pynethack": {"Nethack": "use nle.nethack.Nethack"},
    "nle.nethack.nethack": {"DLPATH": "nlewrap loads the engine itself, and has no shared library of it"},
    "minihack.base": {"PATCH_SCRIPT": _OWN_FOLDER},
    "minihack.wiki": dict.fromkeys(
        (
            "DATA_DIR_PATH",
            "EXCEPTIONS",
            "PREPROCESSING_ALLOWED",
            "TextProcessor",
            "clean_page_text",
            "load_json",
            "process_json",
        ),
        NO_WIKI,
    ),
}
# These run on our envs, but come from the real packages.
_FROM_THE_REAL = re.compile(r"(nle|minihack)\.(agent|scripts|tests|tiles\.rendering|tiles\.window)")


class _SaysWhatToInstall:
    """The last finder of modules, which is asked only for those that no other has."""

    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> None:
        if found := _FROM_THE_REAL.fullmatch(name):
            raise ModuleNotFoundError(
                f"{name} is no part of nlewrap, and runs on it if you pip install {found[1]}", name=name
            )


def _missing(module: str, name: str) -> Any:
    """There are so many task classes that each is made when it is first asked for."""
    if minihack.envs.modules().get(name) == module:
        return _minihack.task_named(name)
    if advice := _LACKING.get(module, {}).get(name):
        raise ImportError(f"{module}.{name} is not there under `nlewrap run`: {advice}")
    raise AttributeError(f"module {module!r} has no attribute {name!r}")


def _attach(name: str, module: types.ModuleType) -> types.ModuleType:
    parent, _, child = name.rpartition(".")
    if parent:
        setattr(sys.modules[parent], child, module)
    sys.modules[name] = module
    return module


def _module(name: str, like: Any = None, is_package: bool = False, **members: Any) -> types.ModuleType:
    """It has the public names of `like`, and `members`.

    A package also finds what else a real one that is installed has, such as `nle.scripts`, which then runs on ours.
    """
    module = _attach(name, sys.modules.get(name) or types.ModuleType(name))
    module.__spec__ = module.__spec__ or importlib.machinery.ModuleSpec(name, None, is_package=is_package)
    if is_package:
        module.__path__ = pkgutil.extend_path([], name)
    public = {key: value for key, value in vars(like).items() if key[0] != "_" and key != "annotations"} if like else {}
    vars(module).update(constants_of(name) | public | members, __getattr__=functools.partial(_missing, name))
    return module


def _make(module: str, name: str, /, **arguments: Any) -> Any:
    return getattr(sys.modules[module], name)(**arguments)


def _register(env_id: str, module: str, name: str, **arguments: Any) -> None:
    """With no limit and no vector env of its own, as theirs are. It replaces our bare id."""
    gym.registry[env_id] = gym.envs.registration.EnvSpec(
        env_id, f"{module}:{name}", order_enforce=False, kwargs=arguments
    )
    if _old_gym.old_gym():
        make = functools.partial(_make, module, name)
        _old_gym.old_gym().envs.register(env_id, entry_point=make, kwargs=arguments, order_enforce=False)


def fill_nle() -> None:
    version = "1.3.0"
    sys.meta_path.append(_SaysWhatToInstall)
    _module("nle", is_package=True, __version__=version)
    _module("nle.version", __version__=version)
    names = _module("nle.nethack", nethack, is_package=True, Nethack=_nethack.Nethack)
    _module("nle.nethack.nethack", nethack.nethack, Nethack=_nethack.Nethack)
    _module("nle.nethack.actions", importlib.import_module("nlewrap.nethack.actions"))
    _module("nle._pynethack")
    _module("nle._pynethack.nethack", nethack)
    _module("nle._pyconverter", Converter=dataset.Converter)
    _attach("nle.dataset", dataset)
    sys.modules.update({f"nle.dataset.{name}": getattr(dataset, name) for name in ("dataset", "db", "populate_db")})

    tasks = {name: twin_of(task, "nle.env.tasks") for name, task in _registration.TASKS.items()}
    spaces = tuple((key, _nle.box_of(key, space)) for key, space in env.base.NLE_SPACE_ITEMS)
    _module("nle.env", is_package=True, NLE=_nle.NLE, DUNGEON_SHAPE=env.DUNGEON_SHAPE)
    base = _module("nle.env.base", env.base, NLE=_nle.NLE, NLE_SPACE_ITEMS=spaces, nethack=names)
    classes = {task.__name__: task for task in tasks.values()}
    _module("nle.env.tasks", env.tasks, base=base, nethack=names, **classes)
    for name, task in tasks.items():
        _register(f"{name}-v0", task.__module__, task.__name__)


def _register_as_minihack_does(id: str, **arguments: Any) -> None:
    for registry in filter(None, (gym, _old_gym.old_gym() and _old_gym.old_gym().envs)):
        registry.register(id, **arguments | {"order_enforce": False})


class NetHackWiki:
    """Raises NotImplementedError."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        raise NotImplementedError(NO_WIKI)


class KeyRoomGenerator:
    """Makes the level of a KeyRoom task."""

    def __init__(self, room_size: int, subroom_size: int, lit: bool) -> None:
        self.des_file = key_room(room_size, subroom_size, lit)

    def get_des(self) -> str:
        """Returns its text."""
        return self.des_file


def fill_minihack() -> None:
    nle = importlib.import_module("nle")
    # What MiniHack's modules import from each other. Their own constants were taken from its wheel.
    shared: dict[str, Any] = {
        **{name: getattr(_minihack, name) for name in ("MiniHack", "MiniHackNavigation", "MiniHackSkill")},
        **{name: getattr(minihack, name) for name in ("LevelGenerator", "RewardManager")},
        **{name: getattr(nethack, name) for name in ("Command", "CompassDirection", "OBSERVATION_DESC", "MAX_GLYPH")},
        "nethack": nle.nethack,
        "register": _register_as_minihack_does,
        "NetHackWiki": NetHackWiki,
        "GlyphMapper": _pictures.GlyphMapper,
        "PATH_DAT_DIR": minihack.level_generator.PATH_DAT_DIR,
    }
    tiles = {"glyph2tile": glyph2tile, **_pictures.LAST_TILES}
    puzzles = "boxoban-levels-master"
    with contextlib.suppress(FileNotFoundError):
        puzzles = str(puzzle_folder(None))
    own: dict[str, dict[str, Any]] = {
        "": {"__version__": "1.0.2"},
        ".version": {"__version__": "1.0.2", "git_version": "Unknown"},
        ".wiki": {},
        ".base": {
            "HACKDIR": str(ENGINE_FOLDER),
            "LIB_DIR": str(ENGINE_FOLDER),
            "MINIHACK_SPACE_FUNCS": {key: functools.partial(_minihack.crop_space, key) for key in WINDOW_KEYS},
            "NLE_SPACE_ITEMS": nle.env.base.NLE_SPACE_ITEMS,
            "NetHackStaircase": nle.env.tasks.NetHackStaircase,
        },
        ".tiles": tiles,
        ".tiles.tile": tiles,
        ".tiles.glyph_mapper": tiles,
        ".envs": {},
        **{module.removeprefix("minihack"): {} for module in minihack.envs.modules().values()},
        ".envs.keyroom": {"KeyRoomGenerator": KeyRoomGenerator},
        ".envs.exploremaze": {"stairs_reward_function": minihack.reward_manager.stairs_reward_function},
        ".envs.boxohack": {"LEVELS_PATH": puzzles, "load_boxoban_levels": _minihack.load_boxoban_levels},
    }
    for name, members in own.items():
        _module(f"minihack{name}", is_package=name in ("", ".tiles", ".envs"), **shared | members)
    _attach("minihack.level_generator", minihack.level_generator)
    sequence = _minihack.SequentialRewardManager
    _module("minihack.reward_manager", minihack.reward_manager, **shared, SequentialRewardManager=sequence)

    modules = minihack.envs.modules()
    for env_id, (name, _, arguments) in _registration.IDS.items():
        if name in modules:
            _register(env_id, modules[name], name, **arguments)
