"""examples/ppo.py and examples/curriculum.py, for a few updates."""

import importlib
import re
import sys
from pathlib import Path

import gymnasium as gym
import needs
import numpy as np
import pytest
from plain_loop import corridor_for

import nlewrap

torch = needs.module("torch")
needs.module("matplotlib")


@pytest.fixture
def example(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples")
    threads = torch.get_num_threads()
    yield importlib.import_module
    torch.set_num_threads(threads)


@pytest.fixture
def run(example, tmp_path, monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, "--out", str(tmp_path), "--episodes", "4", *arguments])
        example(name).main()
        return capsys.readouterr().out

    return run


def estimates(report, name):
    """Each policy's mean, which must be within its interval."""
    rows = re.findall(rf"(\w+):.* {name} (\S+?)%? \((\S+?)%? to (\S+?)%?\)", report)
    assert all(float(low) <= float(mean) <= float(high) for _, mean, low, high in rows)
    return {row[0]: float(row[1]) for row in rows}


def test_ppo_trains_reports_and_resumes(run, tmp_path):
    report = run("ppo", "--steps", "4096")
    assert "NetHackScout" in report
    assert list(estimates(report, "return")) == ["random", "PPO"]
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG")

    first = torch.load(tmp_path / "checkpoint.pt")
    run("ppo", "--steps", "8192", "--resume")
    second = torch.load(tmp_path / "checkpoint.pt")
    assert (first["steps"], second["steps"]) == (4096, 8192)
    assert second["optimizer"]["state"][0]["step"] == 2 * first["optimizer"]["state"][0]["step"]
    assert not torch.equal(first["agent"]["actor.weight"], second["agent"]["actor.weight"])
    with pytest.raises(SystemExit, match="is of nlewrap/NetHackScout-v0"):
        run("ppo", "--task", "minihack", "--resume")


def test_ppo_reports_a_success_rate_on_minihack(run):
    assert list(estimates(run("ppo", "--task", "minihack", "--steps", "1"), "success")) == ["random", "PPO"]


def test_resuming_needs_a_checkpoint(run, capsys):
    with pytest.raises(SystemExit):
        run("ppo", "--resume")
    assert "no checkpoint.pt" in capsys.readouterr().err


def test_training_and_evaluation_share_no_game(example):
    ppo = example("ppo")
    task = ppo.TASKS["minihack"]._replace(num_envs=8)
    games = ppo.Games(task, 0, 1)
    trained_on = {seeds.core for seeds in games.envs.reset()[1]["seeds"]}
    held_out = {one.reset_info["seeds"].core for one in ppo.evaluate(ppo.Agent(8), task, 8, 1, at_random=True)}
    assert trained_on <= set(ppo.TRAINING_SEEDS)
    assert len(held_out - set(ppo.TRAINING_SEEDS)) == 8


def test_the_curriculum_compares_both_learners(run, tmp_path):
    report = run("curriculum", "--steps", "1")
    assert list(estimates(report, "score")) == list(estimates(report, "depth")) == ["plain", "curriculum", "random"]
    assert nlewrap.Replay.load(tmp_path / "curriculum.replay").keys


def test_the_curriculum_starts_by_the_stairs_and_ends_on_new_games(example):
    module, rng = example("curriculum"), np.random.default_rng(0)
    assert nlewrap.nethack.symdef.from_idx(24).explanation == "staircase down"
    curriculum, games = module.Curriculum(), module.ppo.Games(module.SHAPED, 0, 1)

    def play(steps, progress):
        """For each episode that begins: whether it drew a start, and whether the stairs are in view."""
        for step in range(steps):
            if step % 25 == 0:
                curriculum(games, progress)
            _, terminated, truncated, _ = games.step(torch.from_numpy(rng.integers(9, size=256)))
            sees_stairs = (games.look() == module.ppo.STAIRS_DOWN).any(1).numpy()
            yield from zip(*(one[terminated | truncated] for one in (games.start_index > 0, sees_stairs)), strict=True)

    drew_a_start, sees_stairs = np.array(list(play(250, 0))).T
    assert 0.35 < drew_a_start.mean() < 0.65
    assert sees_stairs[drew_a_start].all()
    saved = len(curriculum.starts)
    curriculum(games, 0.9)
    assert len(curriculum.starts) - saved < drew_a_start.sum() / 4  # not those that have just begun by the stairs
    assert "start_index" not in games.envs.reset()[1]


def test_the_agent_sees_the_stairs_that_it_stands_on(example):
    ppo = example("ppo")
    env = gym.make("nlewrap/NetHackScore-v0", level=corridor_for(0), actions=b"l", **ppo.VIEW)
    frames = [env.reset(seed=0)[0], env.step(0)[0], env.step(0)[0]]
    tokens = ppo.encode({key: np.stack([one[key] for one in frames]) for key in frames[0]}, np.zeros(3, np.int64))
    assert ((tokens == ppo.STAIRS_DOWN).nonzero()[:, 1] - ppo.SIDE**2 // 2).tolist() == [2, 1, 0]
