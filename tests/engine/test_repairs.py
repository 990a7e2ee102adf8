"""The two faults in shops: the engine's own routines have them, and ours don't."""

import internals
import pytest

import nlewrap


def in_mine_town(injection):
    game = nlewrap.Game(["message"], character="val-hum-law-fem", wizard=True)
    game.reset(nlewrap.Seeds(1, 1))
    # The first teleport to a level in another branch has to come from the menu.
    for key in b"\x1b\x1b\x16?\r":
        game.step(key)
    town = next(choice for choice in game.prompt.choices if "minetn" in choice.text)
    for key in [*b">" * (town.page - game.prompt.page), town.key, *b"\x1b\x1b\x1b"]:
        game.step(key)
    internals.inject(game, injection)
    return game


@pytest.mark.parametrize(
    ("injection", "fault"),
    [("second_bill", "endless loop"), ("lost_shopkeeper", "segmentation fault")],
)
def test_the_engine_fails(injection, fault):
    game = in_mine_town(injection)
    with internals.time_limit(0.1), pytest.raises(nlewrap.EngineError, match=fault):
        game.step(0o33)


def test_the_repairs_hold():
    game = in_mine_town("repaired_shops")
    assert not any(game.step(key)[1] for key in b"\x1b\x1b\x1b")
