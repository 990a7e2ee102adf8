"""A command is only keystrokes: on NLE run live, a replay's play the same game."""

from pathlib import Path

import gymnasium as gym
import numpy as np
import oracle
import pytest
from commanding import ID, random_game

import nlewrap
from nlewrap.commands import COMMAND_KEYS, Verb
from nlewrap.nethack import NETHACKOPTIONS

SHARED = ("glyphs", "blstats", "message", "inv_strs", "misc")
ROLES = ("arc", "bar", "cav", "hea", "kni", "mon", "pri", "rog", "ran", "sam", "tou", "val", "wiz")
RC_FILES = [
    "OPTIONS=number_pad:1\n",
    "OPTIONS=number_pad:4,!autoopen\n",
    "OPTIONS=number_pad:-1\n",
    "BIND=e:quaff,q:eat,s:kick,^d:search,o:nothing,M-p:quit,E:save\n",
    "BIND=^f:fight,^g:nopickup,^g:reqmenu,^o:#,#:quit,t:nothing,M-d:nothing,.:nothing,^v:getpos.pick\n",
]


def assert_nle_agrees(env, seed, steps, nles, **options):
    played = random_game(env, seed, steps)
    replay = env.unwrapped.snapshot().replay()
    keys, strings = replay.keystrokes, replay.key_strings
    assert keys.endswith(b"".join(strings))
    assert [len(string) for string in strings] == [step[4]["keys_pressed"] for _, step in played[1:]]
    frame, done = nles.reset(replay.seeds, **options), False
    for (_, (obs, *rest)), string in zip(played, [keys[: len(keys) - sum(map(len, strings))], *strings], strict=True):
        for key in string:
            assert not done
            frame, done = nles.step(key)
        assert done == (len(rest) > 1 and rest[1])
        if not done:
            oracle.assert_same_frame(oracle.only(obs, SHARED), frame)


@pytest.mark.parametrize("role", ROLES)
def test_every_role(role):
    env = gym.make(ID, character=role, observation_keys=SHARED + COMMAND_KEYS)
    with oracle.NleGame(SHARED, role) as nles:
        for seed in range(3):
            assert_nle_agrees(env, 10 * ROLES.index(role) + seed, 300, nles)


@pytest.mark.parametrize("text", RC_FILES)
def test_rebound_keys_play_the_same_commands(text, tmp_path, monkeypatch):
    (rcfile := tmp_path / "rc").write_text(text)
    arguments = {"observation_keys": SHARED + COMMAND_KEYS, "character": "kni"}
    usual, rebound = gym.make(ID, **arguments), gym.make(ID, rcfile=rcfile, options=NETHACKOPTIONS, **arguments)
    for seed in range(4):
        expected, played = random_game(usual, seed, 300), random_game(rebound, seed, 300)
        np.testing.assert_equal(
            [step[0]["blstats"] for _, step in played], [step[0]["blstats"] for _, step in expected]
        )
    assert usual.unwrapped.snapshot().replay().keystrokes != rebound.unwrapped.snapshot().replay().keystrokes
    # NetHack takes options that begin with @ for the name of a file, and NLE adds the hero's name to them.
    monkeypatch.chdir(tmp_path)
    Path("rc,name:Agent-kni").write_text(f"OPTIONS=name:Agent-kni,{','.join(NETHACKOPTIONS)}\n{text}")
    with oracle.NleGame(SHARED, "kni", options=[f"@{tmp_path}/rc"]) as nles:
        assert_nle_agrees(rebound, 0, 300, nles)


def test_a_command_that_has_no_key_is_masked(tmp_path):
    (rcfile := tmp_path / "rc").write_text("BIND=#:nothing,M-p:nothing\n")
    verbs = gym.make(ID, rcfile=rcfile).reset(seed=0)[0]["verb_mask"]
    assert verbs[Verb.SIT] and not verbs[Verb.PRAY]


def test_keystrokes_have_what_a_task_of_keys_pressed():
    env = gym.make("nlewrap/NetHackScore-v0", observation_keys=SHARED, character="tou")
    env.reset(options={"seeds": nlewrap.Seeds(1, 2)})
    for action in np.random.default_rng(0).integers(23, size=60):
        obs = env.step(action)[0]
    replay = env.unwrapped.snapshot().replay()
    assert len(replay.keystrokes) > len(replay.keys)
    with oracle.NleGame(SHARED, "tou") as nles:
        nles.reset(replay.seeds)
        frames = [nles.step(key)[0] for key in replay.keystrokes]
    oracle.assert_same_frame(obs, frames[-1])
