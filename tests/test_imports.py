"""Importing the package, and the specs and docstrings of what it exports."""

import inspect
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import pytest

import nlewrap
from nlewrap.views.crop import CropObservation, VectorCropObservation
from nlewrap.views.language import LanguageWrapper

IDS = [name for name in gym.registry if name.startswith("nlewrap/NetHack")]


def test_subpackages_need_no_import_of_their_own():
    code = "import nlewrap; print(nlewrap.nethack.MAX_GLYPH, nlewrap.env.tasks.NetHackScore.__name__)"
    folder = Path(nlewrap.__file__).parents[1]
    run = subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True, timeout=60)
    assert run.stdout == "5976 NetHackScore\n"


@pytest.mark.parametrize("env_id", IDS)
def test_a_saved_spec_still_makes_its_env(env_id):
    spec, name = gym.spec(env_id), env_id.removeprefix("nlewrap/").removesuffix("-v0")
    assert spec.entry_point == f"nlewrap._registration:{name}"
    assert spec.vector_entry_point == f"nlewrap._registration:{name}Vector"
    saved = gym.envs.registration.EnvSpec.from_json(spec.to_json())
    assert gym.make(saved).action_space == gym.make_vec(saved, 1).single_action_space


def test_a_saved_minihack_spec_still_makes_its_env():
    saved = gym.envs.registration.EnvSpec.from_json(gym.spec("nlewrap/MiniHack-Room-Dark-5x5-v0").to_json())
    assert gym.make(saved).action_space == gym.make_vec(saved, 1).single_action_space == gym.spaces.Discrete(8)


@pytest.mark.parametrize(
    "public_class",
    [
        *(value for name in nlewrap.__all__ if inspect.isclass(value := getattr(nlewrap, name))),
        *(nlewrap.env.NLE, nlewrap.nethack.Nethack, CropObservation, VectorCropObservation, LanguageWrapper),
    ],
)
def test_public_methods_have_docstrings(public_class):
    ours = [owner for owner in public_class.__mro__ if owner.__module__.startswith("nlewrap")]
    methods = {name: member for owner in ours[::-1] for name, member in vars(owner).items() if name[0] != "_"}
    assert public_class.__doc__
    assert [name for name, member in methods.items() if inspect.isfunction(member) and not member.__doc__] == []
