"""These need none of the libraries."""

import subprocess
import sys
from pathlib import Path

import pytest
from gymnasium.vector import AutoresetMode
from internals import make_envs
from plain_loop import ENV_ID, SHORT_GAMES, assert_frames_equal, play

import nlewrap

MODULES = {"sb3": "stable_baselines3", "torchrl": "torch", "tianshou": "tianshou", "rllib": "ray", "ray": "ray"}


def run_python(code):
    folder = Path(nlewrap.__file__).parents[1]
    return subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize(("extra", "module"), MODULES.items())
def test_a_missing_library_is_named_with_its_command(extra, module):
    code = f"import sys; sys.modules[{module!r}] = None; import nlewrap.integrations.{extra}"
    run = run_python(code)
    assert run.stderr.endswith(f'pip install ".[{extra}]"\n')


def test_the_package_imports_no_trainer():
    code = (
        f"import sys, nlewrap, nlewrap.integrations; print([m for m in {list(MODULES.values())} if m in sys.modules])"
    )
    assert run_python(code).stdout == "[]\n"


def test_another_packages_env_is_refused():
    with pytest.raises(ValueError, match="'CartPole-v1' is not one of nlewrap's"):
        make_envs("CartPole-v1", 2, AutoresetMode.NEXT_STEP, {})


def test_stepping_some_envs_equals_plain_loop():
    envs = make_envs(ENV_ID, 3, AutoresetMode.DISABLED, SHORT_GAMES)
    envs.reset(seed=0)
    envs.step([0], [2])
    obs, rewards, *_ = envs.step([1, 0], [2, 0])
    expected = [play(2, [0, 1])[-1], play(0, [0])[-1]]
    assert_frames_equal(obs, [step.next_obs for step in expected])
    assert rewards.tolist() == [step.reward for step in expected]
    assert envs.throughput.steps == 3
