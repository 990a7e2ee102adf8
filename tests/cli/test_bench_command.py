"""`nlewrap bench` counts what it should. Nothing here judges a time."""

import json
import subprocess
import sys

import internals
import minihack_oracle
import needs
import pytest
from internals import mature_games, workloads

from nlewrap.cli import main
from nlewrap.minihack import LevelGenerator


def report(capsys, *arguments):
    assert main(["bench", "--json", *arguments]) == 0
    return json.loads(capsys.readouterr().out)


def test_one_env_alone(capsys):
    figures = report(
        capsys, "--steps", "500", "--no-nle", "--task", "nlewrap/NetHackGold-v0", "--keys", "chars", "misc"
    )
    assert (figures["task"], figures["keys"], figures["steps"]) == ("NetHackGold", ["chars", "misc"], 500)
    assert figures["nle"] is None
    assert figures["turns_per_second"] > 0


@pytest.mark.parametrize("batch", [(), ("--batch-size", "2")])
def test_a_vector_env(capsys, monkeypatch, batch):
    internals.bench_with_same_step_resets(monkeypatch)  # another reset is no step, and timing decides who dies
    figures = report(capsys, "--steps", "400", "--no-nle", "--envs", "4", "--threads", "2", *batch)
    assert (figures["envs"], figures["threads"], figures["steps"]) == (4, 2, 400)


def test_with_no_task_it_leads_with_mature_games(capsys):
    mature = report(capsys, "--steps", "700", "--no-nle")["mature"]
    assert (mature["envs"], mature["steps"]) == (3, 3 * 5 * mature_games.DECISIONS)
    assert mature["turns_per_second"] > 2 * mature["decisions_per_second"]
    assert main(["bench", "--steps", "5", "--no-nle"]) == 0
    assert capsys.readouterr().out.startswith("NetHackCommands, 1 game, each past turn 1,000\n")
    assert "mature" not in report(capsys, "--steps", "5", "--no-nle", "--task", "score")


def test_mature_games_play_what_their_policy_did():
    played = mature_games.stretches(4)
    keys = [sum(map(len, one.replay.key_strings[-mature_games.DECISIONS :])) for one in played]
    lockstep, streaming = (mature_games.MatureGames(played, batch_size=size) for size in (4, 2))
    assert lockstep.steps().keys == lockstep.steps().keys == sum(keys)
    assert 0 < streaming.steps().keys <= sum(keys) and streaming.steps().steps >= mature_games.DECISIONS


def test_beside_nle_as_a_module():
    needs.nle()
    command = [sys.executable, "-m", "nlewrap", "bench", "--steps", "200", "--envs", "2", "--task", "challenge"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert [line.split()[0] for line in done.stdout.splitlines()[4:7]] == ["nlewrap", "NLE", "ratio"]
    assert done.stderr == ""


@pytest.mark.parametrize(("name", "task"), [("eat", "NetHackEat"), ("MiniHack-Eat-v0", "MiniHack-Eat")])
def test_a_name_that_both_have(capsys, name, task):
    assert report(capsys, "--steps", "5", "--no-nle", "--task", name)["task"] == task


@pytest.mark.parametrize("vector", [(), ("--envs", "2")])
def test_minihack_ids_and_a_des_file(capsys, tmp_path, vector):
    path = tmp_path / "level.des"
    path.write_text(LevelGenerator().get_des())
    for task in ("MiniHack-Room-5x5", "MiniHack-Sokoban1a-v1", str(path)):
        figures = report(capsys, "--steps", "100", "--no-nle", "--task", task, "--keys", "glyphs_crop", *vector)
        assert figures["task"] == task and figures["steps"] > 80


@pytest.mark.long
def test_beside_minihack(capsys):
    minihack_oracle.minihack()
    assert report(capsys, "--steps", "50", "--task", "Room-5x5", "--envs", "2")["nle"]["steps"] > 40


def test_turns_add_up_across_calls_and_episodes():
    whole, halves = (
        workloads.OneEnv("NetHackScore", observation_keys=["message"], max_episode_steps=70) for _ in range(2)
    )
    assert whole.steps(400).turns == halves.steps(200).turns + halves.steps(200).turns > 100


def test_the_ratio_is_the_median_of_pairs():
    ours = [workloads.Sample(100, 0, 1.0), workloads.Sample(100, 0, 2.0), workloads.Sample(100, 0, 0.1)]
    theirs = [workloads.Sample(100, 0, 3.0), workloads.Sample(50, 0, 4.0), workloads.Sample(100, 0, 1.0)]
    assert workloads.speedup(ours, theirs) == pytest.approx({"median": 4, "lowest": 3, "highest": 10})


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["--keys", "glyph"], "glyph"),
        (["--threads", "2"], "--envs"),
        (["--envs", "2", "--batch-size", "3"], "batch_size"),
    ],
)
def test_bad_arguments_are_named(capsys, arguments, named):
    assert main(["bench", "--no-nle", *arguments]) == 1
    assert named in capsys.readouterr().err


@pytest.mark.parametrize("vector", [(), ("--envs", "4"), ("--envs", "4", "--batch-size", "2")])
def test_commands_count_decisions_keys_and_turns(capsys, vector):
    main(["bench", "nlewrap/NetHackCommands-v0", "--steps", "200", "--json", *vector])
    report = json.loads(capsys.readouterr().out)
    assert report["steps"] >= 200 and report["nle"] is None
    assert report["keys_per_second"] > report["turns_per_second"] > report["decisions_per_second"] / 2
