"""docs/reference.md names every argument, each in the section of the thing that takes it."""

import ast
import importlib
import inspect
import re
from pathlib import Path

import gymnasium as gym
import pytest

import nlewrap
from nlewrap.cli import main

PAGE = (Path(__file__).parents[2] / "docs" / "reference.md").read_text(encoding="utf-8")
MODULES = ["", ".env", ".env.tasks", ".vector", ".views.crop", ".views.language", ".views.text", ".minihack"]
MODULES += [".dataset"]
# Users get these and don't make them.
RESULTS = {
    "Choice",
    "DetailedFrame",
    "Episode",
    "Frame",
    "Outcome",
    "Prompt",
    "PromptKind",
    "Rollout",
    "Summary",
    "TextView",
}


def section(heading):
    level = heading.split()[0]
    return re.split(rf"\n#{{2,{len(level)}}} ", PAGE.split(f"\n{heading}\n")[1])[0]


def words(text):
    """The names in code spans."""
    return set(re.findall(r"[\w-]+", " ".join(re.findall(r"`([^`]+)`", text))))


SECTIONS = {heading[3:]: words(section(heading)) for heading in re.findall(r"^## .*", PAGE, re.MULTILINE)}
# These sections refer to others for the arguments that they share.
SECTIONS["Single envs"] |= SECTIONS["Game settings"]
SECTIONS["MiniHack"] |= SECTIONS["Game settings"]
SECTIONS["Game"] |= SECTIONS["Game settings"]


def arguments(function):
    parameters = inspect.signature(function).parameters.values()
    named = {one.name for one in parameters if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)}
    return {name for name in named if name != "self" and not name.startswith("_")}


def importable_constructors():
    yield "Nethack", arguments(nlewrap.nethack.Nethack)
    for module in (importlib.import_module(f"nlewrap{name}") for name in MODULES):
        for name in module.__all__:
            thing = getattr(module, name)
            if inspect.isfunction(thing):
                yield name, arguments(thing)
            elif inspect.isclass(thing) and name not in RESULTS and not issubclass(thing, Exception):
                yield (
                    name,
                    arguments(thing.__init__) | (arguments(thing) if vars(thing).get("__signature__") else set()),
                )


def adapter_constructors():
    """Read from the source, since importing an adapter needs its library."""
    for path in sorted((Path(nlewrap.__file__).parent / "integrations").glob("[!_]*.py")):
        for node in ast.parse(path.read_text(encoding="utf-8")).body:
            if isinstance(node, ast.ClassDef | ast.FunctionDef) and not node.name.startswith("_"):
                for function in [node] if isinstance(node, ast.FunctionDef) else node.body:
                    if isinstance(function, ast.FunctionDef) and function.name in (node.name, "__init__"):
                        yield node.name, {one.arg for one in function.args.args + function.args.kwonlyargs} - {"self"}


CONSTRUCTORS = [*importable_constructors(), *adapter_constructors()]


@pytest.mark.parametrize(("name", "taken"), CONSTRUCTORS, ids=[name for name, _ in CONSTRUCTORS])
def test_a_constructors_arguments_are_in_one_section(name, taken):
    missing = [taken - named for named in SECTIONS.values() if name in named]
    assert missing, f"no section names {name}"
    assert min(missing, key=len) == set()


def test_the_search_finds_each_kind_of_constructor():
    assert {"Game", "NetHackChallenge", "Collector", "crop", "Evaluator", "configure"} <= dict(CONSTRUCTORS).keys()


@pytest.mark.parametrize(
    ("kind", "headings"),
    [
        (nlewrap.env.NLE, ["Single envs"]),
        (nlewrap.NetHackVectorEnv, ["Vector env"]),
        (nlewrap.Game, ["Game", "Single envs"]),
        (nlewrap.minihack.MiniHack, ["MiniHack", "Single envs"]),
        (nlewrap.minihack.LevelGenerator, ["MiniHack"]),
        (nlewrap.Collector, ["Collector"]),
        (nlewrap.Snapshot, ["Snapshots and replays"]),
        (nlewrap.Replay, ["Snapshots and replays"]),
    ],
)
def test_each_methods_arguments_are_in_its_signature(kind, headings):
    text = "".join(section(f"## {heading}") for heading in headings)
    methods = {
        name: arguments(method)
        for name, method in inspect.getmembers(kind, lambda member: inspect.isroutine(member) and callable(member))
        if not name.startswith("_") and (method.__module__ or "").startswith("nlewrap")
    }
    assert any(methods.values())
    for name, taken in methods.items():
        signatures = " ".join(re.findall(rf"[`.]{name}\(([^`]*)\)`", text))
        assert taken <= set(re.findall(r"\w+", signatures)), name


@pytest.mark.parametrize("make", [gym.make, gym.make_vec])
def test_the_reset_options(make):
    with pytest.raises(ValueError, match="the options are") as refusal:
        make("nlewrap/NetHackScore-v0").reset(options={"unheard of": 1})
    assert set(re.findall(r"\w+", str(refusal.value).split("the options are")[1])) <= SECTIONS["Reset options"]


def help_of(capsys, *command):
    with pytest.raises(SystemExit):
        main([*command, "--help"])
    return capsys.readouterr().out


def test_the_commands_options(capsys):
    for command in re.search(r"\{([\w,]+)\}", help_of(capsys))[1].split(","):
        options = set(re.findall(r"(?<= )--[a-z][\w-]*", help_of(capsys, command).split("options:")[1])) - {"--help"}
        documented = {word for word in words(section(f"### `nlewrap {command}`")) if word.startswith("--")}
        assert options == documented
