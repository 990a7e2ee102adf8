"""The two faults in shops: the engine's own routines have them, and ours don't."""

import pytest

import nlewrap
from nlewrap._native import lib


def in_mine_town(injection):
    game = nlewrap.Game(["message"], character="val-hum-law-fem", wizard=True)
    game.reset(nlewrap.Seeds(1, 1))
    # The first teleport to a level in another branch has to come from the menu.
    for key in b"\x1b\x1b\x16?\r":
        game.step(key)
    town = next(choice for choice in game.prompt.choices if "minetn" in choice.text)
    for key in [*b">" * (town.page - game.prompt.page), town.key, *b"\x1b\x1b\x1b"]:
        game.step(key)
    lib.nw_env_inject(game._core.handle, injection)
    return game


@pytest.mark.parametrize(
    ("injection", "fault"),
    [(lib.NW_INJECT_SECOND_BILL, "endless loop"), (lib.NW_INJECT_LOST_SHOPKEEPER, "segmentation fault")],
)
def test_the_engine_fails(injection, fault):
    game = in_mine_town(injection)
    usual_limit = lib.nw_set_time_limit(0.1)
    try:
        with pytest.raises(nlewrap.EngineError, match=fault):
            game.step(0o33)
    finally:
        lib.nw_set_time_limit(usual_limit)


def test_the_repairs_hold():
    game = in_mine_town(lib.NW_INJECT_REPAIRED_SHOPS)
    assert not any(game.step(key)[1] for key in b"\x1b\x1b\x1b")
