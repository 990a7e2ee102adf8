"""Brings MiniHack's levels and task settings in from its wheel, as data.

Most of them are arguments that one of its classes passes to the next. So a child process imports those classes, and
records what each passes up. No game is started.
"""

import contextlib
import enum
import hashlib
import inspect
import itertools
import json
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path
from unittest import mock

# Values for the arguments that some classes require. Nothing that depends on them is kept.
EXAMPLES = {"des_file": "", "w": 9, "h": 9, "premapped": False, "room_size": 5, "subroom_size": 2, "lit": True}
# These make their level from their arguments, and so do ours.
MAKE_THEIR_LEVEL = {"MiniHackRoom", "MiniHackMazeWalk", "MiniHackKeyRoom", "MiniGridHack", "BoxoHack"}
# These choose among a few. Each is kept, with one of everything that can be counted.
SWITCHES = {"MiniHackRiver": ("narrow", "lava"), "MiniHackFightCorridor": ("lit",)}
COUNTS = {"MiniHackRiver": {"n_monster": 1, "n_boulder": 1}}


def copy_tasks(wheel: metadata.Distribution, engine: Path) -> None:
    folder, script = engine / "tasks", Path(__file__).resolve()
    stamp, version = folder / "made-by", hashlib.sha256(script.read_bytes()).hexdigest()
    if stamp.exists() and stamp.read_text() == version:
        return
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for level in Path(str(wheel.locate_file("minihack/dat"))).glob("*.des"):
        shutil.copyfile(level, folder / level.name)
    subprocess.run([sys.executable, script, folder], check=True, timeout=300)
    stamp.write_text(version)


def passed_to(ancestor: type, task: type, **arguments) -> dict:
    """The arguments that reach the ancestor's constructor when the task is made."""
    parameters = inspect.signature(task).parameters
    required = {
        name: EXAMPLES[name]
        for name in EXAMPLES.keys() & parameters
        if parameters[name].default is inspect.Parameter.empty
    }
    if task.__name__ == "MiniGridHack":
        required["env_name"] = ""
    with mock.patch.object(ancestor, "__init__", return_value=None) as constructor:
        task(**required | arguments)
    return {name: value for name, value in constructor.call_args.kwargs.items() if name not in required}


def as_data(value):
    if isinstance(value, enum.Enum):
        return f"{type(value).__name__}.{value.name}"
    if isinstance(value, list | tuple):
        return list(map(as_data, value))
    if type(value).__name__ != "RewardManager":
        return value
    events = [
        {"kind": type(event).__name__} | {name: as_data(field) for name, field in vars(event).items()}
        for event in value.events
    ]
    return {"events": events, "functions": [function.__name__ for function in value.custom_reward_functions]}


def description_of(task: type) -> dict:
    """Sorts what a class passes up by what becomes of a user's value: it wins, is dropped, or is refused."""
    name, parent, probe = task.__name__, task.__base__, object()
    settings = {"defaults": {}, "forced": {}, "fixed": {}}
    for argument, value in passed_to(parent, task).items():
        if argument == "des_file" and (value is None or name in MAKE_THEIR_LEVEL or name in SWITCHES):
            continue
        try:
            kind = "defaults" if passed_to(parent, task, **{argument: probe})[argument] is probe else "forced"
        except TypeError:
            kind = "fixed"
        settings[kind][argument] = as_data(value)
    switches = SWITCHES.get(name, ())
    levels = {
        " ".join(itertools.compress(switches, values)): passed_to(
            parent, task, **dict(zip(switches, values, strict=True)), **COUNTS.get(name, {})
        )["des_file"]
        for values in itertools.product((False, True), repeat=len(switches))
        if switches
    }
    return {"module": task.__module__, "parent": parent.__name__, "levels": levels} | settings


def constant(value):
    """Raises TypeError for anything but keys, numbers and texts that are no paths, and lists or tuples of those."""
    if isinstance(value, enum.Enum):
        return {"key": as_data(value)}
    if type(value) in (list, tuple):
        return {type(value).__name__: list(map(constant, value))}
    if type(value) not in (int, str) or str(value).startswith("/"):
        raise TypeError(value)
    return value


def constants_of(module) -> dict:
    constants = {}
    for name, value in vars(module).items():
        with contextlib.suppress(TypeError):
            constants |= {} if name.startswith("_") else {name: constant(value)}
    return constants


def descendants(task: type) -> list[type]:
    return [one for child in task.__subclasses__() for one in (child, *descendants(child))]


def record_tasks(folder: Path) -> None:
    import gymnasium as gym

    # A build may lack these, and recording needs nothing of them.
    for name in ("pkg_resources", "minigrid", "minihack.tiles", "minihack.wiki"):
        sys.modules[name] = mock.Mock(resource_filename=lambda *parts: "")
    import minihack

    minihack.envs.boxohack.load_boxoban_levels = lambda path: ["@\n"]
    minihack.envs.minigrid.gym = mock.Mock()
    minihack.envs.minigrid.MiniGridHack.get_env_desc = lambda env: ""

    tasks = {task.__name__: task for task in descendants(minihack.MiniHack)}
    ids, grids = {}, {}
    for env_id, spec in gym.registry.items():
        if env_id.startswith("MiniGrid-"):
            grids[env_id] = {"entry_point": spec.entry_point, "kwargs": spec.kwargs}
        elif env_id.startswith("MiniHack-"):
            name = spec.entry_point.partition(":")[2]
            limit = passed_to(minihack.MiniHack, tasks[name], **spec.kwargs)["max_episode_steps"]
            ids[env_id] = name, limit, spec.kwargs
    classes = {name: description_of(task) for name, task in tasks.items()}
    settings = {"options": minihack.base.MH_NETHACKOPTIONS, "classes": classes, "grids": grids}
    modules = {"minihack.base", "minihack.reward_manager", *(task.__module__ for task in tasks.values())}
    settings["constants"] = {name: constants_of(sys.modules[name]) for name in sorted(modules)}
    (folder / "ids.json").write_text(json.dumps(ids))
    (folder / "settings.json").write_text(json.dumps(settings))


if __name__ == "__main__":
    record_tasks(Path(sys.argv[1]))
