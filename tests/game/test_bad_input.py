"""Bad input gets an error that names it, and loses nothing."""

import gymnasium as gym
import key_logs
import numpy as np
import pytest
from oracle import assert_plays_like_nle, assert_same_frame
from random_play import ESCAPE, TO_FIRST_TURN, press, random_keys

import nlewrap
from nlewrap import Seeds
from nlewrap.env.tasks import NetHackScore
from nlewrap.nethack import NETHACKOPTIONS

HERO = "val-dwa-law-fem"


def make(**arguments):
    return gym.make("nlewrap/NetHackScore-v0", **arguments)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"options": ["time", "flying"]}, "flying"),
        ({"options": ["pickup_burden:heavy-ish", "menustyle:zigzag"]}, "menustyle:zigzag|pickup_burden"),
        ({"options": ["symset:Braille"]}, "Braille"),
        ({"options": ["role:plumber"]}, "plumber"),
        ({"options": ["name:" + "x" * 5000]}, "name:x"),
        ({"options": ["time"] * 100_000}, "limit"),
        ({"options": ["@somewhere"]}, "rcfile"),
        ({"options": ["ti\0me"]}, "NUL"),
        ({"options": "time"}, "options"),
        ({"character": "plumber"}, "plumber"),
        ({"character": "val-hum-law-mal"}, "val-hum-law-mal"),
        ({"character": "mon-val"}, "more than one role"),
        ({"character": "x" * 10**6}, "character"),
        ({"character": ""}, "character"),
        ({"character": None}, "character"),
        ({"observation_keys": ["glyph"]}, "glyph"),
        ({"observation_keys": "glyphs"}, "glyphs"),
        ({"observation_keys": []}, "observation_keys"),
        ({"actions": [256]}, "256"),
        ({"actions": []}, "actions"),
        ({"descriptions": "fast"}, "fast"),
        ({"penalty_mode": "cubic"}, "cubic"),
        ({"penalty_step": "1"}, "penalty_step"),
        ({"penalty_step": float("nan")}, "penalty_step"),
        ({"seed_pool": []}, "seed_pool"),
        ({"seed_pool": [1, -1]}, "seed_pool"),
        ({"seed_pool": 5}, "seed_pool"),
        ({"rcfile": 1}, "rcfile"),
        ({"data_files": ["nhdat"]}, "data_files"),
        ({"data_files": {"nhdat": 1}}, "data_files"),
        ({"data_files": {"../nhdat": b""}}, "nhdat"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_bad_arguments(arguments, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        NetHackScore(**arguments)  # not gym.make, which adds every argument to a TypeError's message


@pytest.mark.parametrize(
    "options",
    [[*NETHACKOPTIONS, *["time"] * 120], [*NETHACKOPTIONS, *["time"] * 480], [*NETHACKOPTIONS, "windowtype:tty"]],
    ids=["120 options", "the most options", "windowtype"],
)
def test_options_that_nle_does_not_survive(options):
    env, reference = make(options=options), make()
    assert_same_frame(env.reset(seed=0)[0], reference.reset(seed=0)[0])
    assert_same_frame(env.step(1)[0], reference.step(1)[0])


def test_a_long_name_is_cut_as_nethack_cuts_it():
    assert_plays_like_nle(TO_FIRST_TURN + random_keys(0, 50), Seeds(1, 1), options=["name:" + "x" * 100])


@pytest.mark.parametrize("action", [-1, 23, 2**70, 1.5, "k", None, [1], np.array([1, 2])], ids=repr)
def test_a_bad_action(action):
    env, reference = make(), make()
    env.reset(seed=0), reference.reset(seed=0)
    with pytest.raises(ValueError, match="action"):
        env.step(action)
    assert_same_frame(env.step(np.array(1))[0], reference.step(np.uint8(1))[0])


@pytest.mark.parametrize("key", [-1, 256, "k", None, 1.5])
def test_a_bad_key(key):
    game = nlewrap.Game()
    game.reset()
    with pytest.raises(ValueError, match="key"):
        game.step(key)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"seed": -1}, "seed"),
        ({"seed": "1"}, "seed"),
        ({"options": {"buffer": {}}}, "buffer"),
        ({"options": {"seeds": (1, 2)}}, "Seeds"),
        ({"options": {"wizkit_items": ["flux capacitor"]}}, "flux capacitor"),
        ({"options": {"wizkit_items": "apple"}}, "wizkit_items"),
    ],
    ids=str,
)
def test_a_bad_reset_leaves_the_episode_alone(arguments, cause):
    env, reference = make(wizard=True), make(wizard=True)
    env.reset(seed=0), reference.reset(seed=0)
    with pytest.raises((ValueError, TypeError), match=cause):
        env.reset(**arguments)
    assert_same_frame(env.step(1)[0], reference.step(1)[0])


@pytest.mark.parametrize("values", [(-1, 0), (0, 2**64), (0, 0, -1), (0, 0, None, -1), (0, 0, None, 2**63), (0.5, 0)])
def test_bad_seeds(values):
    with pytest.raises((ValueError, TypeError), match=r"seed|clock"):
        Seeds(*values)


def test_calls_out_of_order():
    env = make(actions=b"<y", allow_all_yn_questions=True)
    for call in (lambda: env.step(0), lambda: env.unwrapped.observe("glyphs"), env.unwrapped.get_seeds):
        with pytest.raises(nlewrap.ResetNeededError, match="reset"):
            call()
    env.reset(seed=0)
    env.step(0)
    assert env.step(1)[2]
    with pytest.raises(gym.error.ResetNeeded, match="ended"):
        env.step(0)
    env.reset()
    env.close(), env.close()
    for call in (lambda: env.step(0), env.reset):
        with pytest.raises(nlewrap.CallOrderError, match="closed"):
            call()


@pytest.mark.parametrize("prompt", [b"", b"i", b"#", b"Ea", b"E- ", b"e", b"D", b"_", b"#quit\r", b"#quit\ry", b"\x04"])
def test_reset_at_any_prompt(prompt):
    game, fresh = nlewrap.Game(character=HERO), nlewrap.Game(character=HERO)
    game.reset(Seeds(1, 1))
    for key in ESCAPE + prompt:
        game.step(key)
    assert (game.prompt is None) == (prompt == b"")
    assert_same_frame(game.reset(Seeds(2, 2)), fresh.reset(Seeds(2, 2)))
    assert_same_frame(press(game, random_keys(0, 50)), press(fresh, random_keys(0, 50)))


@key_logs.as_recorded
def test_a_reset_at_more_which_kills_nle():
    log = key_logs.load("faults/reset-at-more")
    game, _ = log.start()
    assert press(game, log.keys)["misc"].any()
    assert_same_frame(game.reset(log.seeds), log.start()[1])


@key_logs.as_recorded
def test_the_previous_message_at_a_prompt_which_kills_nle():
    log = key_logs.load("faults/previous-message-at-prompt")
    game, _ = log.start()
    press(game, log.keys)
    turn = press(game, ESCAPE * 3)["blstats"][20]
    assert press(game, b"s" + ESCAPE)["blstats"][20] > turn
    assert_same_frame(game.reset(log.seeds), log.start()[1])
