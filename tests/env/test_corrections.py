"""Where we differ from NLE on purpose."""

import dataclasses
import time

import gymnasium as gym
import numpy as np
import pytest
from random_play import ESCAPE, MOVES, TASKS, TO_FIRST_TURN, go_to_level, press, random_keys, text_of

import nlewrap
from nlewrap import Seeds
from nlewrap.env import tasks

HERO = "val-dwa-law-fem"
KEYS = ("glyphs", "blstats", "message")
WAIT = {"actions": [ESCAPE[0], ord("s")], "observation_keys": KEYS}


def history(env, seed, episodes=3):
    frames = []
    for episode in range(episodes):
        frame, info = env.reset(seed=None if episode else seed)
        frames.append((frame["glyphs"].tobytes(), info["seeds"]))
        for action in random_keys(episode, 30, range(9)):
            frame, *rest = env.step(action)
            frames.append((frame["glyphs"].tobytes(), *rest))
            if rest[1]:
                break
    return frames


@pytest.mark.parametrize("task", TASKS)
def test_a_seed_fixes_this_episode_and_all_later_ones(task):
    env, other = (gym.make(f"nlewrap/{task}-v0") for _ in range(2))
    first = history(env, 5)
    assert first == history(other, 5) == history(env, 5) != history(env, 6)
    assert len({frame[1] for frame in first if len(frame) == 2}) == 3


@pytest.mark.unseeded
def test_without_a_seed_games_differ():
    assert len({gym.make("nlewrap/NetHack-v0").reset()[1]["seeds"] for _ in range(5)}) == 5


def test_seeds_of_any_size():
    env = gym.make("nlewrap/NetHack-v0")
    assert env.reset(seed=2**200)[1]["seeds"] == env.reset(seed=2**200)[1]["seeds"] != env.reset(seed=0)[1]["seeds"]
    assert env.reset(seed=np.int32(0))[1]["seeds"] == env.reset(seed=0)[1]["seeds"]


def test_nles_way_of_seeding():
    env = gym.make("nlewrap/NetHackScore-v0").unwrapped
    assert env.seed(1, 2, False, 3) == (1, 2, False, 3)
    frame, info = env.reset()
    assert env.get_seeds() == (1, 2, False, 3) and info["seeds"] == Seeds(1, 2, 3)
    assert np.array_equal(frame["glyphs"], env.reset(options={"seeds": Seeds(1, 2, 3)})[0]["glyphs"])
    env.reset()
    assert env.get_seeds()[0] != 1


def test_a_seed_pool():
    env = gym.make("nlewrap/NetHackScore-v0", seed_pool=np.array([3, 5, 8]))
    env.reset(seed=0)
    games = {(info["seeds"].core, frame["glyphs"].tobytes()) for frame, info in (env.reset() for _ in range(60))}
    assert sorted(core for core, _ in games) == [3, 5, 8]


@pytest.mark.parametrize(
    ("clock", "omen"),
    [(1_601_553_600, "Full moon"), (1_602_936_000, "New moon"), (1_584_100_800, "Friday the 13th")],
)
@pytest.mark.parametrize("zone", ["UTC", "LINT-14"])
def test_the_clock_is_the_seeds_in_utc(monkeypatch, clock, omen, zone):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", zone)
        time.tzset()
        game = nlewrap.Game(["message"], HERO)
        game.reset(Seeds(1, 1, clock=clock))
        message = text_of(game.step(ord(" "))[0]["message"])
    time.tzset()
    assert omen in message


def test_the_default_clock_comes_from_the_core_seed():
    assert Seeds(1, 2).clock == Seeds(1, 3).clock != Seeds(2, 2).clock


def test_returned_arrays_are_safe_to_keep():
    env = gym.make("nlewrap/NetHackScore-v0")
    kept = [env.reset(seed=0)[0]] + [env.step(action)[0] for action in range(9)]
    contents = [{key: array.tobytes() for key, array in frame.items()} for frame in kept]
    history(env, 1)
    env.close()
    assert contents == [{key: array.tobytes() for key, array in frame.items()} for frame in kept]


