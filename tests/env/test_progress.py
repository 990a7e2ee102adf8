"""What the record has beyond NetHack's own: the peak of experience, the cells explored and the places reached."""

import key_logs
import numpy as np
import pytest
from random_play import ESCAPE, press, text_of

import nlewrap
from nlewrap.nethack import GLYPH_CMAP_OFF, NLE_BL_DLEVEL, NLE_BL_DNUM, NLE_BL_XP


@key_logs.as_recorded
def test_a_bots_game_against_its_frames():
    log = key_logs.load("games/bot-13")
    game, obs = log.start(["blstats", "glyphs"])
    known, peak = {}, 0
    for key in log.keys:
        if (stats := obs["blstats"]).any():
            known[stats[NLE_BL_DNUM], stats[NLE_BL_DLEVEL]] = np.count_nonzero(obs["glyphs"] != GLYPH_CMAP_OFF)
            peak, record = max(peak, stats[NLE_BL_XP]), game.record
            assert (record["explored"], record["highest_experience_level"]) == (sum(known.values()), peak)
            assert ("mines" in record["reached"]) == any(dungeon == 2 for dungeon, _ in known)
        obs, over = game.step(key)
        if over:
            break
    assert len(known) > 1 < peak


@pytest.fixture
def game():
    with nlewrap.Game(["tty_chars", "blstats"], character="val-dwa-law-fem", wizard=True) as game:
        game.reset(nlewrap.Seeds(3, 3))
        press(game, ESCAPE)
        yield game


def test_the_peak_outlasts_a_loss_of_levels(game):
    press(game, b"#levelchange\r5\r" + b" " * 9 + ESCAPE + b"#levelchange\r2\r" + b" " * 9 + ESCAPE)
    assert (game.record["experience_level"], game.record["highest_experience_level"]) == (2, 5)
    game.reset(nlewrap.Seeds(3, 3))
    assert game.record["highest_experience_level"] == 1


def go_to(game, name):
    """By wizard mode's menu of special levels."""
    frame = press(game, b"\x16?\r")
    while not (lines := [line for line in map(text_of, frame["tty_chars"]) if f" {name}: " in line]):
        frame = press(game, b">")
    press(game, lines[0].split()[0].encode() + ESCAPE * 4)
    return game.record["reached"]


def test_places(game):
    assert go_to(game, "oracle") == ()
    assert go_to(game, "minend") == ("mines",)
    assert go_to(game, "minetn") == ("mines", "minetown")
    assert go_to(game, "soko4") == ("mines", "minetown", "sokoban")
