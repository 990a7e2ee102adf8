"""Lazy fields and pure descriptions: looking never changes the game."""

import gymnasium as gym
import internals
import key_logs
import numpy as np
import pytest
from oracle import WITHOUT_DESCRIPTIONS, NleGame, assert_same_frame, only
from random_play import ESCAPE, MOVES, TO_FIRST_TURN, WITHOUT_TERMINAL, go_to_level, random_keys, text_of

import nlewrap
from nlewrap import Seeds

DESCRIPTIONS = "screen_descriptions"


def hallucinating(seed):
    script = TO_FIRST_TURN + b"#levelchange\r20\r" + ESCAPE * 30 + b"#wizintrinsic\r:Hallu*\r\r" + ESCAPE * 2
    for level in (2, 3, "oracle", "minetn", 10):
        script += go_to_level(level) + b"\x06" + ESCAPE + b"#wizdetect\r" + ESCAPE
        script += random_keys(seed, 60, MOVES * 3 + b" ,") + ESCAPE
    settings = {"character": "val-dwa-law-fem", "wizard": True}
    return key_logs.Log(settings, Seeds(seed, seed), script)


def load(name):
    return hallucinating(int(name[-1])) if name.startswith("hallucinating") else key_logs.load(name)


NAMES = [*key_logs.GAMES, "hallucinating-1", "hallucinating-2"]


def test_the_script_hallucinates():
    game, frame = hallucinating(1).start()
    for key in hallucinating(1).keys[:100]:
        game.step(key)
    assert b"Hallu" in frame["tty_chars"].tobytes()


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_selected_observed_and_plain_descriptions_agree_and_change_nothing(name, monkeypatch):
    log = load(name)
    selected, frame = log.start((*WITHOUT_TERMINAL, DESCRIPTIONS))
    observed, _ = log.start(WITHOUT_TERMINAL)
    untouched, expected = log.start(WITHOUT_TERMINAL)
    monkeypatch.setenv("NLEWRAP_PLAIN", "descriptions")
    plain, _ = log.start(())
    keys = log.keys[:6000]
    for step, key in enumerate(keys):
        done = [game.step(key)[1] for game in (selected, observed, untouched, plain)]
        assert len(set(done)) == 1
        assert_same_frame(expected, only(frame, WITHOUT_TERMINAL), f"at step {step}")
        if step % (len(keys) // 60) == 0 or done[0]:
            for game in (observed, plain):
                before = internals.memory_hash(game)
                assert_same_frame(game.observe(*WITHOUT_TERMINAL, DESCRIPTIONS), frame, f"at step {step}")
                assert internals.memory_hash(game) == before, f"looking changed the game at step {step}"
        if done[0]:
            break


@pytest.mark.slow
def test_pure_descriptions_nearly_always_equal_nles():
    described = different = 0
    for name in key_logs.GAMES:
        log = key_logs.load(name)
        ours, frame = log.start(nlewrap.OBSERVATION_KEYS)
        with NleGame(nlewrap.OBSERVATION_KEYS, **log.settings) as theirs:
            expected = theirs.reset(log.seeds)
            for step, key in enumerate(log.keys[:5000]):
                done = ours.step(key)[1] | theirs.step(key)[1]
                if done or any(frame[key].tobytes() != expected[key].tobytes() for key in ("glyphs", "blstats")):
                    break  # NLE's descriptions have changed its game
                if step % 10 == 0:
                    described += expected[DESCRIPTIONS][..., 0].astype(bool).sum()
                    different += (frame[DESCRIPTIONS].view("S80") != expected[DESCRIPTIONS].view("S80")).sum()
    assert described > 100_000
    assert different <= described / 1000


@key_logs.as_recorded
@pytest.mark.parametrize(("descriptions", "hit_points"), [("pure", 7), ("nle", 9)])
def test_the_game_that_nles_descriptions_change(descriptions, hit_points):
    log = key_logs.load("faults/descriptions-change-the-game")
    game, frame = log.start(descriptions=descriptions)
    for key in log.keys:
        game.step(key)
    assert frame["blstats"][10] == hit_points


def test_observing_equals_selecting():
    log = key_logs.load("games/keyboard-205")
    selected, frame = log.start()
    lazy, _ = log.start(["tty_cursor"])
    for key in log.keys[:300]:
        selected.step(key), lazy.step(key)
        assert_same_frame(lazy.observe(nlewrap.OBSERVATION_KEYS), frame)


def test_describing_one_cell():
    env = gym.make("nlewrap/NetHackScore-v0", observation_keys=["blstats"]).unwrapped
    x, y = env.reset(seed=0)[0]["blstats"][:2]
    assert env.describe(x, y) == "human monk called Agent"
    everything = env.observe(DESCRIPTIONS)[DESCRIPTIONS]
    assert all(env.describe(x, y) == text_of(everything[y, x]) for y, x in np.ndindex(21, 79))
    for x, y in [(-1, 0), (79, 0), (0, 21)]:
        with pytest.raises(ValueError, match="must be from 0"):
            env.describe(x, y)


def test_observing_into_given_arrays():
    game = nlewrap.Game(WITHOUT_DESCRIPTIONS)
    frame = game.reset(Seeds(1, 1))
    out = nlewrap.allocate(["glyphs", "message"])
    for array in out.values():
        array.fill(7)
    assert game.observe("glyphs", out=out["glyphs"])["glyphs"] is out["glyphs"]
    assert game.observe("glyphs", "message", out=out)["message"] is out["message"]
    assert_same_frame(out, only(frame, out))
    with pytest.raises(TypeError, match="glyphs"):
        game.observe("glyphs", out=out["message"])


@pytest.mark.parametrize("key", ["tty_chars", "tty_colors", "tty_cursor"])
def test_the_terminal_must_be_selected(key):
    game = nlewrap.Game(["glyphs"])
    game.reset()
    with pytest.raises(ValueError, match=f"{key}.*selected at construction"):
        game.observe(key)
