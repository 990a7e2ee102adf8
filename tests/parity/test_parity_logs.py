"""Every frame of the recorded games, against NLE run live."""

import platform

import key_logs
import pytest
from oracle import assert_plays_like_nle, only

import nlewrap

# NLE's descriptions change the game, so with them these logs' heroes die before the keys run out.
STEPS_WITH_NLE_DESCRIPTIONS = {
    "games/bot-11": 6143,
    "games/bot-13": 2577,
    "games/bot-15": 7540,
    "games/bot-22": 2688,
    "games/bot-23": 2568,
    "games/tour-101": 1572,
    "games/tour-102": 3420,
    "games/tour-103": 1565,
    "games/tour-104": 1952,
    "games/tour-105": 1126,
}


KNOWLEDGE = (
    *("terrain", "visible", "visits", "distances", "monsters", "objects", "underfoot", "inventory", "spells"),
    *("skills", "discoveries", "hero", "message_tokens", "terrain_crop"),
)


class KnowingGame(nlewrap.Game):
    """It also selects all that the player knows, and leaves that out of its frames."""

    def __init__(self, keys, **settings):
        super().__init__((*keys, *KNOWLEDGE), **settings)
        self.keys = keys

    def reset(self, seeds):
        return only(super().reset(seeds), self.keys)

    def step(self, key):
        frame, done = super().step(key)
        return only(frame, self.keys), done


def assert_whole_log_plays_like_nle(name, *selection, expected_steps=None, **more):
    log = key_logs.load(name)
    steps = assert_plays_like_nle(log.keys, log.seeds, *selection, **more, **log.settings)
    # On another processor the keys play another game, which can end early.
    assert steps == (expected_steps or len(log.keys)) if platform.machine() == "x86_64" else steps > 0


@pytest.mark.parametrize("name", key_logs.GAMES)
def test_all_keys_but_descriptions_and_all_that_the_player_knows(name):
    assert_whole_log_plays_like_nle(name, make=KnowingGame)


@pytest.mark.parametrize("name", key_logs.GAMES)
def test_all_keys_with_nle_descriptions(name):
    assert_whole_log_plays_like_nle(
        name, nlewrap.OBSERVATION_KEYS, "nle", expected_steps=STEPS_WITH_NLE_DESCRIPTIONS.get(name)
    )


@pytest.mark.parametrize("name", key_logs.GAMES)
def test_without_a_terminal(name):
    """Most of the fast paths run only here."""
    keys = [key for key in nlewrap.OBSERVATION_KEYS if not key.startswith(("tty_", "screen_"))]
    assert_whole_log_plays_like_nle(name, keys)
