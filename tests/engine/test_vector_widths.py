"""The loops that are compiled for each width of vector: moving a game, and pointing a lane at one."""

import os
import subprocess
import sys
from functools import cache

import pytest

# Each step switches games, and each restore moves one to another slot.
PLAY = """
import hashlib, random, nlewrap
games, digest = [nlewrap.Game(["glyphs", "blstats", "message", "tty_chars"]) for _ in range(3)], hashlib.sha256()
for seed, game in enumerate(games):
    game.reset(nlewrap.Seeds(seed, 1))
for step, key in enumerate(random.Random(0).choices(b"hjklyubns \\x1b", k=900)):
    frame, done = games[step % 3].step(key)
    digest.update(b"".join(array.tobytes() for array in frame.values()))
    if done:
        games[step % 3].reset(nlewrap.Seeds(step, 1))
    if step % 20 == 19:
        games[(step + 1) % 3].restore(games[step % 3].snapshot())
print(digest.hexdigest(), frame["blstats"][20])
"""


@cache
def play(width):
    environment = os.environ | {"NLEWRAP_VECTORS": width}
    return subprocess.run([sys.executable, "-c", PLAY], env=environment, capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize("width", ["avx2", "avx512"])
def test_each_width_plays_as_the_baseline_does(width):
    baseline, wider = play("baseline"), play(width)
    assert baseline.returncode == 0 and int(baseline.stdout.split()[1]) > 20
    if "here it can be one of baseline" in wider.stderr:
        pytest.skip(f"this build or this processor has no {width}")
    assert (wider.returncode, wider.stdout) == (0, baseline.stdout)


def test_an_unknown_width_is_named():
    assert "NLEWRAP_VECTORS is 'sse9'" in play("sse9").stderr
