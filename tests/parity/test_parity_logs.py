"""Every frame of the recorded games, against NLE run live."""

import key_logs
import pytest
from oracle import assert_plays_like_nle

import nlewrap


@pytest.mark.parametrize("name", key_logs.GAMES)
def test_all_keys_but_descriptions(name):
    log = key_logs.load(name)
    assert assert_plays_like_nle(log.keys, log.seeds, **log.settings) > 0


@pytest.mark.parametrize("name", key_logs.GAMES)
def test_all_keys_with_nle_descriptions(name):
    log = key_logs.load(name)
    assert assert_plays_like_nle(log.keys, log.seeds, nlewrap.OBSERVATION_KEYS, "nle", **log.settings) > 0


@pytest.mark.parametrize("name", key_logs.GAMES)
def test_without_a_terminal(name):
    """Most of the fast paths run only here."""
    log = key_logs.load(name)
    keys = [key for key in nlewrap.OBSERVATION_KEYS if not key.startswith(("tty_", "screen_"))]
    assert assert_plays_like_nle(log.keys, log.seeds, keys, **log.settings) > 0
