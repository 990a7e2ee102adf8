"""These need none of the libraries."""

import pickle
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from collecting import Policy
from gymnasium.vector import AutoresetMode
from internals import make_envs
from plain_loop import ENV_ID, SHORT_GAMES, assert_covers_endings, assert_frames_equal, each_case, play

import nlewrap

MODULES = {"sb3": "stable_baselines3", "torchrl": "torch", "tianshou": "tianshou", "rllib": "ray", "ray": "ray"}
PACKAGES = {"sb3": "stable-baselines3", "rllib": '"ray[rllib]" torch'}


def run_python(code):
    folder = Path(nlewrap.__file__).parents[1]
    return subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize(("extra", "module"), MODULES.items())
def test_a_missing_library_is_named_with_its_command(extra, module):
    code = f"import sys; sys.modules[{module!r}] = None; import nlewrap.integrations.{extra}"
    run = run_python(code)
    assert run.stderr.endswith(f": pip install {PACKAGES.get(extra, extra)}\n")


def test_the_package_imports_no_trainer():
    code = (
        f"import sys, nlewrap, nlewrap.integrations; print([m for m in {list(MODULES.values())} if m in sys.modules])"
    )
    assert run_python(code).stdout == "[]\n"


def test_another_packages_env_is_refused():
    with pytest.raises(ValueError, match="'CartPole-v1' is not one of nlewrap's"):
        make_envs("CartPole-v1", 2, AutoresetMode.NEXT_STEP, {})


def make_vec(case):
    envs = gym.make_vec(case.env_id, 4, **case.arguments)
    case.prepare(envs)
    return envs


@each_case
def test_the_collector_on_each_kind_of_task_and_through_a_pickle(case):
    collector = nlewrap.Collector(make_vec(case), Policy(4, 4), seed=7)
    collector.collect(3)
    rollout, plain = pickle.loads(pickle.dumps(collector)).collect(60), []
    for env in range(4):
        steps = play(7 + env, collector.policy.scripts[env, :63], case)[3:]
        assert_frames_equal({key: array[env] for key, array in rollout.obs.items()}, [step.obs for step in steps])
        for name, field in {"rewards": "reward", "terminated": "terminated", "truncated": "truncated"}.items():
            assert getattr(rollout, name)[env].tolist() == [getattr(step, field) for step in steps]
        plain += steps
    assert_frames_equal(rollout.final_obs, [step.next_obs for step in plain if step.terminated or step.truncated])
    assert_covers_endings(plain)


@each_case
def test_evaluate_on_each_kind_of_task(case):
    keys, rng = list(case.arguments["actions"]), np.random.default_rng(0)
    for outcome in nlewrap.evaluate(make_vec(case), lambda obs, ids: rng.integers(4, size=len(ids)), range(9)):
        steps = play(outcome.seed, map(keys.index, outcome.replay.keys[-outcome.length :]), case)
        assert outcome.episode_return == pytest.approx(sum(step.reward for step in steps))
        assert (outcome.terminated, outcome.truncated) == (steps[-1].terminated, steps[-1].truncated)
        assert outcome.info == steps[-1].info


def test_stepping_some_envs_equals_plain_loop():
    envs = make_envs(ENV_ID, 3, AutoresetMode.DISABLED, SHORT_GAMES)
    envs.reset(seed=0)
    envs.step([0], [2])
    obs, rewards, *_ = envs.step([1, 0], [2, 0])
    expected = [play(2, [0, 1])[-1], play(0, [0])[-1]]
    assert_frames_equal(obs, [step.next_obs for step in expected])
    assert rewards.tolist() == [step.reward for step in expected]
    assert envs.throughput.steps == 3
