"""examples/ppo.py, for a few updates."""

import re
import runpy
import sys
from pathlib import Path

import needs
import pytest

torch = needs.module("torch")
needs.module("matplotlib")

SCRIPT = str(Path(__file__).parents[2] / "examples" / "ppo.py")


@pytest.fixture
def run(tmp_path, monkeypatch):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", [SCRIPT, "--out", str(tmp_path), "--episodes", "4", *arguments])
        runpy.run_path(SCRIPT, run_name="__main__")
        return torch.load(tmp_path / "checkpoint.pt")

    threads = torch.get_num_threads()
    yield run
    torch.set_num_threads(threads)


def test_it_trains_reports_and_resumes(run, tmp_path, capsys):
    first = run("--steps", "4096")
    report = capsys.readouterr().out
    assert "NetHackScout" in report
    rows = re.findall(r"(random|PPO): +(\S+), 95% interval (\S+) to (\S+)", report)
    assert [row[0] for row in rows] == ["random", "PPO"]
    assert all(float(low) < float(mean) < float(high) for _, mean, low, high in rows)
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG")

    second = run("--steps", "8192", "--resume")
    assert (first["steps"], second["steps"]) == (4096, 8192)
    assert second["optimizer"]["state"][0]["step"] == 2 * first["optimizer"]["state"][0]["step"]
    assert not torch.equal(first["agent"]["actor.weight"], second["agent"]["actor.weight"])


def test_resuming_needs_a_checkpoint(run, capsys):
    with pytest.raises(SystemExit):
        run("--resume")
    assert "no checkpoint.pt" in capsys.readouterr().err
