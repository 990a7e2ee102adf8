"""What each observation key adds to a step: `pytest benchmarks/test_cost_per_key.py`.

Each round restores one mid-game state and presses the same 1,000 keys of a bot's game.
"""

import key_logs
import pytest

import nlewrap

LOG = key_logs.load("games/bot-15")
START, STEPS = 5000, 1000


def mid_game(keys):
    game, _ = LOG.start(keys)
    for key in LOG.keys[:START]:
        if game.step(key)[1]:
            pytest.skip("the keys play another game on this processor")
    return game


@pytest.mark.parametrize("key", ["nothing", *nlewrap.OBSERVATION_KEYS])
def test_selected(benchmark, key):
    game = mid_game([] if key == "nothing" else [key])
    snapshot = game.snapshot()

    def play():
        for pressed in LOG.keys[START : START + STEPS]:
            game.step(pressed)

    def rewind():
        game.restore(snapshot)

    benchmark.group = f"{STEPS:,} steps with one key selected"
    benchmark.pedantic(play, setup=rewind, rounds=30, warmup_rounds=2)
    assert game.snapshot().replay().keys == LOG.keys[: START + STEPS]


@pytest.mark.parametrize("key", [key for key in nlewrap.OBSERVATION_KEYS if not key.startswith("tty_")])
def test_observed(benchmark, key):
    game, out = mid_game([]), nlewrap.allocate([key])
    benchmark.group = "one observe of a key that is not selected"
    assert benchmark(game.observe, key, out=out)[key] is out[key]
