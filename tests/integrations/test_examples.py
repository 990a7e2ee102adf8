"""examples/ppo.py and examples/curriculum.py, for a few batches."""

import argparse
import importlib.util
import json
import os
import subprocess
import sys
from pathlib import Path

import loopback
import needs
import numpy as np
import pytest

import nlewrap
from nlewrap.commands import ARGUMENTS, Verb

torch = needs.module("torch")
needs.module("matplotlib")

EXAMPLES = Path(__file__).parents[2] / "examples"
ENVS, BATCH = 8, 8 * 32


@pytest.fixture
def ppo(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    module, threads = importlib.import_module("ppo"), torch.get_num_threads()
    monkeypatch.setitem(module.SIZES, "small", module.Size(32, 8, ENVS, 4, 2e-3, 1))
    torch.set_num_threads(1)
    yield module
    torch.set_num_threads(threads)


@pytest.fixture
def given(ppo, tmp_path, monkeypatch):
    def given(*options):
        common = ["--out", str(tmp_path), "--episodes", "4", "--max-steps", "20", "--threads", "1"]
        monkeypatch.setattr(sys, "argv", ["example", *common, *map(str, options)])

    return given


@pytest.fixture
def played(ppo, given):
    """An untrained agent, and its second rollout, which begins in the middle of episodes."""

    def played(*options):
        given("--steps", 1, *options)
        args = ppo.parse(argparse.ArgumentParser(), "ppo")
        agent, _ = ppo.train(args)
        for parameter in agent.parameters():  # far from uniform, so that a wrong input would show
            parameter.data += 0.2 * torch.randn_like(parameter)
        with ppo.collecting(args, agent, 0) as (collector, _):
            collector.collect(7)
            return agent, collector.collect(32)

    return played


@pytest.mark.parametrize("options", [(), ("--keys",), ("--task", "minihack"), ("--task", "scout", "--keys")])
def test_it_trains_and_reports(ppo, given, tmp_path, capsys, options):
    given("--steps", BATCH, *options)
    ppo.main()
    report = capsys.readouterr().out
    assert f"Trained for {BATCH} steps" in report
    assert "4 held-out games of at most 20 steps" in report
    assert "median score" in report
    assert json.loads((tmp_path / "summary.json").read_text())[0]["episodes"] == 4
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG")
    saved = torch.load(tmp_path / "checkpoint.pt")
    assert 0 < saved["env_seconds"] < saved["seconds"]


def test_ctrl_c_keeps_the_last_whole_batch_and_resume_goes_on(ppo, given, tmp_path, monkeypatch):
    learn, after = ppo.learn, []

    def interrupted(agent, *rest):
        learn(agent, *rest)
        after.append(agent.actor.weight.detach().clone())
        if len(after) == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(ppo, "learn", interrupted)
    given("--steps", 3 * BATCH)
    with pytest.raises(SystemExit, match="--resume"):
        ppo.main()
    first = torch.load(tmp_path / "checkpoint.pt")
    assert (first["steps"], first["optimizer"]["state"][0]["step"]) == (BATCH, 2)
    assert torch.equal(first["agent"]["actor.weight"], after[0])
    assert not torch.equal(*after)

    given("--steps", 3 * BATCH, "--resume")
    ppo.main()
    second = torch.load(tmp_path / "checkpoint.pt")
    assert [steps for steps, _, _ in second["curve"]] == [BATCH, 2 * BATCH, 3 * BATCH]
    assert second["optimizer"]["state"][0]["step"] == 6
    given("--keys", "--resume")
    with pytest.raises(SystemExit, match="was trained with --task nethack --size small, and"):
        ppo.main()


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--resume"], "no checkpoint.pt"), (["--minutes", "nan"], "above 0"), (["--device", "tpu"], "can't be tpu")],
)
def test_bad_options_are_refused(ppo, given, capsys, options, message):
    given(*options)
    with pytest.raises(SystemExit):
        ppo.main()
    assert message in capsys.readouterr().err


def test_a_new_run_does_not_overwrite_a_checkpoint(ppo, given, tmp_path, capsys):
    (tmp_path / "checkpoint.pt").write_text("hours of training")
    given("--steps", 1)
    with pytest.raises(SystemExit):
        ppo.main()
    assert "add --resume" in capsys.readouterr().err
    assert (tmp_path / "checkpoint.pt").read_text() == "hours of training"


def arguments_of(ppo, rollout, device):
    steps = ppo.to_device(rollout.obs | {"actions": rollout.actions}, device)
    steps = {name: column.flatten(0, 1) for name, column in steps.items()}
    starts = ppo.to_device({"is_first": rollout.is_first, "memory": rollout.extras["memory"][:, 0]}, device)
    return steps, starts["is_first"], starts["memory"], steps["actions"]


