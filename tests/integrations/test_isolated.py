"""Runs the checks that start Ray, each file in a network namespace of its own."""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import loopback
import needs
import pytest

import nlewrap

HERE = Path(__file__).parent
# `ray.rllib` is in every install of Ray, and only its extra brings `tree`.
NEEDS = {"ray": ["ray"], "ray_nodes": ["ray"], "rllib": ["ray", "tree", "torch"]}


@pytest.mark.parametrize("name", NEEDS)
def test_with_only_loopback(name, tmp_path):
    for module in NEEDS[name]:
        if importlib.util.find_spec(module) is None:
            needs.unavailable(f"{module} is not installed")
    if reason := loopback.why_unavailable():
        needs.unavailable(reason)
    checks = HERE / "isolated" / f"{name}_checks.py"
    # Ray's workers import from here too.
    path = os.pathsep.join(map(str, [Path(nlewrap.__file__).parents[1], HERE, checks.parent, HERE.parent / "support"]))
    run = subprocess.run(
        loopback.isolated(sys.executable, "-m", "pytest", "-q", "--durations=5", str(checks)),
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": path},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=280,
    )
    print(run.stdout)
    assert run.returncode == 0
