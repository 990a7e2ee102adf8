"""The Go-Explore example, and small runs of the soak and the parity check."""

import re
import runpy
from pathlib import Path

import child
import needs

from nlewrap.nethack import NLE_BL_DEPTH

ROOT = Path(__file__).parents[2]


def test_go_explore_gets_deeper_than_random_play():
    example = runpy.run_path(str(ROOT / "examples" / "go_explore.py"))
    deepest = example["go_explore"](30_000, seed=0)
    assert deepest.depth > example["random_play"](30_000, seed=0)
    *_, last = deepest.snapshot.replay()
    assert last.obs["blstats"][NLE_BL_DEPTH] == deepest.depth


def run_benchmark(name, arguments, setup=""):
    start = f"import sys; sys.path.insert(0, {str(ROOT / 'benchmarks')!r}); import {name}"
    done = child.run(start, setup, f"sys.argv[1:] = {arguments!r}; sys.exit({name}.main())")
    return done.returncode, (done.stdout + done.stderr).decode()


def test_soak():
    status, report = run_benchmark("soak", ["--steps", "1", "--moves", "20"], "soak.BATCHES_IN_A_ROUND = 20")
    assert status == 0, report
    assert "Resident memory" in report and re.search(r"\n[1-9].* were commands", report)
    assert "moves to another slot and lane" in report


def test_parity_passes_and_can_fail(tmp_path):
    needs.nle()

    arguments = ["--seed", "0", "--steps", "1500", "--jobs", "1", "--replays", str(tmp_path)]
    status, report = run_benchmark("parity", arguments, "parity.GAME_STEPS = 400")
    assert (status, ": 0 mismatches" in report) == (0, True), report
    assert re.search("commander [1-9]", report)
    other_dungeons = """
        parity.MAX_MISMATCHES = 1
        parity.nlewrap.Game.reset = lambda game, seeds, reset=parity.nlewrap.Game.reset: reset(game, type(seeds)(1, 1))
    """
    status, report = run_benchmark("parity", arguments, other_dungeons)
    assert (status, "MISMATCH in game 0" in report) == (1, True), report
    assert len(list(tmp_path.glob("*.replay"))) == 1
    other_keys = "parity.oracle.NleGame.step = lambda game, key, step=parity.oracle.NleGame.step: step(game, 27)"
    status, report = run_benchmark("parity", [*arguments, "--first", "2"], f"parity.MAX_MISMATCHES = 1; {other_keys}")
    assert status == 1 and re.search(r"MISMATCH in game 2 \(cav, commander", report), report
