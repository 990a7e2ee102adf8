"""The modules of `nle` and `minihack`, made from ours, and their Gymnasium ids."""

from __future__ import annotations

import functools
import importlib
import importlib.machinery
import pkgutil
import sys
import types
from typing import Any

import gymnasium as gym

from nlewrap import _registration, dataset, env, minihack, nethack
from nlewrap._gamedata.actions import CompassDirection
from nlewrap._gamedata.constants import TILE_SHAPE
from nlewrap._gamedata.tile_numbers import glyph2tile
from nlewrap.compat import _minihack, _nethack, _nle, _old_gym
from nlewrap.minihack._settings import recorded

# The last tile of the monsters, of the objects and of the rest, in NetHack's tile files.
_LAST_TILES = {"MAXMONTILE": 393, "MAXOBJTILE": 849, "MAXOTHTILE": 1037}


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
    public = {key: value for key, value in vars(like).items() if key[0] != "_"} if like else {}
    vars(module).update({key: value for key, value in public.items() if key != "annotations"} | members)
    return module


def _register(env_id: str, module: str, name: str, **arguments: Any) -> None:
    """With no limit and no vector env of its own, as theirs are. It replaces our bare id."""
    gym.registry[env_id] = gym.envs.registration.EnvSpec(
        env_id, f"{module}:{name}", order_enforce=False, kwargs=arguments
    )
    _old_gym.register(env_id, f"{module}:{name}", arguments)


def fill_nle() -> None:
    version = "1.3.0"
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

    tasks = {name: _nle.twin_of(task, "nle.env.tasks") for name, task in _registration.TASKS.items()}
    spaces = tuple((key, _nle.as_nle_has(key, space)) for key, space in env.base.NLE_SPACE_ITEMS)
    _module("nle.env", is_package=True, NLE=_nle.NLE, DUNGEON_SHAPE=env.DUNGEON_SHAPE)
    base = _module("nle.env.base", env.base, NLE=_nle.NLE, NLE_SPACE_ITEMS=spaces, nethack=names)
    classes = {task.__name__: task for task in tasks.values()}
    _module("nle.env.tasks", env.tasks, base=base, nethack=names, **classes)
    for name, task in tasks.items():
        _register(f"{name}-v0", task.__module__, task.__name__)


def _task_in(module: str, name: str) -> Any:
    """There are so many that each is made when it is first asked for."""
    if minihack.envs.modules().get(name) != module:
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    return _minihack.task_named(name)


def _register_as_minihack_does(id: str, **arguments: Any) -> None:
    arguments["order_enforce"] = False
    gym.register(id, **arguments)


def fill_minihack() -> None:
    importlib.import_module("nle")
    version = "1.0.2"
    bases = {name: getattr(_minihack, name) for name in ("MiniHack", "MiniHackNavigation", "MiniHackSkill")}
    tools: dict[str, Any] = {"LevelGenerator": minihack.LevelGenerator, "RewardManager": minihack.RewardManager}
    _module("minihack", is_package=True, __version__=version, NetHackWiki=_minihack.NetHackWiki, **bases, **tools)
    _module("minihack.version", __version__=version)
    _module("minihack.wiki", NetHackWiki=_minihack.NetHackWiki)
    shared: dict[str, Any] = bases | tools | {"register": _register_as_minihack_does}
    base = _module("minihack.base", minihack.base, MH_NETHACKOPTIONS=tuple(recorded()["options"]), **bases)
    vars(base).update(NLE_SPACE_ITEMS=sys.modules["nle.env.base"].NLE_SPACE_ITEMS, N_TILE_PIXEL=TILE_SHAPE[0])
    _module("minihack.navigation", MOVE_ACTIONS=tuple(CompassDirection), **shared)
    _module("minihack.skills", MH_DEFAULT_OBS_KEYS=base.MH_DEFAULT_OBS_KEYS, **shared)
    for name in ("level_generator", "reward_manager"):
        _attach(f"minihack.{name}", getattr(minihack, name))
    tiles: dict[str, Any] = {"glyph2tile": glyph2tile, **_LAST_TILES}
    _module("minihack.tiles", is_package=True, GlyphMapper=_minihack.GlyphMapper, **tiles)
    _module("minihack.tiles.tile", **tiles)
    _module("minihack.tiles.glyph_mapper", GlyphMapper=_minihack.GlyphMapper)

    modules = minihack.envs.modules()
    _module("minihack.envs", is_package=True, register=_register_as_minihack_does)
    for module in {module for module in modules.values() if module.startswith("minihack.envs.")}:
        _module(module, __getattr__=functools.partial(_task_in, module), **shared)
    for env_id, (name, _, arguments) in _registration._IDS.items():
        if name in modules:
            _register(env_id, modules[name], name, **arguments)