@pytest.mark.parametrize("options", [(), ("--keys",)])
def test_learning_sees_what_playing_saw(ppo, played, options):
    agent, rollout = played(*options)
    assert rollout.is_first[:, 1:].any()
    assert rollout.extras["memory"][:, 0].any()
    _, log_prob, _, values, _ = agent(*arguments_of(ppo, rollout, torch.device("cpu")))
    assert np.allclose(log_prob.detach(), rollout.extras["log_prob"].ravel(), atol=1e-3)
    assert np.allclose(values.detach(), rollout.extras["value"].ravel(), atol=1e-3)


def test_commands_are_allowed_and_have_only_the_arguments_that_their_verb_reads(ppo, played):
    agent, rollout = played()
    steps, is_first, memory, _ = arguments_of(ppo, rollout, torch.device("cpu"))
    agent.actor.weight.data.zero_()
    agent.actor.bias.data[Verb.GO_TO] = 2
    commands = agent(steps, is_first, memory)[0].numpy()
    (verbs, choices, directions, cells), frames = commands.T, np.arange(len(commands))
    assert steps["verb_mask"][frames, verbs].all()
    masks = steps["choice_mask"][frames, verbs], steps["direction_mask"][frames, verbs], steps["cell_mask"].flatten(1)
    for reads, mask, part in zip(ARGUMENTS[verbs].T, masks, (choices, directions, cells), strict=True):
        assert reads.any()
        assert mask.numpy()[frames, part][reads].all()
        assert not part[~reads].any()


def test_the_network_makes_nothing_on_another_device(ppo, played):
    agent, rollout = played()
    arguments = arguments_of(ppo, rollout, torch.device("cpu"))
    with torch.device("meta"):  # where a tensor that names no device would go
        outputs = [*agent(*arguments[:3]), *agent(*arguments)]
    assert {output.device.type for output in outputs} == {"cpu"}
    held = [value for module in agent.modules() for value in vars(module).values()]
    assert not any(map(torch.is_tensor, held))  # `to` moves only parameters and buffers


def test_advantages_are_those_of_a_plain_loop(ppo, played):
    _, rollout = played()
    rollout.rewards[:] = np.random.default_rng(0).normal(size=rollout.rewards.shape)
    rollout.terminated[0], rollout.truncated[0] = rollout.terminated[0] | rollout.truncated[0], False
    rollout.traj_ids[1], rollout.terminated[1], rollout.truncated[1] = -1, False, False  # as after a lost actor
    assert rollout.truncated.any()
    advantages, known = ppo.advantages_of(rollout, 1.0)
    for env, values in enumerate(rollout.extras["value"]):
        wanted = 0.0
        for step in reversed(range(32)):
            reward, is_known = rollout.rewards[env, step], True
            if rollout.terminated[env, step]:
                wanted = reward - values[step]
            elif env == 1 or step == 31 or rollout.truncated[env, step]:
                wanted, is_known = 0.0, False
            else:
                wanted = reward + ppo.DISCOUNT * (values[step + 1] + ppo.GAE_LAMBDA * wanted) - values[step]
            assert (advantages[env, step], known[env, step]) == (pytest.approx(wanted, abs=1e-4), is_known)


def test_level_replay_trains_on_its_levels_and_is_judged_on_others(ppo, given, monkeypatch):
    curriculum, calls, judged = importlib.import_module("curriculum"), [], []
    weigh, summarize = curriculum.LevelReplay.weigh, nlewrap.summarize

    def watched(self, rollout, advantages):
        calls.append((self, rollout.final_infos, weigh(self, rollout, advantages)))
        return calls[-1][2]

    monkeypatch.setattr(curriculum.LevelReplay, "weigh", watched)
    monkeypatch.setattr(nlewrap, "summarize", lambda outcomes: judged.extend(outcomes) or summarize(outcomes))
    given("--steps", 2 * BATCH, "--levels", 5)
    curriculum.main()
    endings = [info for _, infos, _ in calls for info in infos]
    assert len(endings) >= 2 * ENVS
    assert all(info["core_seed"] == info["start_index"] < 5 for info in endings)
    assert len({outcome.info["core_seed"] for outcome in judged} - set(range(100_000))) == 4
    replay, _, weights = calls[-1]
    assert weights.sum() == pytest.approx(1)
    assert weights[replay.surprise.argmax()] > weights[replay.surprise.argmin()]


def test_it_collects_on_ray(tmp_path):
    if importlib.util.find_spec("ray") is None:
        needs.unavailable("ray is not installed")
    if reason := loopback.why_unavailable():
        needs.unavailable(reason)
    options = ["--ray", "2", "--steps", "8192", "--episodes", "4", "--max-steps", "20", "--out", str(tmp_path)]
    command = loopback.isolated(sys.executable, str(EXAMPLES / "ppo.py"), *options)
    environment = os.environ | {"PYTHONPATH": str(Path(nlewrap.__file__).parents[1]), "RAY_ADDRESS": "local"}
    run = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, timeout=280, check=True)
    assert "4 held-out games" in run.stdout
    curve = torch.load(tmp_path / "checkpoint.pt")["curve"]
    assert [steps for steps, _, _ in curve] == [4096, 8192]
    assert all(episodes >= 128 for _, episodes, _ in curve)