@pytest.mark.parametrize("limit", [None, 1, 7, 6000])
@pytest.mark.parametrize("wrapped", [True, False])
def test_the_step_limit_truncates_with_the_live_frame(limit, wrapped):
    arguments = WAIT | ({"max_episode_steps": limit} if limit else {})
    env = gym.make("nlewrap/NetHackScore-v0", **arguments) if wrapped else tasks.NetHackScore(**arguments)
    for _ in range(2):
        first, _ = env.reset(seed=0)
        assert not any(any(env.step(0)[2:4]) for _ in range((limit or 5000) - 1))
        frame, _, terminated, truncated, _ = env.step(0)
        assert truncated and not terminated
        assert np.array_equal(frame["glyphs"], first["glyphs"])


def test_no_progress_timeout_truncates_after_that_many_steps():
    env = gym.make("nlewrap/NetHackChallenge-v0", no_progress_timeout=10, character=HERO)
    idle, search = (env.unwrapped.actions.index(key) for key in (ESCAPE[0], ord("s")))
    env.reset(seed=0)
    for action in [idle] * 9 + [search] + [idle] * 9:
        assert env.step(action)[2:4] == (False, False)
    frame, _, terminated, truncated, info = env.step(idle)
    assert truncated and not terminated and frame["blstats"].any()
    assert info["end_status"].name == "ABORTED"


@pytest.mark.parametrize("seed", range(5))
def test_the_last_frame_is_one_of_play(seed):
    env = gym.make("nlewrap/NetHackScore-v0", character="tou-hum-neu-fem", max_episode_steps=10**6)
    frame, _ = env.reset(seed=seed)
    for action in random_keys(seed, 100_000, range(23)):
        before = frame
        frame, _, terminated, _, info = env.step(action)
        if terminated:
            break
        assert info["killer"] is None
    assert terminated and info["killer"]
    assert (info["score"], info["depth"], info["turns"]) == tuple(frame["blstats"][[9, 12, 20]])
    assert info["turns"] >= before["blstats"][20]
    assert (frame["glyphs"] == before["glyphs"]).mean() > 0.9
    assert frame["screen_descriptions"].any() and frame["inv_strs"].any() and b"Dlvl" in frame["tty_chars"].tobytes()
    assert frame in env.observation_space


@pytest.mark.parametrize("character", [HERO, "wiz-elf-cha-mal", "hea-gno-neu-fem"])
@pytest.mark.parametrize("wizard", [False, True])
def test_the_named_character_is_played_and_reported(character, wizard):
    env = gym.make("nlewrap/NetHack-v0", character=character, wizard=wizard)
    for seed in range(3):
        _, info = env.reset(seed=seed)
        assert "-".join(info[part] for part in ("role", "race", "alignment", "gender")) == character


def test_random_characters_are_reported():
    env = gym.make("nlewrap/NetHackChallenge-v0")
    roles = set()
    for seed in range(150):
        frame, info = env.reset(seed=seed)
        x, y = frame["blstats"][:2]
        assert f" {info['role']}" in text_of(env.unwrapped.observe("screen_descriptions")["screen_descriptions"][y, x])
        roles.add(info["role"])
    assert len(roles) == 13


def test_reseeding_draws_only_on_the_seeds():
    def levels(seeds):
        game = nlewrap.Game(KEYS, HERO, wizard=True)
        game.reset(seeds)
        press(game, TO_FIRST_TURN)
        visits = (go_to_level(level) + b"\x06" + random_keys(0, 3, MOVES) + ESCAPE for level in (2, 3, 4))
        return [press(game, keys)["glyphs"].tobytes() for keys in visits]

    seeds = Seeds(1, 2, reseed=True)
    assert levels(seeds) == levels(seeds) != levels(dataclasses.replace(seeds, core=2))


def test_names_outside_ascii_stay_in_the_spaces():
    env = gym.make("nlewrap/NetHack-v0", character=HERO, options=["dogname:Zoë", "catname:Zoë"])
    frame, _ = env.reset(seed=0)
    assert "Zoë".encode() in frame["screen_descriptions"].tobytes()
    assert frame in env.observation_space
